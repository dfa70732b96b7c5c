#include "client/hdfs/attribute_names.h"

#include <fmt/format.h>

#include <array>
#include <boost/algorithm/string/predicate.hpp>

#include "common/error.h"
#include "common/text.h"

namespace howdah::hdfs {
namespace {

// In the order of XAttr::Space.
constexpr std::array<std::string_view, 5> kPrefixes{"user.", "trusted.", "security.", "system.", "raw."};

}  // namespace

proto::XAttr AttributeNamed(std::string_view name) {
  for (size_t space = 0; space < kPrefixes.size(); ++space) {
    const std::string_view prefix = kPrefixes[space];
    if (name.size() <= prefix.size() || !boost::istarts_with(name, prefix)) continue;
    proto::XAttr attribute;
    attribute.set_space(static_cast<proto::XAttr::Space>(space));
    attribute.set_name(std::string(name.substr(prefix.size())));
    return attribute;
  }
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("{} is not the name of an attribute, which has one of {} in front", Quoted(name),
                          fmt::join(kPrefixes, " ")));
}

std::string NameOf(const proto::XAttr& attribute) {
  return std::string(kPrefixes.at(attribute.space())) + attribute.name();
}

}  // namespace howdah::hdfs
