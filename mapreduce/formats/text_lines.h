#pragma once

#include <array>
#include <span>

#include "mapreduce/api/mapped_memory.h"
#include "mapreduce/formats/splits.h"

namespace howdah::mapreduce {

// The default input: Map gets each line, without its end, as a std::string_view. Lines end at LF, CR or
// CRLF. A UTF-8 byte-order mark at the start of a file is dropped. A split owns the lines that start after
// its first byte and no later than its end, and the first split also the first line.
class TextLines {
 public:
  static std::vector<InputSplit> PlanSplits(const SplitRequest& request);

  explicit TextLines(TaskContext& task);
  std::span<const std::string_view> Next();
  std::string Describe(std::string_view line);

 private:
  size_t CutLines();
  void ReadMore();
  uint64_t OffsetOf(std::string_view line) const;
  uint64_t LineNumberAt(uint64_t offset);

  TaskContext& task_;
  std::unique_ptr<InputFile> file_;
  uint64_t split_end_;
  MappedMemory buffer_;
  uint64_t buffer_offset_;  // In the file.
  size_t filled_ = 0;
  size_t line_start_ = 0;
  size_t scanned_ = 0;    // No line ends between line_start_ and here.
  bool in_foreign_line_;  // The line at hand belongs to the split before.
  bool at_file_end_ = false;
  std::array<std::string_view, 512> batch_;
};

}  // namespace howdah::mapreduce
