#pragma once

#include <deque>
#include <map>
#include <optional>

#include "common/rpc/reply.h"
#include "mapreduce/proto/containers.pb.h"

namespace howdah::mapreduce {

// The NodeManagers that are alive, and the orders that they have yet to confirm. A node's heartbeat is held
// open, so an order reaches it at once. One thread at a time.
//
// Silence is counted in ticks rather than time, so that a ResourceManager that was frozen blames nobody.
class NodeTable {
 public:
  explicit NodeTable(int expiry_ticks) : expiry_ticks_(expiry_ticks) {}

  bool Contains(const std::string& address) const { return nodes_.contains(address); }
  // Whether the heartbeat continues the session that its node has here.
  bool Recognises(const pb::NodeHeartbeat& heartbeat) const;
  // Starts a new session if it does not.
  void OnHeartbeat(const pb::NodeHeartbeat& heartbeat, rpc::Reply<pb::NodeOrders> reply);
  // Does nothing if the node is gone.
  void Order(const std::string& address, pb::NodeOrder order);

  void Tick();
  // Forgets the nodes that have fallen silent or hung up, and returns their addresses.
  std::vector<std::string> TakeDead();

 private:
  struct Node {
    uint64_t session = 0;
    uint64_t orders_done = 0;
    std::deque<pb::NodeOrder> orders;
    std::optional<rpc::Reply<pb::NodeOrders>> heartbeat;
    int silent_ticks = 0;
  };

  static void Answer(Node& node);

  int expiry_ticks_;
  std::map<std::string, Node> nodes_;
};

}  // namespace howdah::mapreduce
