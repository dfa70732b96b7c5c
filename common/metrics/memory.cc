#include "common/metrics/memory.h"

#include <mutex>
#include <set>

#include "common/metrics/report.h"

// jemalloc's. Tests and sanitized builds have another allocator.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::weak]] int mallctl(const char* name, void* value, size_t* size, void* new_value,
                                     size_t new_size);

namespace howdah::metrics {
namespace {

struct Stores {
  std::mutex mutex;
  std::set<const StoreMemory*> open;
};

Stores& AllStores() {
  static Stores stores;
  return stores;
}

}  // namespace

StoreMemory::StoreMemory(std::function<uint64_t()> bytes) : bytes_(std::move(bytes)) {
  const std::lock_guard lock(AllStores().mutex);
  AllStores().open.insert(this);
}

StoreMemory::~StoreMemory() {
  const std::lock_guard lock(AllStores().mutex);
  AllStores().open.erase(this);
}

uint64_t StoreMemory::Total() {
  const std::lock_guard lock(AllStores().mutex);
  uint64_t total = 0;
  for (const StoreMemory* store : AllStores().open) total += store->bytes_();
  return total;
}

void ExamineMemory(Report& report) {
  report.Gauge("process_store_memory_bytes", "The part of the heap in RocksDB's write buffers and caches.",
               StoreMemory::Total());
  if (mallctl == nullptr) return;
  uint64_t epoch = 1;  // Setting it brings the statistics up to date.
  mallctl("epoch", nullptr, nullptr, &epoch, sizeof epoch);
  size_t allocated = 0;
  size_t size = sizeof allocated;
  if (mallctl("stats.allocated", &allocated, &size, nullptr, 0) == 0)
    report.Gauge("process_heap_bytes", "Memory that is allocated and not yet freed.", allocated);
}

}  // namespace howdah::metrics
