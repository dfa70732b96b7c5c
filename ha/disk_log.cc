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
  std::error_code failure;
  const std::filesystem::directory_iterator files(options.folder, failure);
  if (failure && failure != std::errc::no_such_file_or_directory)
    throw Error(ErrorCode::kIo, fmt::format("cannot list {}: {}", options.folder, failure.message()));
  for (const auto& file : files) {
    const auto start = ToInteger<uint64_t>(file.path().stem().string());
    if (start && file.path().extension() == ".log") starts.push_back(*start);
  }
  std::ranges::sort(starts);
  return starts;
}

}  // namespace

void DiskLog::Create(const LogOptions& options, uint64_t first_index, uint64_t epoch) {
  CreateFolders(options.folder, 0700);
  for (const uint64_t start : ListSegments(options)) std::filesystem::remove(SegmentPath(options, start));
  Segment::PrepareBlank(SparePath(options), options.segment_bytes);
  Segment::Start(SparePath(options), SegmentPath(options, first_index), first_index, epoch);
}

void DiskLog::CutAfter(const LogOptions& options, uint64_t index) {
  std::vector<uint64_t> starts = ListSegments(options);
  for (; starts.size() > 1 && starts.back() > index + 1; starts.pop_back()) {
    std::filesystem::remove(SegmentPath(options, starts.back()));
    SyncFolder(options.folder);
  }
  Segment::CutAfter(SegmentPath(options, starts.back()), index, SparePath(options));
}

std::string DiskLog::SetAside(const LogOptions& options) {
  const LogOptions aside{options.folder + "/damaged"};
  const std::vector<uint64_t> starts = ListSegments(options);
  if (!starts.empty()) std::filesystem::remove_all(aside.folder);
  CreateFolders(aside.folder, 0700);
  for (const uint64_t start : starts)
    std::filesystem::rename(SegmentPath(options, start), SegmentPath(aside, start));
  return aside.folder;
}

void DiskLog::TrimThrough(const LogOptions& options, uint64_t index, uint64_t everywhere_index) {
  const std::vector<uint64_t> starts = ListSegments(options);
  for (size_t i = 0; i + 1 < starts.size() && starts[i + 1] - 1 <= index; ++i) {
    const bool has_room = (starts.size() - i) * options.segment_bytes <= options.retain_bytes;
    if (starts[i + 1] - 1 > everywhere_index && has_room) return;
    std::filesystem::remove(SegmentPath(options, starts[i]));
    CrashPoint("log-trimming");
  }
}

uint64_t DiskLog::FirstIndex(const LogOptions& options) {
  const std::vector<uint64_t> starts = ListSegments(options);
  return starts.empty() ? 0 : starts.front();
}

void DiskLog::ReadSegmentWith(const LogOptions& options, uint64_t index, const BatchHandler& handler) {
  const std::vector<uint64_t> starts = ListSegments(options);
  const auto after = std::ranges::upper_bound(starts, index);
  if (after == starts.begin()) throw Error(ErrorCode::kNotFound, fmt::format("entry {} is trimmed", index));
  Segment::Read(SegmentPath(options, *std::prev(after)), handler);
}

void DiskLog::ReadAll(const LogOptions& options, const BatchHandler& handler) {
  const std::vector<uint64_t> starts = ListSegments(options);
  if (starts.empty()) throw Error(ErrorCode::kNotFound, fmt::format("there is no log in {}", options.folder));
  for (size_t i = 0; i < starts.size(); ++i) {
    const std::string path = SegmentPath(options, starts[i]);
    const uint64_t next_index = Segment::Read(path, [&](const Batch& batch) {
      if (batch.count() != 0) handler(batch);
    });
    if (i + 1 < starts.size() && starts[i + 1] != next_index) {
      throw Error(ErrorCode::kCorrupt,
                  fmt::format("entry {} is damaged or missing, in or after {}", next_index, path));
    }
  }
}

void DiskLog::CheckVersions(const LogOptions& options, uint64_t index, const BatchHandler& handler) {
  const std::vector<uint64_t> starts = ListSegments(options);
  for (size_t i = 0; i < starts.size(); ++i) {
    const std::string path = SegmentPath(options, starts[i]);
    try {
      if (i + 1 < starts.size() && starts[i + 1] <= index) {
        Segment::CheckHeader(path);
      } else {
        Segment::Read(path, handler);
      }
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kCorrupt) throw;
    }
  }
}

DiskLog::DiskLog(LogOptions options, uint64_t applied_index) : options_(std::move(options)) {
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
    current_ = Segment::Recover(SegmentPath(options_, start), [](const Batch&) {});
    if (current_->first_index() != start) current_->ThrowDamaged("its name does not match its first entry");
  }
  if (next_index() <= applied_index) {
    current_->ThrowDamaged(fmt::format("entries up to {} are known to have been written", applied_index));
  }
  current_->DropTornTail();
  PrepareSpare();
}

void DiskLog::Append(const Batch& batch) {
  if (!current_->HasRoomFor(batch)) Roll();
  current_->Append(batch);
}

void DiskLog::Roll() {
  if (next_index() == current_->first_index()) return;
  AwaitSpare();
  if (!has_spare_) return;
  current_ = Segment::Start(SparePath(options_), SegmentPath(options_, next_index()), next_index(), epoch());
  PrepareSpare();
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

}  // namespace howdah::ha
