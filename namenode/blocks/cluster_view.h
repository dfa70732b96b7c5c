// The DataNodes at one moment, as far as decisions about replicas depend on them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/proto/hdfs.pb.h"

namespace howdah::namenode {

// What the hints about a storage are worth.
enum class Presence {
  kLost,      // Its volume has failed, or its node is dead or barred.
  kDoubtful,  // Its replicas are not replaced yet, but no other is deleted on the strength of them.
  kSure,      // Its node is fresh, has reported in full, and is past the orders of earlier NameNodes.
};

struct NodeView {
  std::string uuid;
  uint32_t rack = 0;
  proto::DataNodeInfo::Service service = proto::DataNodeInfo::IN_SERVICE;
  bool is_usable = false;  // In service, with a storage that is not lost.
  bool is_live = false;
  bool is_fresh = false;
  uint64_t session = 0;  // Changes whenever orders to it may have been dropped.
  uint64_t room = 0;     // On its emptiest volume.
  double fullness = 0;
  std::vector<uint32_t> storages;

  bool is_leaving() const { return service != proto::DataNodeInfo::IN_SERVICE; }
};

struct StorageView {
  uint32_t node = 0;
  Presence presence = Presence::kLost;
};

struct ClusterView {
  std::vector<NodeView> nodes;  // A node keeps its index for as long as the NameNode runs.
  std::unordered_map<uint32_t, StorageView> storages;
  size_t usable_nodes = 0;
  size_t usable_racks = 0;

  // A storage whose first registration is not yet committed holds nothing.
  Presence PresenceOf(uint32_t storage) const {
    const auto found = storages.find(storage);
    return found == storages.end() ? Presence::kLost : found->second.presence;
  }
  bool HasDoubtAbout(const NodeView& node) const {
    return std::ranges::any_of(node.storages,
                               [&](uint32_t storage) { return PresenceOf(storage) == Presence::kDoubtful; });
  }
  // The blocks to look at in one step. A view is made for each step, and must not cost more than they do.
  int SliceOf(int least) const { return std::clamp(static_cast<int>(storages.size() / 2), least, 8 * least); }
  uint32_t IndexOf(uint32_t storage) const { return storages.at(storage).node; }
  const NodeView& NodeOf(uint32_t storage) const { return nodes[IndexOf(storage)]; }
};

}  // namespace howdah::namenode
