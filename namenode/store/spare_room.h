// A file that holds disk space for the next start, which has to write a little before it can serve reads.
// One thread at a time.
#pragma once

#include <cstdint>
#include <string>

#include "common/file.h"

namespace howdah::namenode {

class SpareRoom {
 public:
  // Gives the space up if the disk is nearly full. So construct this before the store.
  SpareRoom(const std::string& folder, uint64_t segment_bytes);

  static uint64_t BytesForStart(uint64_t segment_bytes);

  // Takes back what it can. Call it once the start has written what it needs, and then now and again.
  void Refill();

 private:
  uint64_t FreeBytes() const;

  const uint64_t wanted_;
  const File file_;
  uint64_t held_ = 0;
};

}  // namespace howdah::namenode
