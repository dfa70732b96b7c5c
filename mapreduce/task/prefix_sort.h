#pragma once

#include <hwy/contrib/sort/vqsort.h>

#include <array>

#include "mapreduce/api/job_code.h"

namespace howdah::mapreduce {

// Sorts the content of a RecordBuffer, and streams it out one partition at a time.
//
// One vectorised sort orders the entries by partition and key prefix, and touches no record. Entries that
// tie are settled just before they are streamed, so each record is fetched from memory once.
// Records with equal keys keep the order in which they were emitted.
class PrefixSort final : public RecordStream {
 public:
  // `order` is null for the order of the keys' bytes.
  PrefixSort(const char* records, std::span<SortEntry> entries, uint32_t partitions, KeyOrder* order);

  // Each partition in turn, after the one before has been read to its end.
  void StartPartition(uint32_t partition);
  std::span<const Record> Next() override;

 private:
  std::string_view KeyOf(const SortEntry& entry) const { return Record::At(records_ + entry.offset).key(); }
  size_t SharedLength(std::span<const SortEntry> entries, size_t known) const;
  void SortEntries(std::span<SortEntry> entries) const;
  void SettleUpTo(SortEntry* until);
  void SettleTie(std::span<SortEntry> tie, size_t depth, int round);
  bool RankFew(std::span<SortEntry> tie, size_t depth) const;
  void SortByComparing(std::span<SortEntry> tie) const;

  const char* records_;
  KeyOrder* order_;
  hwy::Sorter sorter_;
  int partition_bits_;
  size_t depth_ = 0;  // How many bytes of their keys tied entries are known to share.
  SortEntry* next_;
  SortEntry* settled_;
  SortEntry* partition_end_;
  SortEntry* end_;
  std::array<Record, 256> batch_{};
};

}  // namespace howdah::mapreduce
