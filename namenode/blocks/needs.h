// The blocks that need something, queued by urgency and counted. They are hints in the store, so any number
// of them fits the memory budget. A start checks every block again.
#pragma once

#include <array>

#include "namenode/blocks/block_map.h"
#include "namenode/blocks/diagnosis.h"

namespace howdah::namenode {

Replicas ReplicasOf(Operation& operation, const ClusterView& view, const StoredBlock& block);

// The keys of the blocks with this need start with it, and end with their id.
std::string QueueOf(Need need);

class Needs {
 public:
  explicit Needs(Transaction& transaction);

  // Brings the block's entry up to date. It need not exist.
  void Review(Operation& operation, const ClusterView& view, uint64_t block_id);

  uint64_t Count(Need need) const;
  uint64_t CountWithCorruptReplicas() const;
  uint64_t CountMissingUnreplicated() const;

 private:
  // A Need, and two flags.
  using Verdict = uint8_t;
  static constexpr Verdict kNeedBits = 7;
  static constexpr Verdict kHasCorrupt = 8;
  static constexpr Verdict kMissingUnreplicated = 16;
  static constexpr size_t kVerdicts = 32;

  static Verdict Judge(Operation& operation, const ClusterView& view, uint64_t block_id);
  uint64_t Sum(Verdict mask, Verdict value) const;

  std::array<uint64_t, kVerdicts> counts_{};
};

}  // namespace howdah::namenode
