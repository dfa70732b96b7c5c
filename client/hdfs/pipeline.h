// The client's end of the chain of DataNodes that stores one block. One thread at a time.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "client/hdfs/cluster.h"
#include "common/error.h"

namespace howdah::hdfs {

// Says which node to blame, which is what it takes to build another pipeline without it.
class PipelineError : public Error {
 public:
  PipelineError(const proto::DataNodeInfo& node, const Error& cause);
  const proto::DataNodeInfo& node() const { return node_; }

 private:
  proto::DataNodeInfo node_;
};

// Every failure is a PipelineError, after which the pipeline is of no more use.
class Pipeline {
 public:
  // `block` must have at least one node.
  Pipeline(Cluster& cluster, proto::LocatedBlock block);

  // Sends one packet of whole chunks, and waits only if too many are unacknowledged.
  void Send(std::string_view data);
  // Sends the rest, which may be empty or end inside a chunk, and waits until the block is on every disk.
  void Finish(std::string_view data);

  // With the length sent so far.
  const proto::Block& block() const { return block_.block(); }

 private:
  void Transmit(std::string_view data, bool ends_block);
  void AwaitAcknowledgement();
  [[noreturn]] void Blame(int node_index, const Error& cause) const;

  Cluster& cluster_;
  proto::LocatedBlock block_;
  transfer::Exchange exchange_;
  std::string checksums_;
  int64_t sent_packets_ = 0;
  int64_t acknowledged_packets_ = 0;
};

}  // namespace howdah::hdfs
