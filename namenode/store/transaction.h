// A consistent view of the store, with changes that take effect together or not at all.
//
// It holds the store's lock, shared for reading and exclusive for writing, so it must be short. It notes the
// last pending edit that it has seen: what it found may leave the process only through Finish.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/rpc/framing.h"
#include "namenode/store/store.h"

namespace howdah::namenode {

enum class Mode { kRead, kWrite };

// Throws kCorrupt if `value` is not such a record.
void ParseRecord(std::string_view value, rpc::Message& record);

class Transaction {
 public:
  // Says whether a value belongs in the cache.
  using IsHot = bool (*)(std::string_view value);
  static bool AlwaysHot(std::string_view) { return true; }

  Transaction(Store& store, Mode mode);
  Transaction(const Transaction&) = delete;
  // Drops the changes, unless they were submitted.
  ~Transaction();

  // Looks in the cache too, if given `is_hot`. The value is valid until this thread next reads or changes a
  // key.
  std::optional<std::string_view> View(std::string_view key, IsHot is_hot = nullptr);
  std::optional<std::string> Get(std::string_view key, IsHot is_hot = nullptr) {
    return std::optional<std::string>(View(key, is_hot));
  }
  template <typename Record>
  std::optional<Record> Load(std::string_view key, IsHot is_hot = nullptr) {
    const auto value = View(key, is_hot);
    std::optional<Record> record;
    if (value) ParseRecord(*value, record.emplace());
    return record;
  }
  // Visits, in order, the keys that start with `prefix` and come after `after`. Unlike Get, it does not see
  // this transaction's own changes.
  void Scan(std::string_view prefix, std::string_view after, const Database::Visitor& visitor);
  // For a range (see keys::RangeOf) that is about to be scanned, and whose keys are likely to be read next.
  void CacheRange(std::string_view prefix);

  // A value that `is_hot` goes into the cache, for a call that is about to read it.
  void Put(std::string key, std::string value, bool is_hot = false);
  void Save(std::string key, const rpc::Message& record, bool is_hot = false) {
    Put(std::move(key), record.SerializeAsString(), is_hot);
  }
  void Delete(std::string key);
  // Changes hints at once and without an edit, so a crash may undo it.
  void WriteHints(std::span<const Change> changes);
  // For effects outside the store, such as orders to DataNodes. `action` must not open a transaction.
  void AfterCommit(std::function<void()> action) { effects_.push_back(std::move(action)); }

  bool has_changes() const { return !changes_.empty(); }
  // Makes the changes an edit. If it throws, they have no effect.
  void Submit();
  // Releases the lock. Once every edit that was seen or submitted is committed, runs the submitted effects
  // and then `done`, on this thread or the log's. If the log fails first, neither is run.
  void Finish(std::function<void()> done);

 private:
  void Unlock();
  // Without the pending changes.
  void ScanStored(std::string_view prefix, std::string_view from, const Database::Visitor& visitor) const;
  void RestOn(uint64_t index) { rests_on_ = std::max(rests_on_, index); }

  Store& store_;
  const Mode mode_;
  bool locked_ = true;
  bool submitted_ = false;
  uint64_t rests_on_ = 0;
  Store::Versions changes_;
  std::vector<std::function<void()>> effects_;
};

}  // namespace howdah::namenode
