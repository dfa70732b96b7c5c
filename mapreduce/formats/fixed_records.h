#pragma once

#include <span>

#include "mapreduce/formats/splits.h"

namespace howdah::mapreduce {

// Files of records that all have one size. A split owns the records that start in it.
class FixedRecordReader {
 public:
  static std::vector<InputSplit> PlanSplits(const SplitRequest& request, size_t record_size);

  FixedRecordReader(TaskContext& task, size_t record_size);
  std::span<const std::string_view> Next();
  std::string Describe(std::string_view record) const;

 private:
  TaskContext& task_;
  std::unique_ptr<InputFile> file_;
  size_t record_size_;
  uint64_t next_offset_;
  uint64_t end_offset_;
  uint64_t batch_offset_ = 0;
  std::vector<char> buffer_;
  std::vector<std::string_view> batch_;
};

// An input format: Map gets each record of kSize bytes as a std::string_view.
template <size_t kSize>
class FixedRecords : public FixedRecordReader {
 public:
  static_assert(kSize > 0);
  static std::vector<InputSplit> PlanSplits(const SplitRequest& request) {
    return FixedRecordReader::PlanSplits(request, kSize);
  }
  explicit FixedRecords(TaskContext& task) : FixedRecordReader(task, kSize) {}
};

}  // namespace howdah::mapreduce
