// The DataNodes: their addresses, racks, health and space, and the orders that wait for them. Blocks refer to
// a storage (one volume of one node) by a small number. Threads may share this.
#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <random>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/clock.h"
#include "common/error.h"
#include "common/proto/admin_protocol.pb.h"
#include "common/proto/client_protocol.pb.h"
#include "common/proto/datanode_protocol.pb.h"
#include "common/rpc/reply.h"
#include "namenode/blocks/cluster_view.h"
#include "namenode/blocks/host_rules.h"
#include "namenode/blocks/placement.h"
#include "namenode/blocks/safe_mode.h"
#include "namenode/settings.h"

namespace howdah::namenode {

class DataNodes {
 public:
  using HeartbeatReply = rpc::Reply<proto::HeartbeatResponse>;
  static constexpr uint64_t kAnyStamp = UINT64_MAX;

  // A node, by its index in a ClusterView.
  struct Member {
    uint32_t index = 0;
    std::vector<uint32_t> storages;
  };

  DataNodes(const Settings& settings, const Clock& clock, const SafeMode& safe_mode);

  // ---- datanodes.cc: membership, heartbeats and orders.

  // What every answer to a heartbeat carries.
  void SetAuthority(const std::string& cluster_id, uint64_t epoch, uint64_t incarnation);
  void SetRules(HostRules rules);
  bool Admits(const proto::DataNodeId& id) const;

  // Makes a storage known from the store, so that it can be read before its node has registered. `rack` is
  // the script's answer, which the table overrules.
  void Remember(const proto::DataNodeId& id, const std::string& rack, const std::string& storage_id,
                uint32_t number, bool is_lost);
  // `numbers` go with the request's storages.
  void Register(const proto::RegisterDataNodeRequest& request, const std::string& rack,
                std::span<const uint32_t> numbers);
  // Nothing unless the node has registered with that storage.
  std::optional<uint32_t> FindStorage(const std::string& uuid, const std::string& storage_id) const;
  std::optional<Member> FindNode(const std::string& uuid) const;
  std::vector<uint32_t> StoragesOf(const std::string& uuid) const;
  std::string StorageIdOf(uint32_t storage) const;
  void OnFullReport(uint32_t storage);
  // With none left, the node is decommissioned.
  void SetBlocksToCopy(const std::string& uuid, uint64_t count);

  // Holds the reply until there are orders, or as long as the request allows.
  void OnHeartbeat(const proto::HeartbeatRequest& request, HeartbeatReply reply);
  void AnswerDueHeartbeats();
  // Until it registers again, the node gets no new blocks, and readers try it last.
  void OnStopAnnounced(const std::string& uuid);
  // Deletes the replica unless its stamp is newer, but not in safe mode. An order that is lost is given again
  // at the next full report.
  void OrderDeletion(uint32_t storage, uint64_t block_id, uint64_t stamp);
  // Has the replica verified, on a reader's word. The order is dropped if too many are waiting.
  void OrderCheck(uint32_t storage, uint64_t block_id, const std::string& reporter);
  // Adds the orders in `orders` to the next answer to the storage's node. False, and nothing is sent, unless
  // that node is live. They are dropped if it goes stale first.
  bool Order(uint32_t storage, const proto::HeartbeatResponse& orders);
  size_t CountQueuedDeletions() const;

  struct Standing {
    std::string uuid;
    bool is_live = false;
    bool is_lost = false;  // Its node is dead, or the volume has failed.
  };
  Standing StandingOf(uint32_t storage) const;

  // Soon after a start, and fewer than `count` nodes are live while more may be on their way.
  bool AreStillArriving(size_t count) const;
  // The other known nodes were down before this NameNode became active.
  void AwaitOnly(const std::set<std::string>& uuids);

  // ---- datanode_choices.cc: choosing and describing nodes.

  // Empty if no node can take the block.
  std::vector<uint32_t> Place(const proto::AddBlockRequest& request, const std::string& writer_host,
                              size_t count, uint64_t block_size, std::span<const uint32_t> existing = {});
  // Up to `count` further storages for the pipeline `existing`, on other nodes than those and the excluded.
  std::vector<uint32_t> PlaceMore(std::span<const uint32_t> existing,
                                  const google::protobuf::RepeatedPtrField<proto::DataNodeInfo>& excluded,
                                  size_t count, uint64_t block_size);
  Error ExplainNoPlace(const proto::AddBlockRequest& request) const;

  // Adds the storages to `block` in this order.
  void DescribePipeline(std::span<const uint32_t> storages, proto::LocatedBlock& block) const;
  // Adds those that are not lost, the best for this reader first.
  void DescribeReplicas(std::span<const uint32_t> storages, const std::string& reader_host,
                        proto::LocatedBlock& block) const;
  // Only the nodes are filled in.
  proto::Overview Overview() const;
  ClusterView View() const;

 private:
  struct Node {
    uint32_t index = 0;
    proto::DataNodeId id;
    std::vector<uint32_t> storages;
    std::string scripted_rack;
    uint32_t rack = 0;
    proto::DataNodeInfo::Service service = proto::DataNodeInfo::IN_SERVICE;
    std::optional<uint64_t> blocks_to_copy;

    bool is_registered = false;
    bool is_awaited = true;
    bool is_stopping = false;
    bool is_replaced = false;  // Another node has its address now.
    bool is_barred = false;    // By dfs.hosts.
    uint64_t session = 0;
    Clock::Instant last_heard;
    std::optional<Clock::Instant> heard_since;  // The session's first heartbeat in this epoch.
    int64_t last_report_ms = 0;
    uint32_t unopened_volumes = 0;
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
    bool is_listed = true;  // In its node's last registration.
    bool has_reported = false;
  };

  Node& Attach(const proto::DataNodeId& id, const std::string& rack, const std::string& storage_id,
               uint32_t number);
  void ApplyRules(Node& node);
  static void BeginSession(Node& node);
  std::optional<uint32_t> NumberOf(const Node& node, const std::string& storage_id) const;
  bool HasDeletionsDue(const Node& node) const;
  void AnswerHeartbeat(Node& node);
  std::optional<Candidate> CandidateOf(const Node& node, uint64_t block_size) const;
  std::vector<const Node*> Sample(const std::string& writer_host, size_t count) const;
  void Describe(const Node& node, proto::DataNodeInfo& info) const;
  void Describe(uint32_t storage, proto::LocatedBlock& block) const;

  bool IsDead(const Node& node) const;
  bool IsLive(const Node& node) const;
  bool IsFresh(const Node& node) const;
  Presence PresenceOf(const Storage& storage) const;

  const Settings& settings_;
  const Clock& clock_;
  const SafeMode& safe_mode_;
  const Clock::Instant started_;
  mutable std::mutex mutex_;
  proto::HeartbeatResponse authority_;
  HostRules rules_;
  mutable std::minstd_rand random_;
  std::map<std::string, Node> nodes_;  // By uuid.
  std::unordered_map<uint32_t, Storage> storages_;
  std::vector<Node*> by_index_;
  std::vector<std::string> racks_;
  std::unordered_map<uint32_t, std::vector<const Node*>> nodes_of_rack_;  // No entry is empty.
  std::unordered_map<std::string, std::set<const Node*>> nodes_of_host_;  // With those that have moved away.
  std::unordered_map<std::string, uint32_t> rack_of_host_;                // For hosts that have a DataNode.
};

// "127.0.0.1:9866"
std::string AddressOf(const proto::DataNodeId& id);

}  // namespace howdah::namenode
