#include "namenode/blocks/reports.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/log.h"
#include "common/proto/protocols.h"
#include "common/text.h"
#include "namenode/blocks/block_map.h"
#include "namenode/blocks/lineage.h"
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
  } else if (request.node().uuid().empty() || request.storages().empty()) {
    problem = "it has no id or no storage";
  }
  if (!problem.empty())
    throw Error(ErrorCode::kInvalidArgument, "the NameNode refuses this DataNode: " + problem);
}

// `rack` is empty if the script gave none, and then becomes the one that it gave before.
uint32_t RecordStorage(Transaction& transaction, const std::string& storage_id, const proto::DataNodeId& node,
                       std::string& rack) {
  const std::string key = keys::Of(Table::kStorage, storage_id);
  auto storage = transaction.Load<record::Storage>(key).value_or(record::Storage());
  if (!storage.has_number()) storage.set_number(kStorageNumbers.Take(transaction));
  if (rack.empty()) rack = storage.rack();
  if (std::string encoded = node.SerializeAsString(); encoded != storage.node() || rack != storage.rack()) {
    storage.set_node(std::move(encoded));
    storage.set_rack(rack);
    transaction.Save(key, storage);
  }
  return storage.number();
}

// A good finalized replica is what a block that is not yet complete has been waiting for.
void Confirm(Operation& operation, StoredBlock block, const proto::ReplicaReport& replica) {
  if (block.record.state() == record::Block::COMPLETE) return;
  operation.files_to_wake.push_back(block.record.file_id());
  if (block.record.state() == record::Block::WRITING) {
    operation.cluster.early_reports.Add(block.id, replica.stamp(), replica.length());
    return;
  }
  block.record.set_state(record::Block::COMPLETE);
  SaveBlock(operation, block);
  const std::string key = keys::Of(Table::kOpenFile, block.record.file_id());
  if (auto file = operation.transaction.Load<record::OpenFile>(key, Transaction::AlwaysHot)) {
    auto& ids = *file->mutable_committed_blocks();
    ids.erase(std::remove(ids.begin(), ids.end(), block.id), ids.end());
    operation.transaction.Save(key, *file);
  }
}

Holding Judge(const record::Block& block, bool is_in_pipeline, const proto::ReplicaReport& replica,
              Holding before) {
  if (replica.state() == proto::REPLICA_GONE) return Holding::kNone;
  if (replica.state() == proto::REPLICA_CORRUPT) return Holding::kCorrupt;
  const bool is_being_written = block.state() == record::Block::WRITING;
  const bool is_finalized = replica.state() == proto::REPLICA_FINALIZED;
  // The report may be older than the block's new stamp, or than its end.
  if (replica.stamp() < block.stamp())
    return is_being_written && is_in_pipeline && before == Holding::kGood ? before : Holding::kCorrupt;
  if (is_being_written) {
    // An append that keeps the stamp leaves behind the replicas outside its pipeline.
    const bool is_left_behind =
        !is_in_pipeline && replica.stamp() == block.stamp() && (is_finalized || before == Holding::kCorrupt);
    return is_left_behind ? Holding::kCorrupt : Holding::kGood;
  }
  if (replica.state() == proto::REPLICA_BEING_WRITTEN) return before;
  // With a token that it has kept, a client could put any bytes on a node that it was never sent to.
  if (replica.is_from_client() && !is_in_pipeline) return Holding::kCorrupt;
  const bool matches = is_finalized && replica.stamp() == block.stamp() && replica.length() == block.length();
  return matches ? Holding::kGood : Holding::kCorrupt;
}

// On a standby, a report can overtake the edit that reopened or recovered the block.
bool IsAheadOf(const record::Block& block, const proto::ReplicaReport& replica) {
  if (replica.state() == proto::REPLICA_GONE || replica.state() == proto::REPLICA_CORRUPT) return false;
  return replica.stamp() > block.stamp() ||
         (block.state() != record::Block::WRITING && replica.stamp() == block.stamp() &&
          replica.length() > block.length());
}

// The edit that drops a block removes only the hints that its author had.
void ForgetStrayHint(Operation& operation, uint32_t storage, uint64_t block_id) {
  const std::string key = keys::Replica(storage, block_id);
  if (operation.transaction.Get(key)) operation.transaction.WriteHints(std::array{Change{key, std::nullopt}});
}

// Takes in one slice of what a DataNode says about one of its storages.
class Intake {
 public:
  Intake(Operation& operation, const std::string& uuid, uint32_t storage)
      : operation_(operation),
        node_(operation.cluster.datanodes.FindNode(uuid).value_or(DataNodes::Member())),
        storage_(storage) {}

  void OnReplica(const proto::ReplicaReport& replica) {
    auto block = FindBlock(operation_, replica.block_id());
    if (!block) return OnUnknownBlock(replica);
    const record::Holders holders = HoldersOf(operation_, *block);
    const Holding before = HoldingOf(holders, storage_);
    const bool is_standby = operation_.cluster.is_standby;
    const Holding holding =
        is_standby && IsAheadOf(block->record, replica)
            ? Holding::kGood
            : Judge(block->record, IsInPipeline(block->record, node_.storages), replica, before);
    SetHolding(operation_, *block, holders, storage_, holding);
    if (replica.state() == proto::REPLICA_GONE) {
      if (before != Holding::kNone) operation_.cluster.repairs.OnReplicaGone(block->id, node_.index);
      return;
    }
    // A node has a block on one volume, which need not be the one that was named to the writer.
    for (const uint32_t other : node_.storages) {
      if (other == storage_ || holding == Holding::kNone || HoldingOf(holders, other) == Holding::kNone)
        continue;
      SetHolding(operation_, *block, HoldersOf(operation_, *block), other, Holding::kNone);
    }
    // While a block is being written, a new stamp may be reported before its writer tells of it.
    if (holding == Holding::kGood && replica.state() == proto::REPLICA_FINALIZED && !is_standby) {
      operation_.cluster.repairs.OnGoodReplica(block->id, node_.index);
      Confirm(operation_, std::move(*block), replica);
    }
  }

 private:
  void OnUnknownBlock(const proto::ReplicaReport& replica) {
    if (operation_.cluster.is_standby) return ForgetStrayHint(operation_, storage_, replica.block_id());
    if (replica.state() == proto::REPLICA_GONE) return;
    if (!lineage_) lineage_.emplace(operation_);
    if (lineage_->is_behind()) return;
    if (!lineage_->HasGivenOutBlock(replica.block_id())) {
      log::Warning(
          "a DataNode holds block {}, which this NameNode never gave out; it is kept. If the NameNode's "
          "folder was restored, look for a newer copy",
          replica.block_id());
      return;
    }
    operation_.transaction.AfterCommit(
        [&datanodes = operation_.cluster.datanodes, storage = storage_, id = replica.block_id()] {
          datanodes.OrderDeletion(storage, id, DataNodes::kAnyStamp);
        });
  }

  Operation& operation_;
  const DataNodes::Member node_;
  const uint32_t storage_;
  std::optional<Lineage> lineage_;
};

// A full report has left out a replica that the storage was thought to hold.
void OnMissingReplica(Operation& operation, uint32_t storage, uint64_t block_id) {
  auto block = FindBlock(operation, block_id);
  if (!block) return ForgetStrayHint(operation, storage, block_id);
  // The writer of a new block may not have reached this node yet.
  if (block->record.state() == record::Block::WRITING) return;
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

proto::RegisterDataNodeResponse Welcome(const Cluster& cluster, uint64_t epoch) {
  proto::RegisterDataNodeResponse response;
  response.set_version(proto::kDataNodeProtocolVersion);
  response.set_cluster_id(cluster.id);
  response.set_pool_id(cluster.pool_id);
  response.set_epoch(epoch);
  return response;
}

// Only the active NameNode admits a DataNode and numbers its storages. Epoch 0 tells it to obey no order.
proto::RegisterDataNodeResponse RegisterWithStandby(Operation& operation,
                                                    const proto::RegisterDataNodeRequest& request) {
  std::vector<uint32_t> numbers;
  for (const auto& reported : request.storages()) {
    const auto storage =
        operation.transaction.Load<record::Storage>(keys::Of(Table::kStorage, reported.storage_id()));
    if (!storage) {
      operation.wait = {
          0, Error(ErrorCode::kRetriable, "this DataNode has yet to register with the active NameNode")};
      return {};
    }
    numbers.push_back(storage->number());
  }
  operation.cluster.datanodes.Register(request, "", numbers);
  return Welcome(operation.cluster, 0);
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
    datanodes.Remember(node, storage.rack(), std::string(key.substr(1)), storage.number(), storage.is_lost());
    return true;
  });
}

void ReplayReports(Operation& operation, const RecentReports& reports) {
  for (const RecentReport& report : reports) {
    const auto block = FindBlock(operation, report.replica.block_id());
    if (block && block->record.state() != record::Block::COMPLETE)
      Intake(operation, report.uuid, report.storage).OnReplica(report.replica);
  }
}

proto::RegisterDataNodeResponse RegisterDataNode(Operation& operation,
                                                 const proto::RegisterDataNodeRequest& request) {
  Cluster& cluster = operation.cluster;
  RequireDaemon(operation.caller);
  CheckRegistration(cluster, request);
  proto::RegisterDataNodeRequest accepted = request;
  proto::DataNodeId& node = *accepted.mutable_node();
  if (node.ip() == "0.0.0.0" || node.ip() == "::") node.set_ip(operation.caller.peer.host);
  if (cluster.is_standby) return RegisterWithStandby(operation, accepted);
  if (!cluster.datanodes.Admits(node)) {
    throw Error(ErrorCode::kDisallowedNode,
                fmt::format("the NameNode refuses this DataNode: {} is not in its dfs.hosts; add it, and run "
                            "`howdah dfsadmin -refreshNodes`",
                            AddressOf(node)));
  }
  auto rack = cluster.rack_script.RackOf(node.ip());
  if (!rack) {
    operation.wait = {0, Error(ErrorCode::kRetriable, "the NameNode's topology script has not answered")};
    return {};
  }
  std::vector<uint32_t> numbers;
  for (const auto& storage : request.storages()) {
    numbers.push_back(RecordStorage(operation.transaction, storage.storage_id(), node, *rack));
  }
  Lineage lineage(operation);
  lineage.Compare(request);
  operation.transaction.AfterCommit(
      [=, &cluster, rack = *rack] { cluster.datanodes.Register(accepted, rack, numbers); });

  proto::RegisterDataNodeResponse response = Welcome(cluster, lineage.current().first().epoch());
  response.set_incarnation(lineage.current().incarnation());
  response.set_is_behind(lineage.is_behind());
  return response;
}

proto::ReportResponse ReportChanges::operator()(Operation& operation,
                                                const proto::ReportChangesRequest& request) {
  proto::ReportResponse response;
  const auto storage = ReportingStorage(operation, request, response);
  if (!storage) return response;
  const int end = std::min(request.replicas_size(), next_ + Operation::kSliceSize);
  Intake intake(operation, request.uuid(), *storage);
  RecentReports& recent = operation.cluster.recent_reports;
  for (; next_ < end; ++next_) {
    intake.OnReplica(request.replicas(next_));
    if (operation.cluster.is_standby) recent.push_back({request.uuid(), *storage, request.replicas(next_)});
    if (recent.size() > RecentReport::kMostKept) recent.pop_front();
  }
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

  Intake intake(operation, request.uuid(), *storage);
  const auto reported_begin = request.replicas().begin() + next_;
  for (; next_ < request.replicas_size() && request.replicas(next_).block_id() <= last; ++next_) {
    intake.OnReplica(request.replicas(next_));
  }
  for (const uint64_t id : expected) {
    if (!std::ranges::binary_search(reported_begin, request.replicas().begin() + next_, id, {},
                                    &proto::ReplicaReport::block_id)) {
      OnMissingReplica(operation, *storage, id);
    }
  }
  done_through_id_ = last;
  operation.has_more_slices = last < request.last_id();
  if (last == UINT64_MAX) operation.cluster.datanodes.OnFullReport(*storage);
  return response;
}

proto::ReportResponse ReportCopies(Operation& operation, const proto::ReportCopiesRequest& request) {
  RequireDaemon(operation.caller);
  Cluster& cluster = operation.cluster;
  for (const auto& outcome : request.outcomes()) {
    const auto target =
        outcome.targets().empty() ? std::nullopt : cluster.datanodes.FindNode(outcome.targets(0));
    if (!target) continue;
    const auto stamp = cluster.repairs.OnCopyEnded(outcome.block_id(), target->index, !outcome.has_failure());
    if (stamp && outcome.has_failure()) {
      log::Warning(
          "DataNode {} could not copy block {} to {}: {}; another copy will be planned. If this repeats, run "
          "`howdah doctor`",
          request.uuid(), outcome.block_id(), outcome.targets(0), outcome.failure());
    }
  }
  return {};
}

proto::Nothing ReportBadBlocks(Operation& operation, const proto::ReportBadBlocksRequest& request) {
  int replicas = 0;
  for (const auto& bad : request.blocks()) replicas += std::max(bad.nodes_size(), 1);
  if (replicas > Operation::kSliceSize) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("report at most {} damaged replicas at a time", Operation::kSliceSize));
  }
  for (const proto::LocatedBlock& bad : request.blocks()) {
    auto block = FindBlock(operation, bad.block().id());
    if (!block || block->record.stamp() != bad.block().stamp()) continue;
    for (const proto::DataNodeInfo& node : bad.nodes()) {
      for (const uint32_t storage : operation.cluster.datanodes.StoragesOf(node.id().uuid())) {
        if (HoldingOf(HoldersOf(operation, *block), storage) == Holding::kGood)
          operation.cluster.datanodes.OrderCheck(storage, block->id, operation.caller.user);
      }
    }
  }
  return {};
}

}  // namespace howdah::namenode
