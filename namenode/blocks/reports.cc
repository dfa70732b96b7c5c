#include "namenode/blocks/reports.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/log.h"
#include "common/proto/protocols.h"
#include "common/text.h"
#include "namenode/blocks/block_map.h"
#include "namenode/store/counters.h"

namespace howdah::namenode {
namespace {

using keys::Table;

void CheckRegistration(const Cluster& cluster, const proto::RegisterDataNodeRequest& request) {
  std::string problem;
  if (request.version() != proto::kDataNodeProtocolVersion) {
    problem = fmt::format("it speaks version {} and the NameNode version {}; run the same Howdah on both",
                          request.version(), proto::kDataNodeProtocolVersion);
  } else if (!request.cluster_id().empty() && request.cluster_id() != cluster.id) {
    problem = fmt::format(
        "it belongs to cluster {}, and the NameNode to {}; if the NameNode was formatted again and the old "
        "data "
        "is not wanted, empty dfs.datanode.data.dir",
        Printable(request.cluster_id()), cluster.id);
  } else if (request.highest_epoch() > cluster.datanodes.epoch()) {
    problem = fmt::format(
        "it has seen epoch {}, and the NameNode is at {}; was the NameNode's folder restored from an old "
        "copy?",
        request.highest_epoch(), cluster.datanodes.epoch());
  } else if (request.node().uuid().empty() || request.storages().empty()) {
    problem = "it has no id or no storage";
  }
  if (!problem.empty())
    throw Error(ErrorCode::kInvalidArgument, "the NameNode refuses this DataNode: " + problem);
}

uint32_t RecordStorage(Transaction& transaction, const std::string& storage_id,
                       const proto::DataNodeId& node) {
  const std::string key = keys::Of(Table::kStorage, storage_id);
  auto storage = transaction.Load<record::Storage>(key).value_or(record::Storage());
  if (!storage.has_number()) storage.set_number(kStorageNumbers.Take(transaction));
  if (std::string encoded = node.SerializeAsString(); encoded != storage.node()) {
    storage.set_node(std::move(encoded));
    transaction.Save(key, storage);
  }
  return storage.number();
}

void OrderDeletion(Operation& operation, uint32_t storage, uint64_t block_id, uint64_t stamp) {
  operation.transaction.AfterCommit(
      [=, &datanodes = operation.cluster.datanodes] { datanodes.OrderDeletion(storage, block_id, stamp); });
}

void OnUnknownBlock(Operation& operation, uint32_t storage, const proto::ReplicaReport& replica) {
  if (replica.state() == proto::REPLICA_GONE) return;
  if (replica.block_id() < kBlockIds.Peek(operation.transaction)) {
    OrderDeletion(operation, storage, replica.block_id(), DataNodes::kAnyStamp);
  } else {
    log::Warning("a DataNode holds block {}, which this NameNode never gave out; it is kept",
                 replica.block_id());
  }
}

// A good finalized replica is what a block that is not yet complete has been waiting for.
void Confirm(Operation& operation, StoredBlock block, uint64_t length) {
  if (block.record.state() == record::Block::COMPLETE) return;
  operation.files_to_wake.push_back(block.record.file_id());
  if (block.record.state() == record::Block::WRITING) {
    operation.cluster.early_reports.Add(block.id, length);
    return;
  }
  block.record.set_state(record::Block::COMPLETE);
  SaveBlock(operation, block);
  const std::string key = keys::Of(Table::kOpenFile, block.record.file_id());
  if (auto file = operation.transaction.Load<record::OpenFile>(key)) {
    auto& ids = *file->mutable_committed_blocks();
    ids.erase(std::remove(ids.begin(), ids.end(), block.id), ids.end());
    operation.transaction.Save(key, *file);
  }
}

Holding Judge(const record::Block& block, const proto::ReplicaReport& replica, Holding before) {
  if (replica.state() == proto::REPLICA_GONE || replica.stamp() < block.stamp()) return Holding::kNone;
  // A report says nothing about checksums, so it cannot clear a replica that a reader found damaged.
  if (before == Holding::kCorrupt) return before;
  if (block.state() == record::Block::WRITING) return Holding::kGood;
  // The report may be older than the end of the block.
  if (replica.state() == proto::REPLICA_BEING_WRITTEN) return before;
  const bool matches = replica.state() == proto::REPLICA_FINALIZED && replica.stamp() == block.stamp() &&
                       replica.length() == block.length();
  return matches ? Holding::kGood : Holding::kCorrupt;
}

void OnReplica(Operation& operation, uint32_t storage, const proto::ReplicaReport& replica) {
  auto block = FindBlock(operation, replica.block_id());
  if (!block) return OnUnknownBlock(operation, storage, replica);
  const record::Holders holders = HoldersOf(operation, *block);
  const Holding holding = Judge(block->record, replica, HoldingOf(holders, storage));
  SetHolding(operation, *block, holders, storage, holding);
  if (holding == Holding::kGood && replica.state() == proto::REPLICA_FINALIZED &&
      replica.stamp() == block->record.stamp()) {
    Confirm(operation, std::move(*block), replica.length());
  }
}

// A full report has left out a replica that the storage was thought to hold.
void OnMissingReplica(Operation& operation, uint32_t storage, uint64_t block_id) {
  const auto block = FindBlock(operation, block_id);
  // The writer of a new block may not have reached this node yet.
  if (!block || block->record.state() == record::Block::WRITING) return;
  SetHolding(operation, *block, HoldersOf(operation, *block), storage, Holding::kNone);
}

// The ids from `first` to `last` that the storage is thought to hold, a slice at most.
std::vector<uint64_t> ExpectedReplicas(Operation& operation, uint32_t storage, uint64_t first,
                                       uint64_t last) {
  std::vector<uint64_t> ids;
  operation.transaction.Scan(keys::Of(Table::kReplica, storage),
                             first == 0 ? "" : keys::Replica(storage, first - 1),
                             [&](std::string_view key, std::string_view) {
                               if (keys::LastNumber(key) > last) return false;
                               ids.push_back(keys::LastNumber(key));
                               return ids.size() < Operation::kSliceSize;
                             });
  return ids;
}

void CheckOrder(const proto::ReportReplicasRequest& request) {
  const auto& replicas = request.replicas();
  const bool in_range = replicas.empty() || (replicas.begin()->block_id() >= request.first_id() &&
                                             replicas.rbegin()->block_id() <= request.last_id());
  if (!in_range || !std::ranges::is_sorted(replicas, {}, &proto::ReplicaReport::block_id)) {
    throw Error(ErrorCode::kInvalidArgument,
                "a full report must list its replicas in order, within its range");
  }
}

template <typename Request>
std::optional<uint32_t> ReportingStorage(Operation& operation, const Request& request,
                                         proto::ReportResponse& response) {
  RequireDaemon(operation.caller);
  const auto storage = operation.cluster.datanodes.FindStorage(request.uuid(), request.storage_id());
  response.set_register_again(!storage);
  return storage;
}

}  // namespace

void RequireDaemon(const auth::Caller& caller) {
  if (caller.is_daemon) return;
  throw Error(ErrorCode::kAccessDenied,
              "only a daemon that has logged in with the cluster key may make this call");
}

void RecallDataNodes(Transaction& transaction, DataNodes& datanodes) {
  transaction.Scan(keys::Of(Table::kStorage), "", [&](std::string_view key, std::string_view value) {
    record::Storage storage;
    ParseRecord(value, storage);
    proto::DataNodeId node;
    ParseRecord(storage.node(), node);
    datanodes.Remember(node, std::string(key.substr(1)), storage.number());
    return true;
  });
}

proto::RegisterDataNodeResponse RegisterDataNode(Operation& operation,
                                                 const proto::RegisterDataNodeRequest& request) {
  Cluster& cluster = operation.cluster;
  RequireDaemon(operation.caller);
  CheckRegistration(cluster, request);
  proto::RegisterDataNodeRequest accepted = request;
  proto::DataNodeId& node = *accepted.mutable_node();
  if (node.ip() == "0.0.0.0" || node.ip() == "::") node.set_ip(operation.caller.peer.host);
  std::vector<uint32_t> numbers;
  for (const auto& storage : request.storages()) {
    numbers.push_back(RecordStorage(operation.transaction, storage.storage_id(), node));
  }
  operation.transaction.AfterCommit([=, &cluster] { cluster.datanodes.Register(accepted, numbers); });

  proto::RegisterDataNodeResponse response;
  response.set_version(proto::kDataNodeProtocolVersion);
  response.set_cluster_id(cluster.id);
  response.set_pool_id(cluster.pool_id);
  response.set_epoch(cluster.datanodes.epoch());
  return response;
}

proto::ReportResponse ReportChanges::operator()(Operation& operation,
                                                const proto::ReportChangesRequest& request) {
  proto::ReportResponse response;
  const auto storage = ReportingStorage(operation, request, response);
  if (!storage) return response;
  const int end = std::min(request.replicas_size(), next_ + Operation::kSliceSize);
  while (next_ < end) OnReplica(operation, *storage, request.replicas(next_++));
  operation.has_more_slices = next_ < request.replicas_size();
  return response;
}

// Merges the report with what the storage is thought to hold. A slice ends where either runs out.
proto::ReportResponse ReportReplicas::operator()(Operation& operation,
                                                 const proto::ReportReplicasRequest& request) {
  proto::ReportResponse response;
  const auto storage = ReportingStorage(operation, request, response);
  if (!storage) return response;
  if (!done_through_id_) CheckOrder(request);

  const uint64_t first = done_through_id_ ? *done_through_id_ + 1 : request.first_id();
  const int slice_end = next_ + Operation::kSliceSize;
  uint64_t last =
      slice_end < request.replicas_size() ? request.replicas(slice_end).block_id() : request.last_id();
  const std::vector<uint64_t> expected = ExpectedReplicas(operation, *storage, first, last);
  if (expected.size() == Operation::kSliceSize) last = expected.back();

  const auto reported_begin = request.replicas().begin() + next_;
  for (; next_ < request.replicas_size() && request.replicas(next_).block_id() <= last; ++next_) {
    OnReplica(operation, *storage, request.replicas(next_));
  }
  for (const uint64_t id : expected) {
    if (!std::ranges::binary_search(reported_begin, request.replicas().begin() + next_, id, {},
                                    &proto::ReplicaReport::block_id)) {
      OnMissingReplica(operation, *storage, id);
    }
  }
  done_through_id_ = last;
  operation.has_more_slices = last < request.last_id();
  return response;
}

proto::Nothing ReportBadBlocks(Operation& operation, const proto::ReportBadBlocksRequest& request) {
  int replicas = 0;
  for (const auto& bad : request.blocks()) replicas += std::max(bad.nodes_size(), 1);
  if (replicas > Operation::kSliceSize) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("report at most {} damaged replicas at a time", Operation::kSliceSize));
  }
  for (const proto::LocatedBlock& bad : request.blocks()) {
    const auto block = FindBlock(operation, bad.block().id());
    if (!block || block->record.stamp() != bad.block().stamp()) continue;
    for (const proto::DataNodeInfo& node : bad.nodes()) {
      for (const uint32_t storage : operation.cluster.datanodes.StoragesOf(node.id().uuid())) {
        const record::Holders holders = HoldersOf(operation, *block);
        if (HoldingOf(holders, storage) != Holding::kGood) continue;
        log::Warning("{} reports that block {} is damaged on DataNode {}", operation.caller.user, block->id,
                     node.id().uuid());
        SetHolding(operation, *block, holders, storage, Holding::kCorrupt);
      }
    }
  }
  return {};
}

}  // namespace howdah::namenode
