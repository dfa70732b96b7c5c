#include "namenode/tree/remains.h"

#include "namenode/blocks/block_map.h"
#include "namenode/leases/open_file.h"
#include "namenode/store/counters.h"

namespace howdah::namenode {
namespace {

using keys::Table;

constexpr int kMaxBlocksFreedAtOnce = 16;

// These two return whether they have finished.
bool FreeBlocks(Operation& operation, record::Remains& remains, int& budget) {
  for (auto& ids = *remains.mutable_block_ids(); !ids.empty() && budget > 0; ids.RemoveLast(), --budget) {
    DropBlock(operation, *ids.rbegin());
  }
  return remains.block_ids().empty();
}

bool FreeEntries(Operation& operation, uint64_t folder_id, record::Remains& remains, int& budget) {
  ScanFolder(operation, folder_id, remains.after_key(), [&](const Entry& entry) {
    remains.set_after_key(keys::Entry(folder_id, entry.name));
    operation.transaction.Delete(remains.after_key());
    budget -= Discard(operation, entry.inode);
    return budget > 0;
  });
  return budget > 0;
}

}  // namespace

int Discard(Operation& operation, const record::Inode& inode) {
  Transaction& transaction = operation.transaction;
  transaction.Delete(
      keys::Of(inode.kind() == record::Inode::FOLDER ? Table::kFolder : Table::kFile, inode.id()));
  if (inode.being_written()) DropLease(operation, inode.id());
  if (inode.has_attributes()) transaction.Delete(keys::Of(Table::kXAttrs, inode.id()));
  if (inode.child_count() == 0 && inode.block_ids_size() <= kMaxBlocksFreedAtOnce) {
    for (const uint64_t id : inode.block_ids()) DropBlock(operation, id);
    return 1 + inode.block_ids_size();
  }
  record::Remains remains;
  *remains.mutable_block_ids() = inode.block_ids();
  transaction.Save(keys::Of(Table::kRemains, inode.id()), remains);
  transaction.AfterCommit([&cluster = operation.cluster] { cluster.has_remains = true; });
  return 1 + inode.block_ids_size() / Operation::kSliceSize;
}

// The blocks go as a file of their own.
void DiscardBlocksFrom(Operation& operation, record::Inode& file, int index) {
  record::Inode tail;
  tail.set_kind(record::Inode::FILE);
  tail.set_id(kInodeIds.Take(operation.transaction));
  tail.mutable_block_ids()->Add(file.block_ids().begin() + index, file.block_ids().end());
  Discard(operation, tail);
  file.mutable_block_ids()->Truncate(index);
  file.mutable_block_lengths()->Truncate(index);
}

bool Sweeper::Sweep(Operation& operation) {
  const bool from_start = after_key_.empty();
  bool found = false;
  int budget = Operation::kSliceSize;
  operation.transaction.Scan(
      keys::Of(Table::kRemains), after_key_, [&](std::string_view key, std::string_view value) {
        found = true;
        record::Remains remains;
        ParseRecord(value, remains);
        const bool finished = remains.block_ids().empty()
                                  ? FreeEntries(operation, keys::LastNumber(key), remains, budget)
                                  : FreeBlocks(operation, remains, budget);
        if (finished) {
          after_key_ = key;
          operation.transaction.Delete(after_key_);
        } else {
          operation.transaction.Save(std::string(key), remains);
        }
        return --budget > 0;
      });
  if (!found) after_key_.clear();
  return found || !from_start;
}

}  // namespace howdah::namenode
