#include "namenode/blocks/block_map.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "namenode/store/counters.h"

namespace howdah::namenode {
namespace {

using keys::Table;

void FillLocated(Operation& operation, const StoredBlock& block, uint64_t offset,
                 std::optional<BlockRight> right, proto::LocatedBlock& located) {
  const Cluster& cluster = operation.cluster;
  located.Clear();
  const proto::Block& identity = *located.mutable_block() = IdentityOf(cluster, block);
  located.set_offset(offset);
  located.set_corrupt(false);
  *located.mutable_token() = right ? cluster.block_tokens.Issue(operation.caller.user, identity, *right)
                                   : auth::MakeToken("", "", "");
  if (right == BlockRight::kWrite) {
    cluster.datanodes.DescribePipeline(SpanOf(block.record.pipeline()), located);
    return;
  }
  record::Holders holders = HoldersOf(operation, block);
  // A crash can bring back hints from before an append, and a replica that missed it may have its stamp.
  if (block.record.state() == record::Block::WRITING) {
    for (const Numbers all = holders.good(); const uint32_t storage : all) {
      if (!Contains(block.record.pipeline(), storage) &&
          !IsInPipeline(block.record,
                        cluster.datanodes.StoragesOf(cluster.datanodes.StandingOf(storage).uuid)))
        Erase(*holders.mutable_good(), storage);
    }
  }
  cluster.datanodes.DescribeReplicas(SpanOf(holders.good()), operation.caller.peer.host, located);
  located.set_corrupt(located.nodes().empty() && !holders.corrupt().empty());
}

void AppendField(proto::LocatedBlocks& blocks, int field_number, std::string_view encoded) {
  std::string& fields = *blocks.mutable_unknown_fields();
  rpc::AppendVarint(fields, rpc::BytesTag(field_number));
  rpc::AppendVarint(fields, encoded.size());
  fields += encoded;
}

}  // namespace

std::optional<StoredBlock> FindBlock(Operation& operation, uint64_t id) {
  auto record = operation.transaction.Load<record::Block>(keys::Of(Table::kBlock, id));
  if (!record) return std::nullopt;
  return StoredBlock{id, std::move(*record)};
}

StoredBlock LoadBlock(Operation& operation, uint64_t id) {
  if (auto block = FindBlock(operation, id)) return std::move(*block);
  throw Error(ErrorCode::kCorrupt,
              fmt::format("the NameNode's store lacks block {}, which a file lists", id));
}

void SaveBlock(Operation& operation, const StoredBlock& block) {
  operation.transaction.Save(keys::Of(Table::kBlock, block.id), block.record);
  if (block.record.state() == record::Block::COMPLETE) operation.cluster.repairs.Touch(block.id);
}

void ReplacePipeline(Operation& operation, StoredBlock& block, std::span<const uint32_t> pipeline) {
  const std::vector<uint32_t> storages(pipeline.begin(), pipeline.end());
  operation.cluster.repairs.Touch(block.id);
  for (const record::Holders before = HoldersOf(operation, block); const uint32_t storage : before.good()) {
    if (std::ranges::count(storages, storage) == 0)
      SetHolding(operation, block, HoldersOf(operation, block), storage, Holding::kCorrupt);
  }
  for (const uint32_t storage : storages)
    SetHolding(operation, block, HoldersOf(operation, block), storage, Holding::kGood);
  block.record.mutable_pipeline()->Assign(storages.begin(), storages.end());
}

StoredBlock NewBlock(Operation& operation, const record::Inode& file, std::span<const uint32_t> pipeline) {
  StoredBlock block{kBlockIds.Take(operation.transaction)};
  block.record.set_state(record::Block::WRITING);
  block.record.set_file_id(file.id());
  block.record.set_stamp(kStamps.Take(operation.transaction));
  block.record.set_replication(file.replication());
  for (const uint32_t storage : pipeline) {
    block.record.add_pipeline(storage);
    operation.transaction.Put(keys::Replica(storage, block.id), "");
  }
  SaveBlock(operation, block);
  return block;
}

void DropBlock(Operation& operation, uint64_t id) {
  Transaction& transaction = operation.transaction;
  const StoredBlock block = LoadBlock(operation, id);
  std::vector<uint32_t> storages(block.record.pipeline().begin(), block.record.pipeline().end());
  if (const auto holders = transaction.Load<record::Holders>(keys::Of(Table::kHolders, id))) {
    storages.insert(storages.end(), holders->good().begin(), holders->good().end());
    storages.insert(storages.end(), holders->corrupt().begin(), holders->corrupt().end());
    std::ranges::sort(storages);
    storages.erase(std::unique(storages.begin(), storages.end()), storages.end());
    transaction.Delete(keys::Of(Table::kHolders, id));
  } else if (operation.cluster.settings.membership.is_ha()) {
    // The standby has hints of its own.
    transaction.Delete(keys::Of(Table::kHolders, id));
  }
  transaction.Delete(keys::Of(Table::kBlock, id));
  if (transaction.Get(keys::Of(Table::kNeed, id))) operation.cluster.repairs.Touch(id);
  for (const uint32_t storage : storages) transaction.Delete(keys::Replica(storage, id));
  transaction.AfterCommit([&cluster = operation.cluster, id, storages = std::move(storages)] {
    cluster.early_reports.Forget(id);
    for (const uint32_t storage : storages)
      cluster.datanodes.OrderDeletion(storage, id, DataNodes::kAnyStamp);
  });
}

record::Holders HoldersOf(Operation& operation, const StoredBlock& block) {
  if (auto corrected = operation.transaction.Load<record::Holders>(keys::Of(Table::kHolders, block.id))) {
    return std::move(*corrected);
  }
  record::Holders holders;
  *holders.mutable_good() = block.record.pipeline();
  return holders;
}

bool IsInPipeline(const record::Block& block, std::span<const uint32_t> storages_of_node) {
  return std::ranges::find_first_of(storages_of_node, block.pipeline()) != storages_of_node.end();
}

Holding HoldingOf(const record::Holders& holders, uint32_t storage) {
  if (Contains(holders.good(), storage)) return Holding::kGood;
  return Contains(holders.corrupt(), storage) ? Holding::kCorrupt : Holding::kNone;
}

void SetHolding(Operation& operation, const StoredBlock& block, record::Holders holders, uint32_t storage,
                Holding holding) {
  if (HoldingOf(holders, storage) == holding) return;
  Erase(*holders.mutable_good(), storage);
  Erase(*holders.mutable_corrupt(), storage);
  if (holding == Holding::kGood) holders.add_good(storage);
  if (holding == Holding::kCorrupt) holders.add_corrupt(storage);
  const std::string holders_key = keys::Of(Table::kHolders, block.id);
  const std::string replica_key = keys::Replica(storage, block.id);
  const std::string value = holders.SerializeAsString();
  std::array changes = {Change{holders_key, value}, Change{replica_key, ""}};
  if (holding == Holding::kNone) changes[1].value.reset();
  operation.transaction.WriteHints(changes);
  if (block.record.state() == record::Block::COMPLETE) operation.cluster.repairs.Touch(block.id);
}

proto::Block IdentityOf(const Cluster& cluster, const StoredBlock& block) {
  proto::Block identity;
  identity.set_pool_id(cluster.pool_id);
  identity.set_id(block.id);
  identity.set_stamp(block.record.stamp());
  identity.set_length(block.record.length());
  return identity;
}

proto::LocatedBlock Locate(Operation& operation, const StoredBlock& block, uint64_t offset,
                           std::optional<BlockRight> right) {
  proto::LocatedBlock located;
  FillLocated(operation, block, offset, right, located);
  return located;
}

proto::LocatedBlocks LocateRange(Operation& operation, const record::Inode& file, uint64_t offset,
                                 uint64_t length, std::optional<BlockRight> right) {
  const uint64_t end = offset + std::min(std::max<uint64_t>(length, 1), UINT64_MAX - offset);
  proto::LocatedBlocks result;
  result.set_being_written(file.being_written());
  result.set_last_block_complete(file.block_ids().empty() || !file.being_written());
  // These keep their buffers: a block with three replicas has some thirty.
  thread_local proto::LocatedBlock located;
  thread_local std::string encoded;
  uint64_t start = 0;
  uint64_t last_start = 0;
  for (int i = 0; i < file.block_ids_size(); start += file.block_lengths(i++)) {
    const bool is_wanted = start < end && start + file.block_lengths(i) > offset;
    const bool is_last = i + 1 == file.block_ids_size();
    if (!is_wanted && !is_last) continue;
    const StoredBlock block = LoadBlock(operation, file.block_ids(i));
    FillLocated(operation, block, start, right, located);
    located.SerializePartialToString(&encoded);
    if (is_wanted) AppendField(result, result.kBlocksFieldNumber, encoded);
    if (is_last) {
      AppendField(result, result.kLastBlockFieldNumber, encoded);
      result.set_last_block_complete(block.record.state() != record::Block::WRITING);
      last_start = start;
    }
  }
  result.set_file_length(result.last_block_complete() ? start : last_start);
  return result;
}

}  // namespace howdah::namenode
