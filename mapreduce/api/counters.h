#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

namespace howdah::mapreduce {

// Named numbers that tasks add to. A job's counters are the sums over its successful attempts.
class Counters {
 public:
  using Name = std::pair<std::string, std::string>;  // The group, and the name within it.

  static constexpr size_t kMostCounters = 10'000;
  static constexpr std::string_view kJobGroup = "Job Counters";
  static constexpr std::string_view kFrameworkGroup = "Map-Reduce Framework";

  // Starts at 0. The reference stays valid, so keep it rather than looking it up for each record.
  int64_t& operator()(std::string_view group, std::string_view name);
  // 0 if there is no such counter.
  int64_t Get(std::string_view group, std::string_view name) const;

  const std::map<Name, int64_t>& all() const { return values_; }

 private:
  std::map<Name, int64_t> values_;
  size_t own_counters_ = 0;  // Those of the job's code, which the limit is for.
};

}  // namespace howdah::mapreduce
