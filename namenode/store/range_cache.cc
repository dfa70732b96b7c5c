#include "namenode/store/range_cache.h"

#include <rocksdb/cache.h>

#include <array>
#include <cstring>

#include "common/error.h"
#include "namenode/store/keys.h"

namespace howdah::namenode {
namespace {

constexpr size_t kMostKeys = 1024;
constexpr size_t kMostBytes = 512 << 10;
// What RocksDB spends on a lookup, and on starting a scan, in keys of a scan.
constexpr int64_t kLookupCost = 16;
constexpr int64_t kSeekCost = 64;

struct Slot {
  CachedRange range;
  bool is_unfit = false;  // The range is then left empty.
};

// RocksDB's own keys have 16 bytes, so none equals one of these.
class CacheKey {
 public:
  CacheKey(uint64_t generation, std::string_view prefix) {
    std::memcpy(bytes_.data(), &generation, sizeof generation);
    prefix.copy(&bytes_[sizeof generation], keys::kLongestRangePrefix);
  }
  rocksdb::Slice slice() const { return {bytes_.data(), bytes_.size()}; }

 private:
  std::array<char, sizeof(uint64_t) + keys::kLongestRangePrefix> bytes_{};
};

bool IsTooLarge(const CachedRange& range) { return range.size() > kMostKeys || range.bytes() > kMostBytes; }

}  // namespace

void RangeCache::Release::operator()(const CachedRange*) const {
  cache->Release(static_cast<rocksdb::Cache::Handle*>(handle));
}

RangeCache::RangeCache(const Database& database) : database_(database), cache_(database.cache()) {}

RangeCache::Found RangeCache::Find(std::string_view prefix) const {
  rocksdb::Cache::Handle* handle = cache_.Lookup(CacheKey(generation_, prefix).slice());
  if (handle == nullptr) return {};
  auto* slot = static_cast<Slot*>(cache_.Value(handle));
  Found found{{&slot->range, {&cache_, handle}}, slot->is_unfit};
  if (found.is_unfit) found.range.reset();
  return found;
}

size_t RangeCache::Load(std::string_view prefix) {
  thread_local CachedRange range;  // Keeps its buffers, and its copy is no larger than it needs to be.
  range.Clear();
  size_t bytes = 0;
  bool is_whole = true;
  try {
    database_.Scan(prefix, "", [&](std::string_view key, std::string_view value) {
      range.Append(key.substr(prefix.size()), value);
      bytes += key.size() + value.size();
      return is_whole = range.size() <= kMostKeys && bytes <= kMostBytes / 2;
    });
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kCorrupt) throw;
    is_whole = false;  // The key that the caller wants may be sound.
  }
  Insert(prefix, is_whole ? range : CachedRange(), /*is_unfit=*/!is_whole);
  return range.size();
}

void RangeCache::LoadIfDue(std::string_view prefix) {
  const size_t hash = std::hash<std::string_view>()(prefix);
  const bool is_repeat = missed_[hash % missed_.size()].exchange(hash) == hash;
  if (debt_ > 0) {
    debt_ -= kLookupCost;
  } else if (is_repeat) {
    debt_ += kSeekCost + static_cast<int64_t>(Load(prefix));
  }
}

bool RangeCache::Refresh(std::string_view key, std::optional<std::string_view> value) {
  if (!value && key.starts_with(static_cast<char>(keys::Table::kFolder)))
    cache_.Erase(CacheKey(generation_, keys::Entry(keys::LastNumber(key), "")).slice());
  const std::string_view prefix = keys::RangeOf(key);
  if (prefix.empty()) return false;
  const auto range = Find(prefix).range;
  if (!range) return false;
  const size_t charged = range->bytes();
  range->Set(key.substr(prefix.size()), value);
  if (IsTooLarge(*range)) {
    Insert(prefix, {}, /*is_unfit=*/true);
    return false;
  }
  if (range->bytes() != charged) Insert(prefix, std::move(*range), /*is_unfit=*/false);
  return true;
}

// Nothing finds the old ranges again, so they are the first to be evicted.
void RangeCache::Clear() { ++generation_; }

void RangeCache::Insert(std::string_view prefix, CachedRange range, bool is_unfit) {
  const size_t bytes = range.bytes();
  const auto destroy = [](const rocksdb::Slice&, void* slot) { delete static_cast<Slot*>(slot); };
  const CacheKey key(generation_, prefix);
  // A cache with no room destroys the new slot, and would keep the old one.
  cache_.Erase(key.slice());
  cache_.Insert(key.slice(), new Slot{std::move(range), is_unfit}, bytes, destroy).PermitUncheckedError();
}

}  // namespace howdah::namenode
