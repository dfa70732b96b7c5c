// A DataNode that stores nothing. It tells Howdah's NameNode, by the real protocol, of replicas that it is
// given. HdfsDataNodes.java does the same for HDFS.
#pragma once

#include <cstdint>
#include <span>

#include "common/auth/token.h"
#include "common/proto/datanode_protocol.pb.h"
#include "common/rpc/client.h"

namespace howdah::bench {

// A prepared namespace's file of blocks is an array of these.
struct Replica {
  static Replica Of(const proto::Block& block) { return {block.id(), block.stamp(), block.length()}; }

  uint64_t block_id = 0;
  uint64_t stamp = 0;
  uint64_t length = 0;
};

// Any method throws if the NameNode is away or does not know this node.
class SimulatedDataNode {
 public:
  // The same `number` is the same node, in any process. It is also the node's port, which nobody dials.
  SimulatedDataNode(const Endpoint& namenode, const auth::Token& token, int number,
                    const std::string& ip = "127.0.0.1");

  void Register();
  // The NameNode may hold its answer for as long as `wait`.
  proto::HeartbeatResponse Heartbeat(std::chrono::milliseconds wait = {});
  void ReportNew(std::span<const Replica> replicas);
  // `replicas` is in order of id.
  void ReportAll(std::span<const Replica> replicas);
  void ReportCopied(std::span<const proto::HeartbeatResponse::Copy> copies);
  // From any thread: the calls in flight, and all later ones, throw.
  void HangUp() { namenode_.Shutdown(); }

 private:
  template <typename Request>
  void Report(std::string_view method, Request request, std::span<const Replica> replicas);

  rpc::Client namenode_;
  proto::DataNodeId self_;
  proto::StorageReport storage_;
  uint64_t epoch_ = 0;
};

}  // namespace howdah::bench
