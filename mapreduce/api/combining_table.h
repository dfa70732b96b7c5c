#pragma once

#include <array>
#include <span>
#include <utility>

#include "mapreduce/api/bytes.h"
#include "mapreduce/api/mapped_memory.h"

namespace howdah::mapreduce {

// A hash table of bounded size that combines the values of equal keys before they are sorted.
// Its owner supplies `Combine(Value& total, const Value& next)`, and `Evicted(key, value)`, which gets the
// content whenever the table is full. Value is trivially copyable and owns no other memory.
template <typename Value, typename Owner>
class CombiningTable {
 public:
  static constexpr size_t kLongestKey = 4096;

  CombiningTable(Owner& owner, size_t memory)
      : owner_(owner), memory_(memory), long_keys_(memory, MappedMemory::Pages::kHuge) {
    Allocate(kFirstCapacity);
  }

  // False once keys have proved to repeat too rarely to pay for the table.
  bool is_useful() const { return useful_; }

  // `key` is encoded, and at most kLongestKey bytes.
  void Add(std::string_view key, const Value& value) {
    if (key.size() > kLongestInlineKey) [[unlikely]] {
      AddLong(key, value);
      return;
    }
    // A look-up in a large table waits for memory, so keys queue up while their slots are fetched.
    const auto words = std::bit_cast<Words2>(LoadFirst16(key));
    const uint64_t tail = words[1] | (key.size() + 1) << kTagShift;
    const uint64_t hash = HashWords(words[0], tail);
    __builtin_prefetch(&slots_[hash & mask_]);
    __builtin_prefetch(&slots_[hash & mask_].value);
    queue_[queued_] = {{words[0], tail, value}, hash};
    if (++queued_ == kQueueLength) AddQueued();
  }

  // Evicts everything.
  void Flush() {
    AddQueued();
    Evict();
  }

 private:
  // A short key is the 15 bytes of head and tail, with its length plus one as the tag. A long key has its
  // hash as the head, and its place in `long_keys_` in the tail. An empty slot is all zeros.
  struct Slot {
    uint64_t head;
    uint64_t tail;
    Value value;
  };
  struct Queued {
    Slot slot;
    uint64_t hash;
  };

  static constexpr size_t kLongestInlineKey = 15;
  static constexpr int kTagShift = 56;
  static constexpr int kSizeShift = 40;
  static constexpr uint64_t kLongTag = 0xFF;
  static constexpr size_t kFirstCapacity = 4096;
  static constexpr size_t kQueueLength = 128;

  static bool IsLong(const Slot& slot) { return slot.tail >> kTagShift == kLongTag; }

  std::string_view KeyOf(const Slot& slot) const {
    if (!IsLong(slot)) return {reinterpret_cast<const char*>(&slot), (slot.tail >> kTagShift) - 1};
    return {long_keys_.data() + slot.tail % (uint64_t{1} << kSizeShift),
            static_cast<uint16_t>(slot.tail >> kSizeShift)};
  }

  // The slot that `matches`, or else the empty one where that key belongs.
  template <typename Matches>
  Slot& Find(uint64_t hash, Matches matches) {
    for (size_t index = hash & mask_;; index = (index + 1) & mask_) {
      if (matches(slots_[index]) || slots_[index].tail == 0) return slots_[index];
    }
  }

  void AddQueued() {
    const size_t count = std::exchange(queued_, 0);
    for (size_t index = 0; index < count; ++index) {
      const Slot& wanted = queue_[index].slot;
      Slot& slot = Find(queue_[index].hash, [&](const Slot& other) {
        return ((other.head ^ wanted.head) | (other.tail ^ wanted.tail)) == 0;
      });
      if (slot.tail != 0) [[likely]] {
        owner_.Combine(slot.value, wanted.value);
      } else {
        slot = wanted;
        ++size_;
      }
    }
    added_ += count;
    MakeRoom();
  }

  void AddLong(std::string_view key, const Value& value) {
    const uint64_t hash = HashBytes(key);
    Slot& slot = Find(
        hash, [&](const Slot& other) { return other.head == hash && IsLong(other) && KeyOf(other) == key; });
    ++added_;
    if (slot.tail != 0) {
      owner_.Combine(slot.value, value);
      return;
    }
    slot = {hash, kLongTag << kTagShift | key.size() << kSizeShift | long_keys_used_, value};
    CopyToPadded(long_keys_.data() + long_keys_used_, key);
    long_keys_used_ += key.size();
    long_keys_touched_ = std::max(long_keys_touched_, long_keys_used_);
    ++size_;
    MakeRoom();
  }

  // Leaves room for a queue of short keys and for a long one.
  void MakeRoom() {
    const size_t capacity = mask_ + 1;
    const size_t bytes = capacity * sizeof(Slot);
    // A sparse table has few collisions, each of which costs a mispredicted branch.
    if (size_ > capacity / 4 && 3 * bytes + long_keys_touched_ + kLongestKey <= memory_) {
      Grow();
    } else if (size_ > capacity * 3 / 4 || bytes + long_keys_used_ + kLongestKey > memory_) {
      useful_ = added_ >= size_ * 3 / 2;
      Evict();
    }
  }

  void Allocate(size_t capacity) {
    slot_memory_ = MappedMemory(capacity * sizeof(Slot), MappedMemory::Pages::kHuge);
    slots_ = reinterpret_cast<Slot*>(slot_memory_.data());
    mask_ = capacity - 1;
  }

  void Grow() {
    const MappedMemory old_memory = std::move(slot_memory_);
    const std::span<const Slot> old_slots(slots_, mask_ + 1);
    Allocate(2 * old_slots.size());
    for (const Slot& slot : old_slots) {
      if (slot.tail == 0) continue;
      Find(IsLong(slot) ? slot.head : HashWords(slot.head, slot.tail), [](const Slot&) { return false; }) =
          slot;
    }
  }

  void Evict() {
    for (Slot& slot : std::span(slots_, mask_ + 1)) {
      if (slot.tail != 0) owner_.Evicted(KeyOf(slot), slot.value);
      slot.head = slot.tail = 0;
    }
    size_ = added_ = long_keys_used_ = 0;
  }

  Owner& owner_;
  size_t memory_;
  MappedMemory slot_memory_;
  Slot* slots_ = nullptr;
  size_t mask_ = 0;
  size_t size_ = 0;
  size_t added_ = 0;
  bool useful_ = true;
  MappedMemory long_keys_;
  size_t long_keys_used_ = 0;
  size_t long_keys_touched_ = 0;
  size_t queued_ = 0;
  std::array<Queued, kQueueLength> queue_;
};

}  // namespace howdah::mapreduce
