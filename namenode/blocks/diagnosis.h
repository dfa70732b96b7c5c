// What a complete block needs, and which copy or deletion is safe. These functions change nothing.
#pragma once

#include <functional>
#include <optional>
#include <random>
#include <span>

#include "namenode/blocks/cluster_view.h"

namespace howdah::namenode {

// Those that can be met come first, the most urgent first. The values are stored.
enum class Need : uint8_t {
  kNone,
  kSecondCopy,
  kMoreCopies,
  kAnotherRack,
  kTrimming,   // It has too many good replicas, or enough and a corrupt one.
  kMoreNodes,  // It has too few, but one on every usable node.
  kMissing,    // It has no good replica.
};

// A block's storages that are not lost. A node counts once.
struct Replicas {
  Replicas(const ClusterView& view, std::span<const uint32_t> good_storages,
           std::span<const uint32_t> corrupt_storages, uint32_t replication);

  Need need() const;
  bool lacks_a_rack() const;
  // Whether it can do without the replicas on leaving nodes. A block that asks for more replicas than there
  // are nodes need not have more than `default_replication`.
  bool CanSpareLeavers(uint32_t default_replication) const;

  struct Copy {
    uint32_t source;  // A storage.
    uint32_t target;  // A node.
  };
  // A node's load, or nothing if it can take on no more.
  using LoadOf = std::function<std::optional<int>(uint32_t node)>;
  // Nothing if it needs none, or none can be made now.
  std::optional<Copy> ChooseCopy(uint64_t length, const LoadOf& load_of, std::minstd_rand& random) const;

  struct Move {
    uint32_t source;  // Nodes.
    uint32_t target;
  };
  // A storage whose replica can go, leaving `replication` good ones that are sure. They are on as many racks
  // as now or on one each, or on as many as before `move`, whose copy has been made. It takes a corrupt
  // replica first, then the move's source, then the fullest node's.
  std::optional<uint32_t> ChooseVictim(std::optional<Move> move = std::nullopt) const;

  // Whether the block is sound, and would be as safe with the replica of `storage` on the node `target`.
  bool CanMove(uint32_t storage, uint32_t target) const;

  const ClusterView& view;
  const uint32_t replication;
  std::vector<uint32_t> good;     // On nodes in service.
  std::vector<uint32_t> leaving;  // Good, on nodes that are being or have been decommissioned.
  std::vector<uint32_t> corrupt;

 private:
  bool HasGoodOn(uint32_t node) const;
  size_t CountSure() const;
  size_t CountRacks() const;
  size_t CountInRack(uint32_t rack) const;
};

}  // namespace howdah::namenode
