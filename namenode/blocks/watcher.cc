#include "namenode/blocks/watcher.h"

#include "common/log.h"

namespace howdah::namenode {
namespace {

using keys::Table;

constexpr int kSlice = Operation::kSliceSize / 2;
constexpr auto kPauseBetweenAudits = std::chrono::milliseconds(500);

// So that a NameNode that starts again does not count on a dead node's replicas.
void RecordLoss(Operation& operation, uint32_t storage, bool is_lost) {
  const std::string id = operation.cluster.datanodes.StorageIdOf(storage);
  const std::string key = keys::Of(Table::kStorage, id);
  auto record = operation.transaction.Load<record::Storage>(key);
  if (!record || record->is_lost() == is_lost) return;
  if (is_lost)
    log::Warning(
        "the storage {} is lost with its volume or its DataNode; its replicas are replaced. `howdah doctor` "
        "names the node",
        id);
  record->set_is_lost(is_lost);
  operation.transaction.Save(key, *record);
}

bool HoldsUp(Operation& operation, const ClusterView& view, uint32_t node, uint64_t block_id) {
  const auto block = FindBlock(operation, block_id);
  if (!block) return false;
  const record::Holders holders = HoldersOf(operation, *block);
  const auto is_good = [&](uint32_t storage) { return HoldingOf(holders, storage) == Holding::kGood; };
  if (std::ranges::none_of(view.nodes[node].storages, is_good)) return false;
  return block->record.state() != record::Block::COMPLETE ||
         !ReplicasOf(operation, view, *block).CanSpareLeavers(operation.cluster.settings.replication);
}

}  // namespace

Watcher::Watcher() { SurveyEverything(); }

void Watcher::SurveyEverything() {
  of_everything_.Add(keys::Of(Table::kNeed));
  of_everything_.Add(keys::Of(Table::kBlock));
}

void Watcher::NoticeChanges(Operation& operation, const ClusterView& view) {
  for (const auto& [number, storage] : view.storages) {
    const NodeView& node = view.nodes[storage.node];
    const Standing now{storage.presence == Presence::kLost, node.is_leaving(), node.rack};
    const auto [known, is_new] = standings_.try_emplace(number, now);
    if (is_new || known->second.is_lost != now.is_lost) RecordLoss(operation, number, now.is_lost);
    if (std::exchange(known->second, now) != now) of_storages_.AddStorages({&number, 1});
  }
  if (std::exchange(usable_nodes_, view.usable_nodes) != view.usable_nodes)
    of_storages_.Add(keys::Of(Table::kNeed));
  const bool has_racks = view.usable_racks > 1;
  if (std::exchange(has_racks_, has_racks) != has_racks) SurveyEverything();
  // Starting again at each overflow could keep a pass from ever ending.
  if (of_everything_.is_done() && operation.cluster.repairs.TakeOverflow()) SurveyEverything();
}

void Watcher::BeginAudit(const ClusterView& view, Clock::Instant now) {
  for (size_t step = 1; step <= view.nodes.size(); ++step) {
    const uint32_t index = (audit_.node + step) % view.nodes.size();
    const NodeView& node = view.nodes[index];
    if (node.service != proto::DataNodeInfo::DECOMMISSIONING) continue;
    // Until it has reported, a node may hold more than is known.
    audit_ = {.node = index, .is_conclusive = !view.HasDoubtAbout(node), .started = now};
    audit_.survey.AddStorages(node.storages);
    return;
  }
}

bool Watcher::AuditLeavers(Operation& operation, const ClusterView& view) {
  const auto now = operation.cluster.clock.Now();
  if (audit_.survey.is_done() && now >= audit_.next) BeginAudit(view, now);
  if (audit_.survey.is_done()) return false;
  const NodeView& node = view.nodes[audit_.node];
  if (node.service != proto::DataNodeInfo::DECOMMISSIONING) {
    audit_.survey = {};
    return false;
  }
  audit_.survey.Advance(operation.transaction, view.SliceOf(kSlice), [&](uint64_t block_id) {
    audit_.count += HoldsUp(operation, view, audit_.node, block_id) ? 1 : 0;
    return true;
  });
  if (!audit_.survey.is_done()) return true;
  audit_.next = now + kPauseBetweenAudits + (now - audit_.started);
  if (audit_.count != 0 || audit_.is_conclusive) {
    operation.transaction.AfterCommit([&datanodes = operation.cluster.datanodes, uuid = node.uuid,
                                       count = audit_.count] { datanodes.SetBlocksToCopy(uuid, count); });
  }
  return false;
}

bool Watcher::Step(Operation& operation, const ClusterView& view) {
  NoticeChanges(operation, view);
  Needs needs(operation.transaction);
  const auto review = [&](uint64_t block_id) {
    needs.Review(operation, view, block_id);
    return true;
  };
  const int slice = view.SliceOf(kSlice);
  const std::vector<uint64_t> touched = operation.cluster.repairs.TakeTouched(slice);
  std::ranges::for_each(touched, review);
  Survey& survey = of_storages_.is_done() ? of_everything_ : of_storages_;
  survey.Advance(operation.transaction, slice, review);
  const bool is_auditing = AuditLeavers(operation, view);
  return std::ssize(touched) == slice || !of_storages_.is_done() || !of_everything_.is_done() || is_auditing;
}

}  // namespace howdah::namenode
