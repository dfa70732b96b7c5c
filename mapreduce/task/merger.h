#pragma once

#include <array>

#include "mapreduce/task/run.h"

namespace howdah::mapreduce {

// Merges runs into one stream, reading each through a small buffer. It is a tree of losers that holds key
// prefixes, so most comparisons touch no record and take no branch.
class Merger final : public RecordStream {
 public:
  // The least memory that reading `run` takes.
  static size_t MemoryFor(const Run& run);

  // `memory` covers at least MemoryFor each run. `order` is null for the order of the keys' bytes.
  Merger(std::vector<Run> runs, size_t memory, KeyOrder* order);

  std::span<const Record> Next() override;

 private:
  struct Contender {
    uint64_t prefix_high;
    uint64_t prefix_low;
    uint64_t run;
  };
  // The record after the one in the tree is read ahead of need, which takes that wait out of each step.
  struct Cursor {
    Record record;
    Record upcoming;
    Uint128 upcoming_prefix;
    const char* block_end;
  };

  void ReadAhead(Cursor& cursor, const char* header) const;
  Contender Step(uint64_t run, Cursor& cursor) const;
  Contender StartBlock(uint64_t run);
  bool Beats(const Contender& left, const Contender& right) const;
  Contender Build(size_t node);
  Contender Replay(Contender climber);

  KeyOrder* order_;
  MappedMemory buffers_;
  std::vector<RunReader> readers_;
  std::vector<Cursor> cursors_;
  std::vector<Contender> losers_;  // Node N's children are 2N and 2N+1; run R is the leaf at size + R.
  Contender winner_{};
  bool winner_needs_block_ = false;
  std::array<Record, 256> batch_{};
};

// Merges the shortest of `runs` into longer ones, in the new file `path`, until a Merger can read them all
// within `memory`. Returns the records that it wrote.
uint64_t MergeUntilFit(std::vector<Run>& runs, size_t memory, RecordRules rules, const std::string& path);

}  // namespace howdah::mapreduce
