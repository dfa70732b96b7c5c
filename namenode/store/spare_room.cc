#include "namenode/store/spare_room.h"

#include <sys/statvfs.h>

#include <algorithm>

#include "common/error.h"
#include "common/log.h"

namespace howdah::namenode {
namespace {

// A start may begin a segment of the log, prepare the next, and flush the two or three that it has replayed.
constexpr uint64_t kSegmentsAtStart = 5;
constexpr uint64_t kForSmallFiles = 4 << 20;

}  // namespace

uint64_t SpareRoom::BytesForStart(uint64_t segment_bytes) {
  return kSegmentsAtStart * segment_bytes + kForSmallFiles;
}

SpareRoom::SpareRoom(const std::string& folder, uint64_t segment_bytes)
    : wanted_(BytesForStart(segment_bytes)),
      file_(File::Open(folder + "/room", O_RDWR | O_CREAT)),
      held_(file_.Size()) {
  if (held_ == 0 || FreeBytes() >= wanted_) return;
  log::Warning(
      "the disk of {} is nearly full; starting with the room that was kept for that. Free some space there "
      "now",
      folder);
  file_.Truncate(0);
  file_.Sync();  // Freed blocks can be used only once the journal has that.
  held_ = 0;
}

uint64_t SpareRoom::FreeBytes() const {
  struct statvfs disk{};
  if (fstatvfs(file_.descriptor(), &disk) != 0) ThrowErrno("measure the disk of", file_.name());
  return disk.f_bavail * disk.f_frsize;
}

void SpareRoom::Refill() {
  if (held_ >= wanted_) return;
  const uint64_t more = std::min(wanted_ - held_, FreeBytes());
  // A failure leaves less room for the next start, and is no reason to stop this run.
  if (more != 0) posix_fallocate(file_.descriptor(), static_cast<off_t>(held_), static_cast<off_t>(more));
  held_ = file_.Size();
}

}  // namespace howdah::namenode
