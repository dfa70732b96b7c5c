#include "client/shell/destination.h"

#include <fmt/core.h>

namespace howdah::shell {
namespace {

Item OnlyMatch(Session& session, std::string_view text) {
  std::vector<Item> matches = session.Expand(text);
  if (matches.size() > 1)
    throw Error(ErrorCode::kInvalidArgument, fmt::format("`{}': Too many matches", text));
  return std::move(matches[0]);
}

}  // namespace

Destination::Destination(Session& session, std::string_view text, size_t source_count, bool local)
    : item_(local ? session.Literal(text, /*local=*/true) : OnlyMatch(session, text)) {
  if (source_count > 1 || text.ends_with('/') || text == "." || text.ends_with("/.")) {
    item_.RequireDirectory();
  } else if (!item_.status) {
    item_.At(item_.path.parent()).RequireDirectory();
  }
}

Item Destination::TargetFor(const Item& source) const {
  source.RequireExisting();
  const bool into = item_.is_directory() && !source.path.is_root();
  Item target = into ? item_.At(item_.path / source.path.name()) : item_;
  if (target.path == source.path) source.Fail("Is both the source and the target");
  if (target.path.ToString().starts_with((source.path / "").ToString())) {
    source.Fail(fmt::format("Cannot go to `{}', which is inside it", target.Shown()));
  }
  return target;
}

}  // namespace howdah::shell
