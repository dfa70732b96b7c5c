#include "mapreduce/formats/text_lines.h"

#include <fmt/core.h>

#include <utility>

#include "common/text.h"
#include "mapreduce/api/bytes.h"

namespace howdah::mapreduce {
namespace {

constexpr size_t kReadSize = 256 << 10;  // Stays in the second-level cache.
constexpr size_t kLeastReadSize = 4096;
constexpr size_t kStride = 64;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// A bit for each CR or LF among the next kStride bytes.
uint64_t LineEndBits(const char* bytes) {
  uint64_t bits = 0;
#pragma GCC unroll 4
  for (size_t lane = 0; lane < kStride; lane += 16) {
    const auto piece = Load<Bytes16>(bytes + lane);
    bits |= uint64_t{BitsOf((piece == '\n') | (piece == '\r'))} << lane;
  }
  return bits;
}

}  // namespace

std::vector<InputSplit> TextLines::PlanSplits(const SplitRequest& request) {
  if (request.config.Has("textinputformat.record.delimiter")) {
    throw Error(ErrorCode::kUnsupported,
                "textinputformat.record.delimiter is not supported: lines end at LF, CR or CRLF");
  }
  return SplitFiles(request, ListInputFiles(request));
}

TextLines::TextLines(TaskContext& task)
    : task_(task),
      file_(OpenSplit(task)),
      split_end_(task.split.offset + task.split.length),
      buffer_(task.memory.largest_record + kReadSize + 2 * kStride, MappedMemory::Pages::kSmall),
      buffer_offset_(task.split.offset),
      in_foreign_line_(task.split.offset != 0) {}

std::span<const std::string_view> TextLines::Next() {
  while (buffer_offset_ + line_start_ <= split_end_) {
    std::span<std::string_view> lines(batch_.data(), CutLines());
    if (lines.empty()) {
      if (at_file_end_) break;
      ReadMore();
      continue;
    }
    if (std::exchange(in_foreign_line_, false)) lines = lines.subspan(1);
    while (!lines.empty() && OffsetOf(lines.back()) > split_end_) lines = lines.first(lines.size() - 1);
    if (lines.empty()) continue;
    if (OffsetOf(lines[0]) == 0 && lines[0].starts_with(kByteOrderMark)) {
      lines[0].remove_prefix(kByteOrderMark.size());
    }
    return lines;
  }
  return {};
}

// Fills the batch with the next whole lines of the buffer, and returns their number.
size_t TextLines::CutLines() {
  const char* const bytes = buffer_.data();
  // A CR in the last byte has to wait for the LF that may follow it.
  const size_t limit = at_file_end_ || filled_ == 0 ? filled_ : filled_ - 1;
  size_t start = line_start_;
  size_t at = scanned_;
  size_t count = 0;
  for (; at < limit && count + kStride < batch_.size(); at += kStride) {
    uint64_t bits = LineEndBits(bytes + at);
    if (limit - at < kStride) bits &= (uint64_t{1} << (limit - at)) - 1;
    for (; bits != 0; bits &= bits - 1) {
      const size_t end = at + std::countr_zero(bits);
      if (end < start) continue;  // The LF of a CRLF.
      batch_[count++] = {bytes + start, end - start};
      start = end + 1;
      if (Load<uint16_t>(bytes + end) == ('\n' << 8 | '\r')) ++start;
    }
  }
  if (at >= limit && at_file_end_ && start < filled_) {
    batch_[count++] = {bytes + start, filled_ - start};
    start = filled_;
  }
  line_start_ = start;
  scanned_ = std::max(start, std::min(at, limit));
  return count;
}

void TextLines::ReadMore() {
  if (in_foreign_line_) line_start_ = scanned_;  // Nobody needs its bytes.
  const size_t kept = filled_ - line_start_;
  if (kept > task_.memory.largest_record) {
    throw BadRecord(Describe({buffer_.data() + line_start_, kept}) + ": " +
                    TooLarge("the line", task_.memory.largest_record));
  }
  if (line_start_ > 0) std::memmove(buffer_.data(), buffer_.data() + line_start_, kept);
  buffer_offset_ += line_start_;
  scanned_ -= line_start_;
  line_start_ = 0;

  // Past the split's end only the rest of one line is wanted, and it may be on another machine.
  const uint64_t offset = buffer_offset_ + kept;
  const uint64_t wanted = offset < split_end_ ? split_end_ - offset : std::max(kLeastReadSize, kept);
  const size_t size = std::min<uint64_t>(kReadSize, wanted);
  const size_t count = file_->ReadAt(offset, {buffer_.data() + kept, size});
  filled_ = kept + count;
  buffer_.data()[filled_] = 0;
  at_file_end_ = count < size;
  task_.ReportProgress(offset - task_.split.offset, task_.split.length);
}

uint64_t TextLines::OffsetOf(std::string_view line) const {
  return buffer_offset_ + (line.data() - buffer_.data());
}

uint64_t TextLines::LineNumberAt(uint64_t offset) {
  std::vector<char> piece(kReadSize);
  uint64_t number = 1;
  char previous = 0;
  for (uint64_t at = 0; at < offset; at += kReadSize) {
    const size_t count =
        file_->ReadAt(at, std::span(piece).first(std::min<uint64_t>(kReadSize, offset - at)));
    for (const char byte : std::span(piece).first(count)) {
      number += static_cast<uint64_t>(byte == '\r' || (byte == '\n' && previous != '\r'));
      previous = byte;
    }
  }
  return number;
}

std::string TextLines::Describe(std::string_view line) {
  // A line's number takes reading all that comes before it.
  constexpr uint64_t kWorthCounting = 256 << 20;
  const uint64_t offset = OffsetOf(line);
  const std::string number = offset <= kWorthCounting ? fmt::format("line {}, ", LineNumberAt(offset)) : "";
  return fmt::format("{}, {}byte {}: {}", Printable(task_.split.file), number, offset, Quoted(line));
}

}  // namespace howdah::mapreduce
