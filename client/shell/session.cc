#include "client/shell/session.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <system_error>

#include "client/glob.h"
#include "common/text.h"

namespace howdah::shell {
namespace {

[[noreturn]] void ThrowOutputFailure() {
  throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
}

// A pattern need not be a valid name: it may be too long, say, or lead through a file.
std::optional<FileStatus> StatAsName(const Item& item) {
  try {
    return item.file_system->Stat(item.path);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kUnavailable) throw;
    return std::nullopt;
  }
}

}  // namespace

Item Session::Unexamined(std::string_view text, bool local) {
  Item item{.path = Path::Resolve(text, ConfigOf(local))};
  if (Path::IsRelative(text)) {
    item.spelling.relative_to = Path::Resolve(".", ConfigOf(local)).location();
  } else if (Path::HasScheme(text)) {
    const std::string_view rest = text.substr(text.find(':'));
    const bool has_authority = rest.starts_with("://") && !rest.starts_with(":///");
    item.spelling.prefix = item.path.scheme() + "://" + (has_authority ? item.path.authority() : "");
  }
  std::unique_ptr<FileSystem>& file_system = file_systems_[item.path.authority()];
  if (!file_system) file_system = FileSystem::Connect(item.path, config_);
  item.file_system = file_system.get();
  return item;
}

Item Session::Literal(std::string_view text, bool local) {
  const Item item = Unexamined(text, local);
  return item.At(item.path);
}

std::vector<Item> Session::Expand(std::string_view text, const Lookup& lookup) {
  if (!IsPattern(text)) return {Literal(text, lookup.local)};
  Item name = Unexamined(text, lookup.local);
  name.status = StatAsName(name);
  if (name.status && lookup.if_ambiguous == IfAmbiguous::kTakeName) return {name};

  std::vector<Item> matches;
  try {
    for (FileStatus& match : Glob(*name.file_system, ResolvePattern(text, ConfigOf(lookup.local)))) {
      matches.push_back({name.file_system, match.path, std::move(match), name.spelling});
    }
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kInvalidPath || !name.status) throw;
  }
  if (matches.empty()) {
    if (name.status) return {name};
    if (const auto plain = UnescapePattern(text)) return {Literal(*plain, lookup.local)};
    if (!lookup.may_be_none) name.Fail(kNoSuchFile);
  }
  const auto other = std::ranges::find_if(matches, [&](const Item& item) { return item.path != name.path; });
  if (name.status && other != matches.end() && lookup.if_ambiguous == IfAmbiguous::kRefuse) {
    name.Fail(
        fmt::format("Is both a name and a pattern that matches `{}'; write '{}' for the name, or '{}{{}}' "
                    "for the pattern",
                    other->Shown(), EscapePattern(text), text));
  }
  return matches;
}

std::vector<Item> Session::Expand(std::span<const std::string> texts, const Lookup& lookup) {
  std::vector<Item> items;
  for (const std::string& text : texts) {
    try {
      std::ranges::move(Expand(text, lookup), std::back_inserter(items));
    } catch (const Error& error) {
      // A cluster that is down would only say so again for each argument.
      if (error.code() == ErrorCode::kUnavailable) throw;
      Report(error);
    }
  }
  return items;
}

void Session::Report(const Error& error) {
  SetFailed();
  std::fflush(stdout);
  fmt::print(stderr, "{}: {}\n", command_, Printable(error.what()));
}

void Session::Attempt(const std::function<void()>& step) {
  try {
    step();
  } catch (const Error& error) {
    Report(error);
  }
}

void Session::ForEach(const std::vector<Item>& items, const Action& action) {
  for (const Item& item : items) Attempt([&] { action(item); });
}

void Session::Walk(const Item& top, const Action& action) {
  Attempt([&] { action(top); });
  if (!top.is_directory()) return;
  ForEach(top.Children(), [&](const Item& child) {
    child.RequireNoLoop();
    Walk(child, action);
  });
}

void Session::Print(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size()) ThrowOutputFailure();
}

int Session::Finish() const {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) ThrowOutputFailure();
  return failed_ ? 1 : 0;
}

}  // namespace howdah::shell
