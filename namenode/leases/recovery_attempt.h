// How far the recovery of a file's last block has come. A restart forgets it, and begins another.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/clock.h"
#include "common/proto/datanode_protocol.pb.h"

namespace howdah::namenode {

struct RecoveryAttempt {
  using Outcome = proto::ReportRecoveriesRequest::Outcome;

  // A DataNode's part in the present step.
  struct Holder {
    uint32_t storage = 0;
    std::string uuid;
    bool is_ordered = false;
    std::optional<Outcome> outcome;
  };

  Outcome::Step step() const { return length ? Outcome::FINALIZATION : Outcome::FENCE; }

  uint64_t stamp = 0;
  std::optional<uint64_t> length;  // Chosen at the end of the first step.
  std::vector<Holder> holders;
  std::chrono::milliseconds patience{};
  std::optional<Clock::Instant> deadline;  // Runs from the step's first order.
};

}  // namespace howdah::namenode
