// Whole ranges of the database (see keys::RangeOf), such as the entries of a folder. One in memory answers a
// lookup, also of a key that is not there, and a scan, several times as fast as RocksDB's own cache does.
// The ranges are kept in that cache, so the two share one budget and whatever is used more stays.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <optional>
#include <string_view>

#include "namenode/store/cached_range.h"
#include "namenode/store/database.h"

namespace howdah::namenode {

// Threads may share the const methods and Load. The others need it to themselves.
class RangeCache {
  struct Release {
    void operator()(const CachedRange*) const;
    rocksdb::Cache* cache;
    void* handle;
  };

 public:
  struct Found {
    std::unique_ptr<CachedRange, Release> range;  // It is not evicted while this holds it.
    bool is_unfit = false;                        // Too large or damaged, so another load would be of no use.
  };

  explicit RangeCache(const Database& database);

  Found Find(std::string_view prefix) const;
  // Returns how many keys it has read.
  size_t Load(std::string_view prefix);
  // For a range that a lookup has just missed. It loads only one that was missed a short while ago too, and
  // so seldom that, if no range is ever used again, lookups cost twice as much at worst.
  void LoadIfDue(std::string_view prefix);

  // Keeps it true to a change of the database. Returns whether it holds the key's range.
  bool Refresh(std::string_view key, std::optional<std::string_view> value);
  void Clear();

 private:
  void Insert(std::string_view prefix, CachedRange range, bool is_unfit);

  const Database& database_;
  rocksdb::Cache& cache_;
  uint64_t generation_ = 0;        // Part of each key in cache_.
  std::atomic<int64_t> debt_ = 0;  // In keys that loads have read and lookups are still to pay for.
  std::array<std::atomic<size_t>, 1024> missed_{};  // The hashes of recent prefixes.
};

}  // namespace howdah::namenode
