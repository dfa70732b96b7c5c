#include "tests/bench/load/simulated_datanode.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/error.h"
#include "common/proto/protocols.h"

namespace howdah::bench {
namespace {

constexpr size_t kReplicasPerReport = 2000;  // As a real DataNode sends them.
constexpr size_t kReportsPerHeartbeat = 100;
constexpr uint64_t kCapacity = uint64_t{1} << 50;

void CheckKnown(bool register_again) {
  if (register_again) throw Error(ErrorCode::kRetriable, "the NameNode does not know a simulated DataNode");
}

}  // namespace

SimulatedDataNode::SimulatedDataNode(const Endpoint& namenode, const auth::Token& token, int number,
                                     const std::string& ip)
    : namenode_({.role = "NameNode",
                 .address = namenode,
                 .protocol = std::string(proto::kDataNodeProtocol),
                 .token = token,
                 .timeout = std::chrono::minutes(10)}) {
  self_.set_ip(ip);
  self_.set_host("localhost");
  self_.set_uuid(fmt::format("00000000-0000-0000-0000-{:012}", number));
  self_.set_transfer_port(number);
  self_.set_http_port(0);
  self_.set_ipc_port(0);
  storage_.set_storage_id("DS-" + self_.uuid());
  storage_.set_capacity(kCapacity);
  storage_.set_remaining(kCapacity);
}

void SimulatedDataNode::Register() {
  proto::RegisterDataNodeRequest request;
  request.set_version(proto::kDataNodeProtocolVersion);
  *request.mutable_node() = self_;
  *request.add_storages() = storage_;
  epoch_ = namenode_.Call<proto::RegisterDataNodeResponse>("registerDataNode", request).epoch();
  Heartbeat();
}

proto::HeartbeatResponse SimulatedDataNode::Heartbeat(std::chrono::milliseconds wait) {
  proto::HeartbeatRequest request;
  request.set_uuid(self_.uuid());
  *request.add_storages() = storage_;
  request.set_highest_epoch(epoch_);
  request.set_wait_ms(wait.count());
  auto response = namenode_.Call<proto::HeartbeatResponse>("heartbeat", request);
  CheckKnown(response.register_again());
  if (!response.deletions().empty()) throw Error(ErrorCode::kCorrupt, "the NameNode disowns a replica");
  return response;
}

template <typename Request>
void SimulatedDataNode::Report(std::string_view method, Request request, std::span<const Replica> replicas) {
  request.set_uuid(self_.uuid());
  request.set_storage_id(storage_.storage_id());
  for (const Replica& replica : replicas) {
    proto::ReplicaReport& report = *request.add_replicas();
    report.set_block_id(replica.block_id);
    report.set_stamp(replica.stamp);
    report.set_length(replica.length);
    report.set_state(proto::REPLICA_FINALIZED);
  }
  CheckKnown(namenode_.Call<proto::ReportResponse>(method, request).register_again());
}

void SimulatedDataNode::ReportNew(std::span<const Replica> replicas) {
  Report("reportChanges", proto::ReportChangesRequest(), replicas);
}

void SimulatedDataNode::ReportAll(std::span<const Replica> replicas) {
  proto::ReportReplicasRequest range;
  for (size_t count = 1; range.last_id() != UINT64_MAX; ++count) {
    const auto slice = replicas.first(std::min(replicas.size(), kReplicasPerReport));
    replicas = replicas.subspan(slice.size());
    range.set_first_id(count == 1 ? 0 : range.last_id() + 1);
    range.set_last_id(replicas.empty() ? UINT64_MAX : slice.back().block_id);
    Report("reportReplicas", range, slice);
    if (count % kReportsPerHeartbeat == 0) Heartbeat();
  }
}

void SimulatedDataNode::ReportCopied(std::span<const proto::HeartbeatResponse::Copy> copies) {
  proto::ReportCopiesRequest request;
  request.set_uuid(self_.uuid());
  for (const auto& copy : copies) {
    proto::ReportCopiesRequest::Outcome& outcome = *request.add_outcomes();
    outcome.set_block_id(copy.block().id());
    outcome.add_targets(copy.targets(0).id().uuid());
  }
  CheckKnown(namenode_.Call<proto::ReportResponse>("reportCopies", request).register_again());
}

}  // namespace howdah::bench
