#pragma once

#include <array>
#include <span>

#include "mapreduce/formats/splits.h"

namespace howdah::mapreduce {

// An input format for jobs that generate data. The job's one input is a count, and Map gets each number
// below it as a uint64_t. mapreduce.job.maps sets how many maps share them.
class RowNumbers {
 public:
  static std::vector<InputSplit> PlanSplits(const SplitRequest& request);

  explicit RowNumbers(TaskContext& task) : task_(task) {}
  std::span<const uint64_t> Next();
  static std::string Describe(uint64_t row) { return "row " + std::to_string(row); }

 private:
  TaskContext& task_;
  uint64_t done_ = 0;
  std::array<uint64_t, 1024> batch_{};
};

}  // namespace howdah::mapreduce
