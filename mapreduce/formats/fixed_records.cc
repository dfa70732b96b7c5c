#include "mapreduce/formats/fixed_records.h"

#include <fmt/core.h>

#include "common/text.h"

namespace howdah::mapreduce {
namespace {

constexpr size_t kReadSize = 256 << 10;

uint64_t RoundUp(uint64_t offset, size_t size) { return (offset + size - 1) / size * size; }

}  // namespace

std::vector<InputSplit> FixedRecordReader::PlanSplits(const SplitRequest& request, size_t record_size) {
  const std::vector<FileStatus> files = ListInputFiles(request);
  for (const FileStatus& file : files) {
    if (file.length % record_size != 0) {
      throw Error(
          ErrorCode::kInvalidArgument,
          fmt::format("the input {} has {} bytes, which is not a whole number of {}-byte records; it is "
                      "cut short or of another format",
                      Printable(file.path.ToString()), file.length, record_size));
    }
  }
  return SplitFiles(request, files);
}

FixedRecordReader::FixedRecordReader(TaskContext& task, size_t record_size)
    : task_(task),
      file_(OpenSplit(task)),
      record_size_(record_size),
      next_offset_(RoundUp(task.split.offset, record_size)),
      end_offset_(RoundUp(task.split.offset + task.split.length, record_size)),
      buffer_(std::min(RoundUp(kReadSize, record_size), end_offset_ - next_offset_)) {
  for (size_t at = 0; at < buffer_.size(); at += record_size) batch_.emplace_back(&buffer_[at], record_size);
}

std::span<const std::string_view> FixedRecordReader::Next() {
  const size_t size = std::min<uint64_t>(buffer_.size(), end_offset_ - next_offset_);
  if (size == 0) return {};
  if (file_->ReadAt(next_offset_, {buffer_.data(), size}) != size) {
    throw BadRecord(Printable(task_.split.file) + " ends in the middle of a record");
  }
  batch_offset_ = next_offset_;
  next_offset_ += size;
  task_.ReportProgress(batch_offset_ - task_.split.offset, task_.split.length);
  return std::span(batch_).first(size / record_size_);
}

std::string FixedRecordReader::Describe(std::string_view record) const {
  const uint64_t offset = batch_offset_ + (record.data() - buffer_.data());
  return fmt::format("{}, record {}, byte {}", Printable(task_.split.file), offset / record_size_ + 1,
                     offset);
}

}  // namespace howdah::mapreduce
