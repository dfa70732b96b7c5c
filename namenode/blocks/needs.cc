#include "namenode/blocks/needs.h"

#include "namenode/store/keys.h"

namespace howdah::namenode {

using keys::Table;

Replicas ReplicasOf(Operation& operation, const ClusterView& view, const StoredBlock& block) {
  const record::Holders holders = HoldersOf(operation, block);
  return {view, SpanOf(holders.good()), SpanOf(holders.corrupt()), block.record.replication()};
}

std::string QueueOf(Need need) { return keys::Of(Table::kNeedQueue) + static_cast<char>(need); }

Needs::Needs(Transaction& transaction) {
  const std::string stored = transaction.Get(keys::Of(Table::kNeedCounts)).value_or("");
  if (stored.size() != kVerdicts * keys::kNumberBytes) return;
  for (size_t i = 0; i < kVerdicts; ++i)
    counts_[i] = keys::DecodeNumber(std::string_view(stored).substr(i * keys::kNumberBytes));
}

Needs::Verdict Needs::Judge(Operation& operation, const ClusterView& view, uint64_t block_id) {
  const auto block = FindBlock(operation, block_id);
  if (!block || block->record.state() != record::Block::COMPLETE) return 0;
  const Replicas replicas = ReplicasOf(operation, view, *block);
  const Need need = replicas.need();
  return static_cast<Verdict>(need) | (replicas.corrupt.empty() ? 0 : kHasCorrupt) |
         (need == Need::kMissing && replicas.replication == 1 ? kMissingUnreplicated : 0);
}

void Needs::Review(Operation& operation, const ClusterView& view, uint64_t block_id) {
  const std::string key = keys::Of(Table::kNeed, block_id);
  const auto stored = operation.transaction.Get(key);
  const Verdict before = stored ? stored->at(0) % kVerdicts : 0;
  const Verdict after = Judge(operation, view, block_id);
  if (before == after) return;

  auto counts = counts_;
  if (before != 0) --counts[before];
  if (after != 0) ++counts[after];
  std::string encoded;
  for (const uint64_t count : counts) encoded += keys::EncodeNumber(count);

  const auto place = [&](Verdict verdict) {
    return QueueOf(static_cast<Need>(verdict & kNeedBits)) + keys::EncodeNumber(block_id);
  };
  const std::string old_place = place(before);
  const std::string new_place = place(after);
  const std::string counts_key = keys::Of(Table::kNeedCounts);
  const std::string verdict(1, static_cast<char>(after));
  std::vector<Change> changes = {{counts_key, encoded}};
  if (before != 0) changes.push_back({old_place, std::nullopt});
  if (after != 0) {
    changes.push_back({new_place, ""});
    changes.push_back({key, verdict});
  } else {
    changes.push_back({key, std::nullopt});
  }
  operation.transaction.WriteHints(changes);
  counts_ = counts;
}

uint64_t Needs::Sum(Verdict mask, Verdict value) const {
  uint64_t sum = 0;
  for (size_t verdict = 0; verdict < kVerdicts; ++verdict)
    sum += (verdict & mask) == value ? counts_[verdict] : 0;
  return sum;
}

uint64_t Needs::Count(Need need) const { return Sum(kNeedBits, static_cast<Verdict>(need)); }

uint64_t Needs::CountWithCorruptReplicas() const { return Sum(kHasCorrupt, kHasCorrupt); }

uint64_t Needs::CountMissingUnreplicated() const { return Sum(kMissingUnreplicated, kMissingUnreplicated); }

}  // namespace howdah::namenode
