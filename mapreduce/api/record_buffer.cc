#include "mapreduce/api/record_buffer.h"

#include "mapreduce/api/memory_budget.h"

namespace howdah::mapreduce {

RecordBuffer::RecordBuffer(size_t capacity, size_t largest_record, uint32_t partitions)
    : memory_(capacity, MappedMemory::Pages::kHuge),
      largest_record_(largest_record),
      free_(memory_.data()),
      entries_(EntriesEnd()),
      partitions_(partitions) {}

void RecordBuffer::Close() {
  Empty();
  memory_ = {};
}

void RecordBuffer::MakeRoom(size_t most_bytes) {
  if (most_bytes + kOverhead + sizeof(SortEntry) > memory_.size()) RefuseRecord();
  Empty();
}

void RecordBuffer::Empty() {
  if (entries_ == EntriesEnd()) return;
  Drain(memory_.data(), {entries_, EntriesEnd()});
  free_ = memory_.data();
  entries_ = EntriesEnd();
}

SortEntry* RecordBuffer::EntriesEnd() const {
  return reinterpret_cast<SortEntry*>(memory_.data()) + memory_.size() / sizeof(SortEntry);
}

void RecordBuffer::RefuseRecord() const { throw BadRecord(TooLarge("the emitted record", largest_record_)); }

}  // namespace howdah::mapreduce
