#include "mapreduce/task/prefix_sort.h"

#include <algorithm>

namespace howdah::mapreduce {
namespace {

constexpr size_t kPrefixBytes = 12;
// Below this, the fixed cost of a vectorised sort is more than an insertion sort takes.
constexpr size_t kFew = 16;
constexpr int kMostRounds = 16;

bool Tied(const SortEntry& left, const SortEntry& right) {
  return ((left.prefix_high ^ right.prefix_high) | (left.prefix_low ^ right.prefix_low)) == 0;
}

void SetPrefix(SortEntry& entry, Uint128 leading) {
  entry.prefix_high = static_cast<uint64_t>(leading >> 64);
  entry.prefix_low = static_cast<uint32_t>(leading >> 32);
}

std::string_view From(std::string_view key, size_t depth) {
  const size_t skipped = std::min(depth, key.size());
  return {key.data() + skipped, key.size() - skipped};
}

SortEntry* EndOfTie(SortEntry* first, SortEntry* end) {
  return std::find_if(first + 1, end, [&](const SortEntry& entry) { return !Tied(entry, *first); });
}

}  // namespace

PrefixSort::PrefixSort(const char* records, std::span<SortEntry> entries, uint32_t partitions,
                       KeyOrder* order)
    : records_(records), order_(order), next_(entries.data()), settled_(next_), partition_end_(next_) {
  // Bytes that all keys share would only waste the prefix.
  const size_t shared = order == nullptr ? SharedLength(entries, 0) : 0;
  const int partition_bits = std::bit_width(partitions - 1);
  depth_ = shared + (8 * kPrefixBytes - partition_bits) / 8;
  // The entries lie in the reverse of the records' order.
  for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
    const Uint128 key = order == nullptr ? Leading16(From(KeyOf(*entry), shared)) : 0;
    const uint64_t partition = uint64_t{entry->prefix_low} << 32 << (32 - partition_bits);
    SetPrefix(*entry, Uint128{partition} << 64 | key >> (partition_bits & 63));
  }
  SortEntries(entries);
}

void PrefixSort::StartPartition(size_t size) { partition_end_ += size; }

std::span<const Record> PrefixSort::Next() {
  const size_t count = std::min<size_t>(batch_.size(), partition_end_ - next_);
  // Fetching a whole batch at once lets the waits for memory overlap.
  for (const SortEntry& entry : std::span(next_, count)) __builtin_prefetch(records_ + entry.offset);
  SettleUpTo(next_ + count);
  for (size_t index = 0; index < count; ++index) {
    const Record record = Record::At(records_ + next_[index].offset);
    __builtin_prefetch(record.data + record.size() / 2);
    __builtin_prefetch(record.end());
    batch_[index] = record;
  }
  next_ += count;
  return {batch_.data(), count};
}

// How many leading bytes all these keys share, a key's end counting as a difference.
size_t PrefixSort::SharedLength(std::span<const SortEntry> entries, size_t known) const {
  std::string_view shared = From(KeyOf(entries.front()), known);
  for (size_t index = 1; index < entries.size() && !shared.empty(); ++index) {
    const std::string_view key = From(KeyOf(entries[index]), known);
    if (SameBytes(shared, key.substr(0, shared.size()))) continue;
    shared = {shared.begin(), std::ranges::mismatch(shared, key).in1};
  }
  return known + shared.size();
}

void PrefixSort::SortEntries(std::span<SortEntry> entries) const {
  static_assert(sizeof(SortEntry) == sizeof(hwy::uint128_t));
  sorter_(reinterpret_cast<hwy::uint128_t*>(entries.data()), entries.size(), hwy::SortAscending());
}

void PrefixSort::SettleUpTo(SortEntry* until) {
  while (settled_ < until) {
    SortEntry* const first = settled_;
    settled_ = EndOfTie(first, partition_end_);
    if (settled_ - first > 1) SettleTie({first, settled_}, depth_, 0);
  }
}

// The keys agree in their first `depth` bytes, when padded with zeros.
void PrefixSort::SettleTie(std::span<SortEntry> tie, size_t depth, int round) {
  if (order_ != nullptr || round == kMostRounds) {
    std::ranges::sort(tie, [&](const SortEntry& left, const SortEntry& right) {
      const std::string_view left_key = KeyOf(left);
      const std::string_view right_key = KeyOf(right);
      if (SameBytes(left_key, right_key)) return left.offset < right.offset;
      return order_ != nullptr ? order_->Less(left_key, right_key) : left_key < right_key;
    });
    return;
  }
  if (tie.size() <= kFew) {
    SortFew(tie, depth);
    return;
  }

  // The new prefix is the next bytes of the key, then where it ends: before them, among them, or later.
  depth = SharedLength(tie, depth);
  constexpr size_t kNextBytes = kPrefixBytes - 1;
  constexpr uint8_t kEndsLater = kPrefixBytes + kNextBytes + 1;
  constexpr size_t kFetchAhead = 16;
  bool all_tied = true;
  for (size_t index = 0; index < tie.size(); ++index) {
    __builtin_prefetch(records_ + tie[std::min(index + kFetchAhead, tie.size() - 1)].offset);
    const std::string_view key = KeyOf(tie[index]);
    const size_t end_code = std::min<size_t>(key.size() + kPrefixBytes - depth, kEndsLater);
    SetPrefix(tie[index], (Leading16(From(key, depth)) >> 40 << 8 | end_code) << 32);
    all_tied &= Tied(tie[index], tie[0]);
  }
  if (!all_tied) SortEntries(tie);
  for (SortEntry *first = tie.data(), *end = nullptr; first != std::to_address(tie.end()); first = end) {
    end = EndOfTie(first, std::to_address(tie.end()));
    if (end - first > 1 && static_cast<uint8_t>(first->prefix_low) == kEndsLater) {
      SettleTie({first, end}, depth + kNextBytes, round + 1);
    }
  }
}

void PrefixSort::SortFew(std::span<SortEntry> tie, size_t depth) const {
  std::array<Uint128, kFew> prefixes;
  for (size_t count = 0; count < tie.size(); ++count) {
    const uint32_t offset = tie[count].offset;
    const std::string_view key = KeyOf(tie[count]);
    const Uint128 prefix = SortPrefix(From(key, depth));
    size_t place = count;
    for (; place > 0; --place) {
      const Uint128 before = prefixes[place - 1];
      if (prefix == before ? key >= KeyOf(tie[place - 1]) : prefix > before) break;
      prefixes[place] = before;
      tie[place].offset = tie[place - 1].offset;
    }
    prefixes[place] = prefix;
    tie[place].offset = offset;
  }
}

}  // namespace howdah::mapreduce
