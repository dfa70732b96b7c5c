// Blocks in the store, and where their replicas are.
//
// A block is taken to be where its pipeline put it until a report says otherwise. So the usual report writes
// nothing, and after a restart reads work before any report has come.
#pragma once

#include <algorithm>
#include <optional>

#include "namenode/operation.h"
#include "namenode/store/records.pb.h"

namespace howdah::namenode {

using Numbers = google::protobuf::RepeatedField<uint32_t>;

inline std::span<const uint32_t> SpanOf(const Numbers& numbers) {
  return {numbers.data(), static_cast<size_t>(numbers.size())};
}

inline bool Contains(const Numbers& numbers, uint32_t number) {
  return std::find(numbers.begin(), numbers.end(), number) != numbers.end();
}

inline void Erase(Numbers& numbers, uint32_t number) {
  numbers.erase(std::remove(numbers.begin(), numbers.end(), number), numbers.end());
}

struct StoredBlock {
  uint64_t id = 0;
  record::Block record;
};

enum class Holding { kNone, kGood, kCorrupt };

std::optional<StoredBlock> FindBlock(Operation& operation, uint64_t id);
// For a block that a file lists.
StoredBlock LoadBlock(Operation& operation, uint64_t id);
// A COMPLETE block is then looked at again, and gains or loses replicas until it has its `replication`.
// Blocks in other states are never copied or trimmed.
void SaveBlock(Operation& operation, const StoredBlock& block);
// For a new stamp: from now on only `pipeline` holds the block. The other holders' replicas count as corrupt,
// and are deleted once the block is complete and has enough good ones. The caller saves the block.
void ReplacePipeline(Operation& operation, StoredBlock& block, std::span<const uint32_t> pipeline);

StoredBlock NewBlock(Operation& operation, const record::Inode& file, std::span<const uint32_t> pipeline);
// Removes the block and, once that is committed, orders its replicas deleted.
void DropBlock(Operation& operation, uint64_t id);

record::Holders HoldersOf(Operation& operation, const StoredBlock& block);
// A DataNode may use another of its volumes than the pipeline names, so any of them counts.
bool IsInPipeline(const record::Block& block, std::span<const uint32_t> storages_of_node);
Holding HoldingOf(const record::Holders& holders, uint32_t storage);
// Corrects the hints, without an edit. `holders` is what HoldersOf gave.
void SetHolding(Operation& operation, const StoredBlock& block, record::Holders holders, uint32_t storage,
                Holding holding);

proto::Block IdentityOf(const Cluster& cluster, const StoredBlock& block);
// With `right`, the result carries a token for the caller. To write, it lists the pipeline in order.
proto::LocatedBlock Locate(Operation& operation, const StoredBlock& block, uint64_t offset,
                           std::optional<BlockRight> right);
// The blocks of `file` that overlap the range. They arrive encoded: the result can be sent, but not read.
proto::LocatedBlocks LocateRange(Operation& operation, const record::Inode& file, uint64_t offset,
                                 uint64_t length, std::optional<BlockRight> right);

}  // namespace howdah::namenode
