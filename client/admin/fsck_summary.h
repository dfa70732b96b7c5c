// The totals at the end of `howdah fsck`.
#pragma once

#include <cstdint>

#include "common/proto/admin_protocol.pb.h"

namespace howdah::admin {

struct FsckSummary {
  struct Blocks {
    uint64_t count = 0;
    uint64_t bytes = 0;
  };

  bool is_healthy() const { return missing.count + corrupt.count == 0; }
  void Print(const proto::Overview& overview) const;

  uint64_t folders = 0;
  uint64_t files = 0;
  uint64_t corrupt_files = 0;
  uint64_t open_files = 0;  // Passed over, as are their blocks.
  Blocks open;
  Blocks all;
  Blocks missing;
  Blocks corrupt;
  uint64_t readable = 0;
  uint64_t over_replicated = 0;
  uint64_t under_replicated = 0;
  uint64_t on_one_rack = 0;
  uint64_t replicas = 0;
  uint64_t missing_replicas = 0;
};

}  // namespace howdah::admin
