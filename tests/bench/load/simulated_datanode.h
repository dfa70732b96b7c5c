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
  uint64_t block_id = 0;
  uint64_t stamp = 0;
  uint64_t length = 0;
};

// Any method throws if the NameNode is away or does not know this node.
class SimulatedDataNode {
 public:
  // The same `number` is the same node, in any process.
  SimulatedDataNode(const Endpoint& namenode, const auth::Token& token, int number);

  void Register();
  void Heartbeat();
  void ReportNew(std::span<const Replica> replicas);
  // `replicas` is in order of id.
  void ReportAll(std::span<const Replica> replicas);

 private:
  template <typename Request>
  void Report(std::string_view method, Request request, std::span<const Replica> replicas);

  rpc::Client namenode_;
  proto::DataNodeId self_;
  proto::StorageReport storage_;
  uint64_t epoch_ = 0;
};

}  // namespace howdah::bench
