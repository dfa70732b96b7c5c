// A member's durable state: sorted keys and values, changed by edits.
//
//   transaction -> edit -> pending -> log (group commit) -> replies -> applied to the database
//
// An edit is visible to later transactions at once, as pending, so that nothing waits for a sync while it
// holds the lock. The database gets committed edits only, by one function on every member.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <thread>
#include <vector>

#include "ha/replicated_log.h"
#include "namenode/store/checkpoints.h"
#include "namenode/store/database.h"
#include "namenode/store/hot_cache.h"
#include "namenode/store/range_cache.h"

namespace howdah::namenode {

struct StoreOptions {
  std::string folder;
  uint64_t memory_bytes = 192 << 20;
  // The database is flushed, and the log trimmed, after two segments' worth of edits.
  uint64_t segment_bytes = ha::LogOptions().segment_bytes;
  // With a secondary, the log since the newest checkpoint stays, until it is this large.
  uint64_t retain_bytes = ha::LogOptions().retain_bytes;
  size_t retained_checkpoints = 2;
  ha::Membership membership;
  std::string cluster_id;
  std::optional<auth::ClusterKey> key;

  std::string database_folder() const { return folder + "/store"; }
  ha::LogOptions log() const { return {folder + "/log", segment_bytes, retain_bytes}; }
};

// Threads may share it. It is read and changed through a Transaction.
class Store : private ha::StateMachine {
 public:
  // Any thread may call these, from Start on.
  struct Hooks {
    std::function<void(const std::exception&)> on_failure;  // No edit is committed any more.
    std::function<void()> on_change = [] {};                // Of the tenure.
    std::function<void(const std::string& cluster_id)> on_joining = [](const std::string&) {};
  };

  // What the log allows this member to be. Whatever memory holds about the state is good for one tenure.
  struct Tenure {
    uint64_t leading_epoch = 0;  // 0 unless it leads.
    bool holds_state = false;    // No transaction may be opened without.
    uint64_t replacements = 0;   // Of the whole state.
    std::string cluster_id;
    bool operator==(const Tenure&) const = default;
  };

  // Makes an empty store.
  static void Create(const StoreOptions& options);

  Store(const StoreOptions& options, const Clock& clock, Hooks hooks);
  // Commits the pending edits if it can, and flushes. No transaction may be open.
  ~Store() override;

  // The only NameNode replays its log, and may Lead when this returns.
  void Start();

  Tenure tenure() const;
  // Once a leader has stepped down, transactions can neither submit nor finish until one of these is called.
  // Nothing that uses the store for the tenure before may be running.
  // Lets transactions submit. Returns false if that epoch is already over.
  bool Lead(uint64_t epoch);
  // Lets transactions read, and write hints. They finish at once, and may be out of date.
  void Follow() { stance_ = Stance::kFollowing; }
  // Whether it leads, and no other member can have committed anything.
  bool IsInCharge() const { return log_.HoldsLease() && stance_ == Stance::kLeading; }

  const StoreOptions& options() const { return options_; }

  uint64_t applied_index() const { return applied_index_; }
  // Edits are answered a moment before they are applied.
  uint64_t committed_index() const { return std::max<uint64_t>(committed_index_, applied_index_); }
  uint64_t LogBytes() const;
  ha::ReplicatedLog& log() { return log_; }

  Checkpoints& checkpoints() { return checkpoints_; }
  // Keeps a verified checkpoint of the present state, and lets the log before it go.
  void TakeCheckpoint();
  // The same for one that `make` gets elsewhere.
  void AddCheckpoint(const Checkpoints::Maker& make);

 private:
  friend class Transaction;

  enum class Stance { kFollowing, kLeading, kDeposed };

  struct Version {
    std::optional<std::string> value;  // Nothing if deleted.
    uint64_t index = 0;                // Of the edit.
    bool is_hot = false;
  };
  using Versions = std::map<std::string, Version, std::less<>>;

  struct Waiter {
    uint64_t index = 0;
    std::function<void()> action;
  };

  void Apply(const ha::Batch& batch) override;
  void OnLeading(uint64_t epoch) override;
  void OnSteppedDown() override;
  void OnLeaseRenewed() override;
  void OnFailure(const std::exception& error) override { hooks_.on_failure(error); }
  void InstallCheckpoint(const std::string& folder, uint64_t index, const std::string& cluster_id) override;
  void MakeCheckpoint(const std::string& folder) override;
  std::string CheckpointToReuse() override;
  bool HasSpace() const override { return !has_backlog_; }

  void Lock(bool exclusive);
  std::unique_lock<std::shared_mutex> LockExclusively();
  // Logs the changes as one edit and makes them pending. Needs the exclusive lock. Returns the edit's index.
  uint64_t Submit(Versions& changes);
  // Runs `action` once that edit is committed and the lease holds, or destroys it if the leader steps down.
  void WhenCommitted(uint64_t index, std::function<void()> action);

  void ReleaseWaiters();
  void ApplyBacklog();
  void Write(const ha::Batch& batch);
  // Forgets the pending changes that the database has. Needs the exclusive lock.
  void RetirePending();
  // These two need the exclusive lock.
  void RefreshCaches(std::span<const Change> changes);
  void ClearCaches();
  void FlushWhenDue();
  void FlushAndTrim();
  void ChangeTenure(const std::function<void(Tenure&)>& change);

  const StoreOptions options_;
  const Clock& clock_;
  const Hooks hooks_;
  Checkpoints checkpoints_;
  Database database_;
  // Both lag behind the database only for keys that are still pending.
  RangeCache ranges_{database_};
  HotCache cache_;

  // Lock order: replacing_, apply_mutex_, turnstile_, lock_, then any other.
  std::shared_mutex replacing_;  // Shared by whatever uses the database under no other lock.

  std::mutex turnstile_;  // Held while waiting for lock_, so that nobody can starve the others.
  std::shared_mutex lock_;
  MapByKey<Version> pending_;   // Guarded by lock_.
  uint64_t retired_index_ = 0;  // Guarded by lock_.
  std::string edit_;            // Guarded by lock_. Reused.
  bool has_submitted_ = false;  // Guarded by lock_. Since Lead.

  // It becomes and ceases to be kLeading under both apply_mutex_ and lock_.
  std::atomic<Stance> stance_ = Stance::kFollowing;
  mutable std::mutex tenure_mutex_;
  Tenure tenure_;

  std::mutex releasing_;  // Held while waiters run, so that none outlives its tenure.
  std::mutex waiters_mutex_;
  std::vector<Waiter> waiters_;  // By index, then by arrival.
  std::atomic<uint64_t> committed_index_ = 0;
  std::atomic<bool> awaits_lease_ = false;

  std::mutex apply_mutex_;
  std::vector<ha::Batch> backlog_;  // Committed, but refused by the database for lack of space.
  std::atomic<bool> has_backlog_ = false;
  std::atomic<uint64_t> applied_index_ = 0;
  uint64_t unflushed_bytes_ = 0;
  bool closing_ = false;
  std::condition_variable flush_due_;

  std::unique_ptr<ha::ReplicatedLog> owned_log_;
  ha::ReplicatedLog& log_;  // Its destructor still calls back.
  std::thread flusher_;
};

}  // namespace howdah::namenode
