#include "mapreduce/api/counters.h"

#include <fmt/core.h>

#include "common/error.h"
#include "common/text.h"

namespace howdah::mapreduce {

int64_t& Counters::operator()(std::string_view group, std::string_view name) {
  constexpr size_t kLongestName = 1000;
  Name key(group, name);
  const bool is_new_own = group != kJobGroup && group != kFrameworkGroup && !values_.contains(key);
  if (is_new_own && (++own_counters_ > kMostCounters || group.size() + name.size() > kLongestName)) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("cannot add the counter {}: a job may have {} counters, with names of {} bytes",
                            Quoted(name), kMostCounters, kLongestName));
  }
  return values_[std::move(key)];
}

int64_t Counters::Get(std::string_view group, std::string_view name) const {
  const auto entry = values_.find(Name(group, name));
  return entry == values_.end() ? 0 : entry->second;
}

}  // namespace howdah::mapreduce
