#include "ha/segment.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <boost/endian/arithmetic.hpp>
#include <cstring>
#include <filesystem>
#include <optional>

#include "common/auth/random.h"
#include "common/checksum.h"
#include "common/crash_point.h"
#include "common/error.h"
#include "common/log.h"

namespace howdah::ha {
namespace {

using U32 = boost::endian::big_uint32_t;
using U64 = boost::endian::big_uint64_t;

constexpr std::array<char, 12> kMagic = {"HOWDAH LOG\n"};
constexpr uint32_t kVersion = 1;
constexpr uint64_t kFrameAlignment = 8;

struct SegmentHeader {
  std::array<char, 12> magic;
  U32 version;
  U64 first_index;
  U64 epoch;
  U32 salt;
  U32 checksum;  // Of the fields above.
};

template <typename Record>
std::string_view BytesOf(const Record& record) {
  return {reinterpret_cast<const char*>(&record), sizeof record};
}

template <typename Record>
bool Load(std::string_view content, uint64_t offset, Record& record) {
  if (offset + sizeof record > content.size()) return false;
  std::memcpy(&record, &content[offset], sizeof record);
  return true;
}

// Of a record whose last field is its checksum.
template <typename Record>
uint32_t ChecksumOf(const Record& record, uint32_t seed = 0) {
  return Crc32c(BytesOf(record).substr(0, sizeof record - sizeof record.checksum), seed);
}

uint64_t Aligned(uint64_t bytes) { return (bytes + kFrameAlignment - 1) / kFrameAlignment * kFrameAlignment; }

// Nothing if the lengths do not add up to the payload's.
std::optional<uint32_t> CountEntries(std::string_view payload) {
  uint32_t count = 0;
  uint64_t offset = 0;
  for (U32 size = 0; Load(payload, offset, size); offset += sizeof size + size) ++count;
  return offset == payload.size() ? std::optional(count) : std::nullopt;
}

void WriteZeros(const File& file, uint64_t offset, uint64_t count) {
  const std::string zeros(64 << 10, '\0');
  for (uint64_t done = 0; done < count; done += zeros.size()) {
    file.WriteAt(offset + done, std::string_view(zeros).substr(0, count - done));
  }
  file.Sync();
}

}  // namespace

struct Segment::FrameHeader {
  U64 first_index;
  U64 epoch;
  U32 count;
  U32 payload_bytes;
  U32 payload_checksum;
  U32 checksum;
};

void Batch::Add(std::string_view entry) {
  payload_ += BytesOf(U32(entry.size()));
  payload_ += entry;
  ++count_;
}

Batch Batch::FromPayload(std::string_view payload) {
  const std::optional<uint32_t> count = CountEntries(payload);
  if (!count) throw Error(ErrorCode::kCorrupt, "a batch of the log ends in the middle of an entry");
  Batch batch;
  batch.payload_ = payload;
  batch.count_ = *count;
  return batch;
}

Batch Batch::Slice(uint64_t from, uint64_t through) const {
  Batch slice;
  slice.first_index = std::max(from, first_index);
  slice.epoch = epoch;
  for (uint64_t index = first_index; const std::string_view entry : Entries()) {
    if (index >= from && index <= through) slice.Add(entry);
    ++index;
  }
  return slice;
}

void Batch::Clear() {
  payload_.clear();
  count_ = 0;
}

std::vector<std::string_view> Batch::Entries() const {
  std::vector<std::string_view> entries;
  entries.reserve(count_);
  U32 size = 0;
  for (uint64_t offset = 0; Load(payload_, offset, size); offset += sizeof size + size) {
    entries.push_back(std::string_view(payload_).substr(offset + sizeof size, size));
  }
  return entries;
}

void Segment::PrepareBlank(const std::string& path, uint64_t bytes) {
  try {
    WriteZeros(File::Open(path, O_WRONLY | O_CREAT | O_TRUNC), 0, bytes);
  } catch (const Error&) {
    unlink(path.c_str());
    throw;
  }
}

Segment Segment::Start(const std::string& blank, const std::string& path, uint64_t first_index,
                       uint64_t epoch) {
  Segment segment;
  segment.salt_ = static_cast<uint32_t>(auth::RandomNumber());
  SegmentHeader header{kMagic, kVersion, first_index, epoch, segment.salt_, 0};
  header.checksum = ChecksumOf(header);
  const File file = File::Open(blank, O_WRONLY);
  file.WriteAt(0, BytesOf(header));
  file.Sync();
  CrashPoint("log-rolling");
  if (rename(blank.c_str(), path.c_str()) != 0) ThrowErrno("create", path);
  SyncFolder(std::filesystem::path(path).parent_path());
  segment.file_ = File::Open(path, O_RDWR);
  segment.size_ = file.Size();
  segment.ReadHeader(BytesOf(header));
  return segment;
}

Segment Segment::Recover(const std::string& path, const BatchHandler& handler) {
  Segment segment;
  segment.file_ = File::Open(path, O_RDWR);
  // After kill -9 the last frame may be in the page cache only, and nothing may rest on that.
  segment.file_.Sync();
  const std::string content = segment.Scan(handler);

  // A frame is written only once the one before it is synced, so a crash can tear the last one alone.
  const uint64_t used = content.find_last_not_of('\0') + 1;
  FrameHeader later{};
  for (uint64_t offset = segment.end_ + kFrameAlignment; offset < used; offset += kFrameAlignment) {
    if (segment.ReadFrameHeader(content, offset, later)) {
      segment.ThrowDamaged(fmt::format("later entries follow at offset {}", offset));
    }
  }
  segment.torn_bytes_ = used - std::min(used, segment.end_);
  return segment;
}

uint64_t Segment::Read(const std::string& path, const BatchHandler& handler) {
  Segment segment;
  segment.file_ = File::Open(path, O_RDONLY);
  segment.Scan(handler);
  return segment.next_index_;
}

void Segment::CheckHeader(const std::string& path) {
  Segment segment;
  segment.file_ = File::Open(path, O_RDONLY);
  std::string header(sizeof(SegmentHeader), '\0');
  header.resize(segment.file_.ReadAt(0, header));
  segment.ReadHeader(header);
}

// A frame may hold entries from both sides of the cut, so the file is written anew.
void Segment::CutAfter(const std::string& path, uint64_t index, const std::string& blank) {
  std::vector<Batch> kept;
  const Segment old = Recover(path, [&](const Batch& batch) {
    if (batch.first_index <= index) kept.push_back(batch.Slice(0, index));
  });
  PrepareBlank(blank, old.size_);
  Segment segment = Start(blank, blank, old.first_index_, old.epoch_before_);
  for (const Batch& batch : kept) {
    segment.WriteFrame(batch);
    segment.Advance(batch);
  }
  segment.file_.Sync();
  CrashPoint("log-cutting");
  if (rename(blank.c_str(), path.c_str()) != 0) ThrowErrno("replace", path);
  SyncFolder(std::filesystem::path(path).parent_path());
}

// Returns the file's content.
std::string Segment::Scan(const BatchHandler& handler) {
  size_ = file_.Size();
  std::string content(size_, '\0');
  content.resize(file_.ReadAt(0, content));
  ReadHeader(content);
  for (Batch batch; ReadFrame(content, batch); Advance(batch)) {
    if (CountEntries(batch.payload_) != batch.count_)
      ThrowDamaged("a frame does not hold the entries it counts");
    handler(batch);
  }
  return content;
}

void Segment::ReadHeader(std::string_view content) {
  SegmentHeader header{};
  if (!Load(content, 0, header) || header.magic != kMagic || header.checksum != ChecksumOf(header)) {
    ThrowDamaged("its header fails its checksum");
  }
  if (header.version != kVersion) {
    throw Error(ErrorCode::kUnsupported,
                fmt::format("{} was written by a newer version of Howdah; run that version", file_.name()));
  }
  salt_ = header.salt;
  first_index_ = next_index_ = header.first_index;
  epoch_before_ = epoch_ = header.epoch;
  end_ = sizeof header;
}

// With the salt and the offset in it, neither an entry's bytes nor a misplaced write can pass for a frame.
uint32_t Segment::Checksum(const FrameHeader& header, uint64_t offset) const {
  return ChecksumOf(header, salt_ + static_cast<uint32_t>(offset));
}

bool Segment::ReadFrameHeader(std::string_view content, uint64_t offset, FrameHeader& header) const {
  return Load(content, offset, header) && header.first_index >= next_index_ &&
         header.first_index - next_index_ <= size_ && header.checksum == Checksum(header, offset);
}

bool Segment::ReadFrame(std::string_view content, Batch& batch) const {
  FrameHeader header{};
  if (!ReadFrameHeader(content, end_, header) || header.first_index != next_index_) return false;
  batch.first_index = header.first_index;
  batch.epoch = header.epoch;
  batch.count_ = header.count;
  batch.payload_ = content.substr(end_ + sizeof header, header.payload_bytes);
  return batch.bytes() == header.payload_bytes && Crc32c(batch.payload_) == header.payload_checksum;
}

void Segment::Advance(const Batch& batch) {
  end_ += Aligned(sizeof(FrameHeader) + batch.bytes());
  size_ = std::max(size_, end_);
  next_index_ += batch.count();
  epoch_ = batch.epoch;
}

void Segment::WriteFrame(const Batch& batch) {
  FrameHeader header{next_index_, batch.epoch, batch.count_, U32(batch.bytes()), Crc32c(batch.payload_), 0};
  header.checksum = Checksum(header, end_);
  frame_.assign(BytesOf(header)).append(batch.payload_);
  file_.WriteAt(end_, frame_);
}

void Segment::Append(const Batch& batch) {
  WriteFrame(batch);
  CrashPoint("log-written");
  file_.Sync();
  Advance(batch);
}

void Segment::DropTornTail() {
  if (torn_bytes_ == 0) return;
  log::Warning(
      "dropping {} bytes at offset {} of {}: a write that a crash cut short. It was never acknowledged, so "
      "nothing is lost",
      torn_bytes_, end_, file_.name());
  WriteZeros(file_, end_, std::exchange(torn_bytes_, 0));
}

void Segment::ThrowDamaged(std::string_view evidence) const {
  throw Error(
      ErrorCode::kCorrupt,
      fmt::format("the log file {} is damaged at offset {} ({}); going on would lose edits, so restore "
                  "its folder from a copy",
                  file_.name(), end_, evidence));
}

bool Segment::HasRoomFor(const Batch& batch) const {
  return end_ + sizeof(FrameHeader) + batch.bytes() <= size_;
}

}  // namespace howdah::ha
