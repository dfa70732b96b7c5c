#include "ha/disk_log.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "common/crash_point.h"
#include "common/error.h"
#include "common/text.h"

namespace howdah::ha {
namespace {

std::string SparePath(const LogOptions& options) { return options.folder + "/spare"; }

std::string SegmentPath(const LogOptions& options, uint64_t first_index) {
  return fmt::format("{}/{:020}.log", options.folder, first_index);
}

// The segments' first indexes, in order.
std::vector<uint64_t> ListSegments(const LogOptions& options) {
  std::vector<uint64_t> starts;
  std::error_code missing;
  for (const auto& file : std::filesystem::directory_iterator(options.folder, missing)) {
    const auto start = ToInteger<uint64_t>(file.path().stem().string());
    if (start && file.path().extension() == ".log") starts.push_back(*start);
  }
  std::ranges::sort(starts);
  return starts;
}

}  // namespace

void DiskLog::Create(const LogOptions& options) {
  CreateFolders(options.folder, 0700);
  Segment::PrepareBlank(SparePath(options), options.segment_bytes);
  Segment::Start(SparePath(options), SegmentPath(options, 1), 1, 0);
}

DiskLog::DiskLog(LogOptions options, uint64_t applied_index, const BatchHandler& replay)
    : options_(std::move(options)) {
  const std::vector<uint64_t> starts = ListSegments(options_);
  const auto after_first_needed = std::ranges::upper_bound(starts, applied_index + 1);
  if (after_first_needed == starts.begin()) {
    throw Error(ErrorCode::kCorrupt,
                fmt::format("the log in {} lacks the file with entry {}; restore its folder from a copy",
                            options_.folder, applied_index + 1));
  }
  SyncFolder(options_.folder);
  for (const uint64_t start : std::span(after_first_needed - 1, starts.end())) {
    if (current_ && next_index() != start) {
      current_->ThrowDamaged(
          fmt::format("entry {} is due, but the next file starts at {}", next_index(), start));
    }
    current_ = Segment::Recover(SegmentPath(options_, start), [&](const Batch& batch) {
      if (batch.count() != 0 && batch.first_index + batch.count() - 1 > applied_index) replay(batch);
    });
    if (current_->first_index() != start) current_->ThrowDamaged("its name does not match its first entry");
  }
  if (next_index() <= applied_index) {
    current_->ThrowDamaged(fmt::format("entries up to {} are known to have been written", applied_index));
  }
  current_->DropTornTail();
  PrepareSpare();
}

void DiskLog::Append(const Batch& batch) {
  if (!current_->HasRoomFor(batch) && next_index() != current_->first_index()) {
    AwaitSpare();
    if (has_spare_) {
      current_ =
          Segment::Start(SparePath(options_), SegmentPath(options_, next_index()), next_index(), epoch());
      PrepareSpare();
    }
  }
  current_->Append(batch);
}

bool DiskLog::CheckSpace() {
  if (preparing_spare_.valid()) {
    if (preparing_spare_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) AwaitSpare();
  } else if (!has_spare_) {
    PrepareSpare();
  }
  return has_space_;
}

void DiskLog::PrepareSpare() {
  has_spare_ = false;
  preparing_spare_ =
      std::async(std::launch::async, Segment::PrepareBlank, SparePath(options_), options_.segment_bytes);
}

void DiskLog::AwaitSpare() {
  if (!preparing_spare_.valid()) return;
  try {
    preparing_spare_.get();
    has_spare_ = true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNoSpace) throw;
  }
  has_space_ = has_spare_;
}

void DiskLog::TrimThrough(uint64_t index) const {
  const std::vector<uint64_t> starts = ListSegments(options_);
  for (size_t i = 0; i + 1 < starts.size() && starts[i + 1] <= index + 1; ++i) {
    std::filesystem::remove(SegmentPath(options_, starts[i]));
    CrashPoint("log-trimming");
  }
}

}  // namespace howdah::ha
