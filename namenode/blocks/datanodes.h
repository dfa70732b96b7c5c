// The DataNodes: their addresses, health and space, and the orders that wait for them. Blocks refer to a
// storage (one volume of one node) by a small number. Threads may share this.
#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/clock.h"
#include "common/error.h"
#include "common/proto/client_protocol.pb.h"
#include "common/proto/datanode_protocol.pb.h"
#include "common/rpc/reply.h"
#include "namenode/blocks/placement.h"
#include "namenode/settings.h"

namespace howdah::namenode {

class DataNodes {
 public:
  using HeartbeatReply = rpc::Reply<proto::HeartbeatResponse>;
  static constexpr uint64_t kAnyStamp = UINT64_MAX;

  DataNodes(const Settings& settings, const Clock& clock);

  // What every answer to a heartbeat carries.
  void SetAuthority(const std::string& cluster_id, uint64_t epoch);
  uint64_t epoch() const { return authority_.epoch(); }

  // Makes a storage known from the store, so that it can be read before its node has registered.
  void Remember(const proto::DataNodeId& id, const std::string& storage_id, uint32_t number);
  // `numbers` go with the request's storages.
  void Register(const proto::RegisterDataNodeRequest& request, std::span<const uint32_t> numbers);
  // Nothing unless the node has registered with that storage.
  std::optional<uint32_t> FindStorage(const std::string& uuid, const std::string& storage_id) const;
  std::vector<uint32_t> StoragesOf(const std::string& uuid) const;

  // Holds the reply until there are orders, or as long as the request allows.
  void OnHeartbeat(const proto::HeartbeatRequest& request, HeartbeatReply reply);
  void AnswerDueHeartbeats();
  // Deletes the replica unless its stamp is newer. An order that is lost is given again at the next full
  // report.
  void OrderDeletion(uint32_t storage, uint64_t block_id, uint64_t stamp);
  // Adds the orders in `orders` to the next answer to the storage's node. False, and nothing is sent, unless
  // that node is live.
  bool Order(uint32_t storage, const proto::HeartbeatResponse& orders);

  // Up to `count` further storages for the pipeline `existing`, on other nodes than those and the excluded.
  std::vector<uint32_t> PlaceMore(std::span<const uint32_t> existing,
                                  const google::protobuf::RepeatedPtrField<proto::DataNodeInfo>& excluded,
                                  size_t count, uint64_t block_size);
  // Empty if no node can take the block.
  std::vector<uint32_t> Place(const proto::AddBlockRequest& request, const std::string& writer_host,
                              size_t count, uint64_t block_size);
  Error ExplainNoPlace(const proto::AddBlockRequest& request) const;
  // Soon after a start, and fewer than `count` nodes are live while more may be on their way.
  bool AreStillArriving(size_t count) const;

  // Adds the storages to `block` in this order.
  void DescribePipeline(std::span<const uint32_t> storages, proto::LocatedBlock& block) const;
  // Adds those that are not lost, the best for this reader first.
  void DescribeReplicas(std::span<const uint32_t> storages, const std::string& reader_host,
                        proto::LocatedBlock& block) const;
  proto::GetDatanodeReportResponse Report(proto::GetDatanodeReportRequest::Filter filter) const;

 private:
  struct Node {
    proto::DataNodeId id;
    std::vector<uint32_t> storages;
    bool is_registered = false;
    bool is_replaced = false;  // Another node has its address now.
    Clock::Instant last_heard;
    uint32_t transfer_count = 0;
    uint64_t recent_blocks = 0;  // Placed since the last heartbeat.
    std::deque<std::pair<uint64_t, uint64_t>> deletions;
    proto::HeartbeatResponse orders;  // The others.
    // Kept after its answer too, since it shows when the node's connection closes.
    std::optional<HeartbeatReply> last_heartbeat;
    std::optional<Clock::Instant> hold_until;  // While the heartbeat is unanswered.
  };
  struct Storage {
    Node* node = nullptr;
    proto::StorageReport report;
  };

  Node& Attach(const proto::DataNodeId& id, const std::string& storage_id, uint32_t number);
  std::optional<uint32_t> NumberOf(const Node& node, const std::string& storage_id) const;
  void AnswerHeartbeat(Node& node);
  std::optional<Candidate> CandidateOf(const Node& node, uint64_t block_size) const;
  void Describe(uint32_t storage, proto::LocatedBlock& block) const;

  bool IsDead(const Node& node) const;
  bool IsLive(const Node& node) const;
  bool IsFresh(const Node& node) const;

  const Settings& settings_;
  const Clock& clock_;
  const Clock::Instant started_;
  proto::HeartbeatResponse authority_;
  mutable std::mutex mutex_;
  mutable std::minstd_rand random_;
  std::map<std::string, Node> nodes_;  // By uuid.
  std::unordered_map<uint32_t, Storage> storages_;
};

}  // namespace howdah::namenode
