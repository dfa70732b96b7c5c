#include "datanode/namenode_links.h"

#include <future>

#include "common/proto/protocols.h"
#include "common/rpc/server.h"
#include "tests/unit/datanode/fixtures.h"
#include "tests/unit/private_address.h"

namespace howdah::datanode {
namespace {

using namespace std::chrono_literals;
using namespace test;

// Notes what it is told, and answers each heartbeat with the same orders.
class ScriptedNameNode {
 public:
  explicit ScriptedNameNode(const Endpoint& address = PrivateAddress(), const std::string& cluster = "ours")
      : server_({.role = "NameNode", .address = address, .token_verifiers = {DaemonTokenVerifier(Key())}}) {
    Order(cluster, 5, {});
    Handle<proto::RegisterDataNodeRequest>("registerDataNode", [this, cluster](const auto&) {
      registered_ = true;
      proto::RegisterDataNodeResponse response;
      response.set_version(proto::kDataNodeProtocolVersion);
      response.set_cluster_id(cluster);
      response.set_pool_id("pool");
      response.set_epoch(orders_.epoch());
      response.set_incarnation(orders_.incarnation());
      response.set_is_behind(is_behind);
      return response;
    });
    Handle<proto::HeartbeatRequest>("heartbeat", [this](const auto&) {
      ++heartbeats_;
      orders_.set_register_again(!registered_);
      return orders_;
    });
    Handle<proto::ReportChangesRequest>("reportChanges", [this](const auto& report) {
      for (const auto& replica : report.replicas()) changes_[replica.block_id()] = replica.state();
      return proto::ReportResponse();
    });
    Handle<proto::ReportReplicasRequest>("reportReplicas", [this](const auto& report) {
      slices_ += "[" + std::to_string(report.first_id()) + ":";
      for (const auto& replica : report.replicas()) slices_ += " " + std::to_string(replica.block_id());
      slices_ += report.last_id() == UINT64_MAX ? " end]" : "]";
      return proto::ReportResponse();
    });
    server_.Start();
  }

  const Endpoint& address() const { return server_.address(); }

  void Order(const std::string& cluster, uint64_t epoch, const std::vector<BlockId>& deletions,
             uint64_t incarnation = 1) {
    const std::lock_guard lock(mutex_);
    orders_.Clear();
    orders_.set_cluster_id(cluster);
    orders_.set_epoch(epoch);
    orders_.set_incarnation(incarnation);
    for (const BlockId id : deletions) *orders_.add_deletions() = DeletionOf(id);
    heartbeats_ = 0;
  }

  void AwaitOrdersHandled() {
    Await([this] { return heartbeats_ >= 3; });
  }
  void AwaitChange(BlockId id, proto::ReplicaState state) {
    Await([&] { return changes_[id] == state; });
  }
  std::string AwaitFullReport() {
    Await([this] { return slices_.ends_with("end]"); });
    return slices_;
  }

  // Until the lock is let go.
  std::unique_lock<std::mutex> Freeze() {
    std::unique_lock lock(mutex_);
    slices_.clear();
    return lock;
  }

  std::atomic<bool> is_behind = false;

 private:
  template <typename Request, typename Handler>
  void Handle(std::string_view method, const Handler& handler) {
    server_.Handle<Request>(proto::kDataNodeProtocol, method,
                            [this, handler](const rpc::Call&, Request& request) {
                              const std::lock_guard lock(mutex_);
                              return handler(request);
                            });
  }

  void Await(const std::function<bool()>& condition) {
    WaitUntil([&] {
      const std::lock_guard lock(mutex_);
      return condition();
    });
  }

  std::mutex mutex_;
  bool registered_ = false;
  int heartbeats_ = 0;
  proto::HeartbeatResponse orders_;
  std::map<BlockId, proto::ReplicaState> changes_;
  std::string slices_;
  rpc::Server server_;
};

struct LinkFixture {
  void Link(std::vector<Endpoint> others = {}) {
    others.push_back(address);
    link.emplace(
        others,
        NameNodeLinkOptions{.token = MakeDaemonToken(Key()),
                            .self = node.info.id(),
                            .heartbeat_interval = 5ms,
                            .replicas_per_report = 2,
                            .longest_backlog = 4,
                            .count_transfers = [] { return 0; }},
        NameNodeLinks::Events{.on_joined = [] {},
                              .on_refused = [this](const Error& error) { refusal.set_value(error.what()); }},
        node.server->context());
  }

  TestDataNode node;
  std::optional<ScriptedNameNode> namenode{std::in_place};
  const Endpoint address = namenode->address();
  std::promise<std::string> refusal;
  std::optional<NameNodeLinks> link;
};

TEST_CASE_METHOD(LinkFixture, "a DataNode reports everything in slices to each NameNode that comes up") {
  for (const BlockId id : {9, 3, 300}) StoreReplica(node.store, id, "bytes");
  namenode.reset();
  Link();
  for (int start = 0; start < 2; ++start) {
    namenode.emplace(address);
    CHECK(namenode->AwaitFullReport() == "[0: 3 9][10: 300 end]");
  }
  StoreReplica(node.store, 4, "bytes");
  namenode->AwaitChange(4, proto::REPLICA_FINALIZED);
  CHECK(VolumeOf(node.store).folder().cluster_id() == "ours");
}

TEST_CASE_METHOD(LinkFixture, "only its own cluster's newest NameNode can make a DataNode delete") {
  StoreReplica(node.store, 1, "bytes");
  Link();
  namenode->AwaitOrdersHandled();
  link.reset();  // The epoch must come back from the disk.
  namenode->Order("ours", 4, {1});
  Link();
  namenode->AwaitOrdersHandled();
  namenode->Order("theirs", 6, {1});
  namenode->AwaitOrdersHandled();
  namenode->Order("ours", 5, {1}, 2);  // Restored, and restarted until it has caught up.
  namenode->AwaitOrdersHandled();
  namenode->is_behind = true;
  namenode->Order("ours", 7, {1}, 3);
  namenode->AwaitOrdersHandled();
  link.reset();
  namenode->is_behind = false;
  CHECK(ReadReplica(node.store, 1) == "bytes");

  namenode->Order("ours", 5, {1});
  Link();
  namenode->AwaitChange(1, proto::REPLICA_GONE);
  CHECK(node.store.List(VolumeOf(node.store), 0, 1).empty());
}

TEST_CASE_METHOD(LinkFixture, "a DataNode reports to every NameNode, and obeys the highest epoch") {
  ScriptedNameNode other;
  other.Order("ours", 0, {1}, 0);
  for (const BlockId id : {1, 2}) StoreReplica(node.store, id, "bytes");
  Link({other.address()});
  CHECK(other.AwaitFullReport() == namenode->AwaitFullReport());
  other.AwaitOrdersHandled();
  CHECK(ReadReplica(node.store, 1) == "bytes");

  other.Order("ours", 6, {1});
  other.AwaitChange(1, proto::REPLICA_GONE);
  namenode->AwaitChange(1, proto::REPLICA_GONE);
  namenode->Order("ours", 5, {2});
  namenode->AwaitOrdersHandled();
  CHECK(ReadReplica(node.store, 2) == "bytes");
  link.reset();
}

TEST_CASE_METHOD(LinkFixture,
                 "a frozen NameNode delays no other, and gets a full report for a long backlog") {
  ScriptedNameNode other;
  Link({other.address()});
  namenode->AwaitFullReport();
  other.AwaitFullReport();
  {
    const auto frozen = other.Freeze();
    for (BlockId id = 1; id <= 9; ++id) {
      StoreReplica(node.store, id, "bytes");
      namenode->AwaitChange(id, proto::REPLICA_FINALIZED);
    }
  }
  CHECK(other.AwaitFullReport() == "[0: 1 2][3: 3 4][5: 5 6][7: 7 8][9: 9 end]");
  link.reset();
}

TEST_CASE_METHOD(LinkFixture, "a DataNode does not join another cluster") {
  VolumeOf(node.store).folder().JoinCluster("earlier");
  Link();
  std::future<std::string> reason = refusal.get_future();
  REQUIRE(reason.wait_for(20s) == std::future_status::ready);
  CHECK_THAT(reason.get(), Catch::Contains("earlier"));
}

}  // namespace
}  // namespace howdah::datanode
