#pragma once

#include "mapreduce/api/mapped_memory.h"
#include "mapreduce/api/record.h"

namespace howdah::mapreduce {

// What the sort moves in place of a record. It compares as one 128-bit number.
struct alignas(16) SortEntry {
  uint32_t offset;      // Of the record in its buffer.
  uint32_t prefix_low;  // Until the sort fills the prefix in: the partition.
  uint64_t prefix_high;
};

// The bounded buffer that a map emits into. Records fill it from the front and their entries from the
// back, so it is full only when it is full, whatever the size of the records.
class RecordBuffer {
 public:
  RecordBuffer(size_t capacity, size_t largest_record, uint32_t partitions);
  virtual ~RecordBuffer() = default;

  // Padded room for a header and at most `most_bytes` of key and value.
  char* Reserve(size_t most_bytes) {
    if (most_bytes + kOverhead > static_cast<size_t>(reinterpret_cast<char*>(entries_) - free_))
        [[unlikely]] {
      MakeRoom(most_bytes);
    }
    return free_;
  }

  // Adds the record that was written to the reserved room.
  void Commit(const Record& record, uint32_t partition) {
    if (record.size() > largest_record_) [[unlikely]] {
      RefuseRecord();
    }
    *--entries_ = {static_cast<uint32_t>(free_ - memory_.data()), partition, 0};
    free_ += record.end() - free_;
  }

  // Drains the rest, and gives the memory back.
  void Close();

  uint32_t partitions() const { return partitions_; }

 protected:
  // Takes the content, after which the buffer is empty again.
  virtual void Drain(const char* records, std::span<SortEntry> entries) = 0;

 private:
  static constexpr size_t kOverhead = Record::kMostHeaderBytes + kPadding + sizeof(SortEntry);

  void MakeRoom(size_t most_bytes);
  void Empty();
  SortEntry* EntriesEnd() const;
  [[noreturn]] void RefuseRecord() const;

  MappedMemory memory_;
  size_t largest_record_;
  char* free_;
  SortEntry* entries_;
  uint32_t partitions_;
};

}  // namespace howdah::mapreduce
