// The NameNode's durable state: sorted keys and values, changed by edits.
//
//   transaction -> edit -> pending -> log (group commit) -> replies -> applied to the database
//
// An edit is visible to later transactions at once, as pending, so that nothing waits for a sync while it
// holds the lock. The database gets committed edits only.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <thread>

#include "ha/log.h"
#include "namenode/store/database.h"
#include "namenode/store/hot_cache.h"

namespace howdah::namenode {

struct StoreOptions {
  std::string folder;
  uint64_t memory_bytes = 192 << 20;
  // The database is flushed, and the log trimmed, after two segments' worth of edits.
  uint64_t segment_bytes = ha::LogOptions().segment_bytes;
};

// Threads may share it. It is read and changed through a Transaction.
class Store {
 public:
  // Makes an empty store.
  static void Create(const StoreOptions& options);

  // Replays the log. After `on_failure`, which any thread may call, no edit is committed.
  Store(const StoreOptions& options, const Clock& clock, ha::Log::FailureHandler on_failure);
  // Commits the pending edits and flushes. No transaction may be open.
  ~Store();

  uint64_t epoch() const { return epoch_; }

 private:
  friend class Transaction;

  struct Version {
    std::optional<std::string> value;  // Nothing if deleted.
    uint64_t index = 0;                // Of the edit.
  };
  using Versions = std::map<std::string, Version, std::less<>>;

  void Lock(bool exclusive);
  // Logs the changes as one edit and makes them pending. Needs the exclusive lock. Returns the edit's index.
  uint64_t Submit(Versions& changes);
  void WhenCommitted(uint64_t index, std::function<void()> action);

  void OnCommit(const ha::Batch& batch);
  void ReleaseWaiters(uint64_t committed_index);
  void ApplyBacklog();
  void Apply(const ha::Batch& batch);
  // Forgets the pending changes that the database has. Needs the exclusive lock.
  void RetirePending();
  void FlushWhenDue();
  uint64_t Flush();

  const ha::Log::FailureHandler on_failure_;
  const uint64_t flush_after_bytes_;
  Database database_;
  HotCache cache_;

  // Lock order: apply_mutex_, turnstile_, lock_, then any other.
  std::mutex turnstile_;  // Held while waiting for lock_, so that nobody can starve the others.
  std::shared_mutex lock_;
  Versions pending_;            // Guarded by lock_.
  uint64_t retired_index_ = 0;  // Guarded by lock_.
  std::string edit_;            // Guarded by lock_. Reused.

  std::mutex waiters_mutex_;
  std::multimap<uint64_t, std::function<void()>> waiters_;
  std::atomic<uint64_t> committed_index_ = 0;

  std::mutex apply_mutex_;
  std::vector<ha::Batch> backlog_;  // Committed, but refused by the database for lack of space.
  std::atomic<bool> has_backlog_ = false;
  std::atomic<uint64_t> applied_index_ = 0;
  uint64_t unflushed_bytes_ = 0;
  bool closing_ = false;
  std::condition_variable flush_due_;

  std::optional<ha::Log> log_;
  uint64_t epoch_ = 0;
  std::thread flusher_;
};

}  // namespace howdah::namenode
