#include "mapreduce/task/merger.h"

#include <algorithm>
#include <utility>

namespace howdah::mapreduce {
namespace {

// No key has this prefix, whose last byte would be a length.
constexpr uint64_t kExhausted = ~uint64_t{0};
constexpr size_t kBookkeeping = 256;
// More than this for each run only pushes the others out of the cache.
constexpr size_t kMostReadAhead = 256 << 10;

}  // namespace

size_t Merger::MemoryFor(const Run& run) { return run.extent.largest_block + kBookkeeping; }

Merger::Merger(std::vector<Run> runs, size_t memory, KeyOrder* order) : order_(order) {
  if (runs.empty()) runs.emplace_back();
  for (const Run& run : runs) memory -= std::min(memory, MemoryFor(run));
  const size_t read_ahead = std::min(kMostReadAhead, memory / runs.size());
  const auto buffer_size = [&](const Run& run) {
    return std::min(run.extent.size, run.extent.largest_block + read_ahead);
  };
  size_t total = 0;
  for (const Run& run : runs) total += buffer_size(run);
  buffers_ = MappedMemory(total, MappedMemory::Pages::kHuge);

  char* buffer = buffers_.data();
  for (Run& run : runs) {
    const size_t size = buffer_size(run);
    readers_.emplace_back(std::move(run), std::span(buffer, size));
    buffer += size;
  }
  cursors_.resize(readers_.size());
  losers_.resize(readers_.size());
  winner_ = Build(1);
}

inline void Merger::ReadAhead(Cursor& cursor, const char* header) const {
  const Record record = Record::At(header);
  cursor.upcoming = record;
  cursor.upcoming_prefix = order_ == nullptr ? SortPrefix(record.key()) : kPartialPrefix;
  // The processor's own prefetcher cannot follow this many streams.
  __builtin_prefetch(header + 256);
  __builtin_prefetch(header + 320);
}

[[gnu::always_inline]] inline Merger::Contender Merger::Step(uint64_t run, Cursor& cursor) const {
  const Uint128 prefix = cursor.upcoming_prefix;
  const Record record = cursor.upcoming;
  cursor.record = record;
  if (record.end() != cursor.block_end) ReadAhead(cursor, record.end());
  return {static_cast<uint64_t>(prefix >> 64), static_cast<uint64_t>(prefix), run};
}

Merger::Contender Merger::StartBlock(uint64_t run) {
  const std::string_view block = readers_[run].NextBlock();
  if (block.empty()) return {kExhausted, kExhausted, run};
  Cursor& cursor = cursors_[run];
  cursor.block_end = block.data() + block.size();
  ReadAhead(cursor, &block.front());
  return Step(run, cursor);
}

inline bool Merger::Beats(const Contender& left, const Contender& right) const {
  const uint64_t undecided = (left.prefix_high ^ right.prefix_high) | (left.prefix_low ^ right.prefix_low) |
                             (static_cast<uint8_t>(left.prefix_low) ^ kPartialPrefix);
  if (undecided == 0) [[unlikely]] {
    const std::string_view left_key = cursors_[left.run].record.key();
    const std::string_view right_key = cursors_[right.run].record.key();
    return order_ != nullptr ? order_->Less(left_key, right_key) : left_key < right_key;
  }
  return (Uint128{left.prefix_high} << 64 | left.prefix_low) <
         (Uint128{right.prefix_high} << 64 | right.prefix_low);
}

Merger::Contender Merger::Build(size_t node) {
  if (node >= losers_.size()) return StartBlock(node - losers_.size());
  Contender winner = Build(2 * node);
  losers_[node] = Build(2 * node + 1);
  if (Beats(losers_[node], winner)) std::swap(losers_[node], winner);
  return winner;
}

[[gnu::always_inline]] inline Merger::Contender Merger::Replay(Contender climber) {
  Contender* const losers = losers_.data();
  for (size_t node = (losers_.size() + climber.run) / 2; node > 0; node /= 2) {
    Contender& other = losers[node];
    // A masked swap, as a branch here would be a coin toss.
    const uint64_t mask = 0 - static_cast<uint64_t>(Beats(other, climber));
    const auto swap_if_beaten = [mask](uint64_t& left, uint64_t& right) {
      const uint64_t difference = (left ^ right) & mask;
      left ^= difference;
      right ^= difference;
    };
    swap_if_beaten(climber.prefix_high, other.prefix_high);
    swap_if_beaten(climber.prefix_low, other.prefix_low);
    swap_if_beaten(climber.run, other.run);
  }
  return climber;
}

std::span<const Record> Merger::Next() {
  Contender winner = std::exchange(winner_needs_block_, false) ? Replay(StartBlock(winner_.run)) : winner_;
  size_t count = 0;
  while (count < batch_.size() && winner.prefix_low != kExhausted) {
    Cursor& cursor = cursors_[winner.run];
    batch_[count++] = cursor.record;
    // Reading on would overwrite records of this batch.
    winner_needs_block_ = cursor.record.end() == cursor.block_end;
    if (winner_needs_block_) break;
    winner = Replay(Step(winner.run, cursor));
  }
  winner_ = winner;
  return {batch_.data(), count};
}

uint64_t MergeUntilFit(std::vector<Run>& runs, size_t memory, RecordRules rules, const std::string& path) {
  size_t needed = 0;
  for (const Run& run : runs) needed += Merger::MemoryFor(run);
  if (needed <= memory) return 0;

  const auto longer = [](const Run& left, const Run& right) { return left.extent.size > right.extent.size; };
  std::ranges::make_heap(runs, longer);
  RunWriter writer(path);
  const auto file = RunFile::Local(path);
  uint64_t records = 0;
  while (needed > memory && runs.size() > 1) {
    // No more of them than it takes: what they need now, less what the result will, is what is gained.
    std::vector<Run> chosen;
    size_t chosen_need = 0;
    size_t result_need = 64 << 10;
    while (!runs.empty() && (chosen.size() < 2 || (chosen_need + Merger::MemoryFor(runs.front()) <= memory &&
                                                   needed - chosen_need + result_need > memory))) {
      std::ranges::pop_heap(runs, longer);
      chosen_need += Merger::MemoryFor(runs.back());
      result_need = std::max(result_need, Merger::MemoryFor(runs.back()));
      chosen.push_back(std::move(runs.back()));
      runs.pop_back();
    }
    Merger merger(std::move(chosen), memory, rules.order);
    runs.push_back({file, writer.Write(merger, rules.combiner)});
    writer.Flush();
    records += runs.back().extent.records;
    needed = needed - chosen_need + Merger::MemoryFor(runs.back());
    std::ranges::push_heap(runs, longer);
  }
  return records;
}

}  // namespace howdah::mapreduce
