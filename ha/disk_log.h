// One member's copy of the log: a folder of segments. Entries are numbered without gaps.
#pragma once

#include <future>
#include <optional>
#include <string>

#include "ha/segment.h"

namespace howdah::ha {

struct LogOptions {
  std::string folder;
  uint64_t segment_bytes = 4 << 20;
  uint64_t retain_bytes = 256 << 20;  // The most that is kept only because another member lacks it.
};

// One thread at a time. After any exception the log must be opened anew.
class DiskLog {
 public:
  // These four need the log closed.

  // Replaces any segments by an empty one. `epoch` is that of the entry before the first.
  static void Create(const LogOptions& options, uint64_t first_index = 1, uint64_t epoch = 0);
  // After a crash half-way, some of the entries after `index` may be left, with no gap.
  static void CutAfter(const LogOptions& options, uint64_t index);
  // Moves the segments to a folder of their own, which it returns, in place of those set aside before.
  static std::string SetAside(const LogOptions& options);

  // Changes nothing. Throws kUnsupported if any segment is from a newer version, and gives `handler` the
  // batches from the segment with entry `index` on. Damage is left for whoever opens the log.
  static void CheckVersions(const LogOptions& options, uint64_t index, const BatchHandler& handler);

  // These four may run beside an open log.

  // Deletes the segments that hold no entry after `index`, except the last. Those with an entry after
  // `everywhere_index` stay while there is room within `retain_bytes`.
  static void TrimThrough(const LogOptions& options, uint64_t index, uint64_t everywhere_index = UINT64_MAX);
  // 0 if there is no segment.
  static uint64_t FirstIndex(const LogOptions& options);
  // Throws kNotFound if the entry has been trimmed.
  static void ReadSegmentWith(const LogOptions& options, uint64_t index, const BatchHandler& handler);
  // Leaves out frames without entries. Throws kCorrupt at a gap.
  static void ReadAll(const LogOptions& options, const BatchHandler& handler);

  // Drops a torn tail. Throws kCorrupt if any entry after `applied_index` is damaged or missing.
  DiskLog(LogOptions options, uint64_t applied_index);

  // Returns once the batch is on disk.
  void Append(const Batch& batch);
  // False while the disk has no room for the next segment; calling it again tries again. What is already
  // under way can still be appended.
  bool CheckSpace();
  // Whether that much can still be appended, as far as CheckSpace has seen.
  bool HasRoomFor(const Batch& batch) const { return has_space_ || current_->HasRoomFor(batch); }
  // Starts a new segment, unless this one is empty or the disk is full.
  void Roll();

  uint64_t next_index() const { return current_->next_index(); }
  uint64_t epoch() const { return current_->epoch(); }

 private:
  void PrepareSpare();
  void AwaitSpare();

  const LogOptions options_;
  std::optional<Segment> current_;
  std::future<void> preparing_spare_;
  bool has_spare_ = false;
  bool has_space_ = true;
};

}  // namespace howdah::ha
