#pragma once

#include <rocksdb/db.h>

#include <memory>

#include "common/metrics/memory.h"

namespace howdah {

// For a database whose column families share one cache. It must outlive the result.
inline std::unique_ptr<metrics::StoreMemory> CountMemoryOf(rocksdb::DB& database) {
  return std::make_unique<metrics::StoreMemory>([&database] {
    uint64_t buffers = 0;
    uint64_t cache = 0;
    database.GetAggregatedIntProperty(rocksdb::DB::Properties::kSizeAllMemTables, &buffers);
    database.GetIntProperty(rocksdb::DB::Properties::kBlockCacheUsage, &cache);
    return buffers + cache;
  });
}

}  // namespace howdah
