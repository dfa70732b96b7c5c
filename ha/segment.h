// One file of the log. It is filled with zeros beforehand, so that a sync has no metadata to write, and takes
// one frame for each sync. docs/failover.md gives the format.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "common/file.h"

namespace howdah::ha {

// Entries that are written and synced together.
class Batch {
 public:
  static Batch FromPayload(std::string_view payload);

  void Add(std::string_view entry);
  void Clear();
  void Reserve(size_t bytes) { payload_.reserve(bytes); }
  // Those of its entries whose indexes lie between these two.
  Batch Slice(uint64_t from, uint64_t through) const;

  std::vector<std::string_view> Entries() const;
  size_t count() const { return count_; }
  size_t bytes() const { return payload_.size(); }
  const std::string& payload() const { return payload_; }
  uint64_t last_index() const { return first_index + count_ - 1; }

  uint64_t first_index = 0;
  uint64_t epoch = 0;

 private:
  friend class Segment;

  std::string payload_;
  uint32_t count_ = 0;
};

using BatchHandler = std::function<void(const Batch&)>;

class Segment {
 public:
  // Writes and syncs a file of zeros. Leaves nothing behind if that fails.
  static void PrepareBlank(const std::string& path, uint64_t bytes);
  // Turns a blank file into the segment at `path`, atomically.
  static Segment Start(const std::string& blank, const std::string& path, uint64_t first_index,
                       uint64_t epoch);
  // Syncs a segment and passes its batches to `handler`, up to the first frame that is not whole. Throws
  // kCorrupt, with the file and the offset, if a later frame proves that this one had been synced.
  static Segment Recover(const std::string& path, const BatchHandler& handler);

  // Passes on the whole batches of a segment that may be in use, and returns the index after them.
  static uint64_t Read(const std::string& path, const BatchHandler& handler);
  // Throws kCorrupt, or kUnsupported for a newer version.
  static void CheckHeader(const std::string& path);
  // Drops the entries after `index`, atomically, by way of the file `blank`.
  static void CutAfter(const std::string& path, uint64_t index, const std::string& blank);

  // Returns once the batch is on disk. The file grows if it must.
  void Append(const Batch& batch);
  // Wipes the remains of a write that a crash cut short.
  void DropTornTail();
  [[noreturn]] void ThrowDamaged(std::string_view evidence) const;

  bool HasRoomFor(const Batch& batch) const;
  uint64_t first_index() const { return first_index_; }
  uint64_t next_index() const { return next_index_; }
  // Of the last entry before next_index.
  uint64_t epoch() const { return epoch_; }

 private:
  struct FrameHeader;

  Segment() = default;
  std::string Scan(const BatchHandler& handler);
  void WriteFrame(const Batch& batch);
  void ReadHeader(std::string_view content);
  uint32_t Checksum(const FrameHeader& header, uint64_t offset) const;
  bool ReadFrameHeader(std::string_view content, uint64_t offset, FrameHeader& header) const;
  bool ReadFrame(std::string_view content, Batch& batch) const;
  void Advance(const Batch& batch);

  File file_;
  uint64_t size_ = 0;
  uint64_t end_ = 0;
  uint64_t torn_bytes_ = 0;
  uint32_t salt_ = 0;
  uint64_t first_index_ = 0;
  uint64_t next_index_ = 0;
  uint64_t epoch_before_ = 0;
  uint64_t epoch_ = 0;
  std::string frame_;  // Reused.
};

}  // namespace howdah::ha
