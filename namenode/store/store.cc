#include "namenode/store/store.h"

#include <pthread.h>

#include <algorithm>
#include <filesystem>

#include "common/checkpoint_files.h"
#include "common/crash_point.h"
#include "common/error.h"
#include "common/log.h"
#include "namenode/store/damage_note.h"
#include "namenode/store/repair.h"

namespace howdah::namenode {
namespace {

constexpr uint64_t kHotCacheShare = 16;
constexpr size_t kKeptPendingSlots = 8192;
constexpr auto kFullDiskPause = std::chrono::seconds(1);

using Opening = Database::Opening;

// Returns false if the disk is full.
template <typename Action>
bool TryWithSpace(Action action) {
  try {
    action();
    return true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNoSpace) throw;
    log::Warning("{}; free some space there", error.what());
    return false;
  }
}

}  // namespace

void Store::Create(const StoreOptions& options) {
  CreateFolders(options.database_folder(), 0700);
  const Database database(options.database_folder(), Opening::kNew);
  ha::ReplicatedLog::Create(options.log());
}

Store::Store(const StoreOptions& options, const Clock& clock, Hooks hooks)
    : options_(options),
      clock_(clock),
      hooks_(std::move(hooks)),
      checkpoints_(options.folder, options.retained_checkpoints),
      database_(OpenRepaired(options, options.memory_bytes - options.memory_bytes / kHotCacheShare, clock)),
      cache_(options.memory_bytes / kHotCacheShare),
      tenure_{.holds_state = ha::ReplicatedLog::HoldsState(options.log()), .cluster_id = options.cluster_id},
      applied_index_(database_.position().index),
      owned_log_(std::make_unique<ha::ReplicatedLog>(
          ha::MemberOptions{options.log(), options.membership, options.cluster_id, options.key},
          applied_index_, static_cast<ha::StateMachine&>(*this))),
      log_(*owned_log_) {}

void Store::Start() {
  log_.Start();
  flusher_ = std::thread(&Store::FlushWhenDue, this);
}

Store::~Store() {
  {
    const std::lock_guard lock(apply_mutex_);
    closing_ = true;
  }
  flush_due_.notify_one();
  if (flusher_.joinable()) flusher_.join();
  owned_log_.reset();
  try {
    database_.Flush();
  } catch (const Error& error) {
    log::Warning("{}; the next start will replay the log. Check the disk first", error.what());
  }
}

Store::Tenure Store::tenure() const {
  const std::lock_guard lock(tenure_mutex_);
  return tenure_;
}

void Store::ChangeTenure(const std::function<void(Tenure&)>& change) {
  {
    const std::lock_guard lock(tenure_mutex_);
    change(tenure_);
  }
  hooks_.on_change();
}

void Store::OnLeading(uint64_t epoch) {
  ChangeTenure([&](Tenure& tenure) { tenure.leading_epoch = epoch; });
}

bool Store::Lead(uint64_t epoch) {
  const std::lock_guard applying(apply_mutex_);
  if (tenure().leading_epoch != epoch) return false;
  const auto lock = LockExclusively();
  // Readers find what the database has refused as they would this leader's own edits.
  for (const ha::Batch& batch : backlog_) {
    std::vector<Change> changes;
    DecodeEdits(batch, applied_index_, changes);
    for (const auto& [key, value] : changes)
      pending_[std::string(key)] = {std::optional<std::string>(value), batch.last_index()};
  }
  has_submitted_ = false;
  stance_ = Stance::kLeading;
  return true;
}

// A pending edit may yet be committed by the successor, so its caller can be told neither yes nor no.
void Store::OnSteppedDown() {
  const std::lock_guard applying(apply_mutex_);
  {
    const auto lock = LockExclusively();
    pending_.clear();
    // A pending change may have hidden an earlier one that the database has, and the cache never heard of.
    ClearCaches();
    if (stance_ == Stance::kLeading) stance_ = Stance::kDeposed;
  }
  {
    const std::lock_guard releasing(releasing_);
    decltype(waiters_) dropped;
    const std::lock_guard lock(waiters_mutex_);
    dropped.swap(waiters_);
  }
  ChangeTenure([](Tenure& tenure) { tenure.leading_epoch = 0; });
}

std::unique_lock<std::shared_mutex> Store::LockExclusively() {
  Lock(/*exclusive=*/true);
  return {lock_, std::adopt_lock};
}

void Store::Lock(bool exclusive) {
  const std::lock_guard turn(turnstile_);
  exclusive ? lock_.lock() : lock_.lock_shared();
  if (exclusive) RetirePending();
}

uint64_t Store::Submit(Versions& changes) {
  if (stance_ != Stance::kLeading) throw Error(ErrorCode::kStandby, "this NameNode is not the active one");
  // The first edit begins the epoch, without which not even reads are served.
  if (std::exchange(has_submitted_, true) && has_backlog_) {
    throw Error(ErrorCode::kNoSpace,
                "no space is left for the NameNode's store; changes resume once some is freed");
  }
  edit_.clear();
  for (const auto& [key, version] : changes) AppendChange(edit_, {key, version.value});
  const uint64_t index = log_.Append(edit_);
  while (!changes.empty()) {
    auto change = changes.extract(changes.begin());
    change.mapped().index = index;
    pending_.insert_or_assign(std::move(change.key()), std::move(change.mapped()));
  }
  return index;
}

// The stance is read last: had the index or the lease been a later epoch's, it would show that.
void Store::WhenCommitted(uint64_t index, std::function<void()> action) {
  const auto is_due = [&] { return index <= committed_index_ && IsInCharge(); };
  if (!is_due() && stance_ != Stance::kFollowing) {
    const std::lock_guard lock(waiters_mutex_);
    if (!is_due()) {
      if (stance_ == Stance::kDeposed) return;
      if (index <= committed_index_) awaits_lease_ = true;
      waiters_.insert(std::ranges::upper_bound(waiters_, index, {}, &Waiter::index),
                      {index, std::move(action)});
      return;
    }
  }
  action();
}

// The replies need not wait for the database: until it has an edit, readers find the edit pending.
void Store::Apply(const ha::Batch& batch) {
  committed_index_ = batch.first_index + batch.count() - 1;
  ReleaseWaiters();
  const std::lock_guard lock(apply_mutex_);
  backlog_.push_back(batch);
  ApplyBacklog();
  if (unflushed_bytes_ >= 2 * options_.segment_bytes) flush_due_.notify_one();
}

void Store::OnLeaseRenewed() {
  if (awaits_lease_.exchange(false)) ReleaseWaiters();
}

void Store::ReleaseWaiters() {
  const std::lock_guard releasing(releasing_);
  decltype(waiters_) released;
  {
    const std::lock_guard lock(waiters_mutex_);
    if (waiters_.empty()) return;
    if (!IsInCharge()) {
      awaits_lease_ = true;
      return;
    }
    const auto later = std::ranges::upper_bound(waiters_, committed_index_.load(), {}, &Waiter::index);
    released.assign(std::make_move_iterator(waiters_.begin()), std::make_move_iterator(later));
    waiters_.erase(waiters_.begin(), later);
  }
  for (const auto& [index, action] : released) action();
}

void Store::ApplyBacklog() {
  while (!backlog_.empty() && TryWithSpace([this] { Write(backlog_.front()); }))
    backlog_.erase(backlog_.begin());
  has_backlog_ = !backlog_.empty();
  // Waiting for the lock would put two threads to sleep for every commit. The next writer does it instead.
  if (const std::unique_lock lock(lock_, std::try_to_lock); lock) RetirePending();
}

// The one place where edits reach the database, whether they are new, replayed or another member's.
void Store::Write(const ha::Batch& batch) {
  const uint64_t index = batch.first_index + batch.count() - 1;
  std::vector<Change> changes;
  DecodeEdits(batch, applied_index_, changes);
  // Only a leader's own edits are pending, which hides the write from readers and keeps the cache true.
  std::unique_lock<std::shared_mutex> lock;
  if (stance_ != Stance::kLeading) lock = LockExclusively();
  database_.Advance(changes, {index, batch.epoch});
  if (lock) RefreshCaches(changes);
  applied_index_ = index;
  unflushed_bytes_ += batch.bytes();
}

void Store::RetirePending() {
  const uint64_t applied = applied_index_;
  if (std::exchange(retired_index_, applied) == applied) return;
  boost::unordered::erase_if(pending_, [&](auto& change) {
    auto& [key, version] = change;
    if (version.index > applied) return false;
    const bool is_cached = ranges_.Refresh(key, version.value);
    if (version.is_hot && version.value && !is_cached) {
      cache_.Add(key, std::move(*version.value));
    } else {
      cache_.Refresh(key, version.value);
    }
    return true;
  });
  // A scan passes over every slot, so a burst must not leave a huge table behind.
  if (pending_.empty() && pending_.bucket_count() > kKeptPendingSlots) pending_.rehash(0);
}

void Store::RefreshCaches(std::span<const Change> changes) {
  for (const auto& [key, value] : changes) {
    ranges_.Refresh(key, value);
    cache_.Refresh(key, value);
  }
}

void Store::ClearCaches() {
  ranges_.Clear();
  cache_.Clear();
}

void Store::FlushWhenDue() try {
  pthread_setname_np(pthread_self(), "flush");
  const DamageNote damage(options_.database_folder());
  bool is_beyond_repair = false;
  std::unique_lock lock(apply_mutex_);
  while (!closing_) {
    lock.unlock();
    if (!is_beyond_repair && damage.exists()) {
      StopIfRepairable(options_);
      is_beyond_repair = true;
    }
    lock.lock();
    ApplyBacklog();
    bool flushed = false;
    if (const uint64_t bytes = unflushed_bytes_; bytes >= 2 * options_.segment_bytes) {
      lock.unlock();
      flushed = TryWithSpace([this] { FlushAndTrim(); });
      lock.lock();
      if (flushed) unflushed_bytes_ -= bytes;
    }
    if (!flushed && !closing_) flush_due_.wait_for(lock, kFullDiskPause);
  }
} catch (const std::exception& error) {
  hooks_.on_failure(error);
}

void Store::FlushAndTrim() {
  const std::shared_lock replacing(replacing_);
  uint64_t index = applied_index_;
  database_.Flush();
  CrashPoint("store-flushed");
  const bool has_secondary = options_.membership.members.size() > 1;
  if (const auto checkpoint = checkpoints_.newest();
      has_secondary && checkpoint && LogBytes() <= options_.retain_bytes) {
    index = std::min(index, checkpoint->index);
  }
  log_.TrimThrough(index);
}

uint64_t Store::LogBytes() const {
  uint64_t bytes = 0;
  std::error_code gone;
  for (const auto& entry : std::filesystem::directory_iterator(options_.log().folder, gone)) {
    const uint64_t size = entry.file_size(gone);
    if (!gone) bytes += size;
  }
  return bytes;
}

void Store::TakeCheckpoint() { AddCheckpoint(std::bind_front(&Store::MakeCheckpoint, this)); }

void Store::AddCheckpoint(const Checkpoints::Maker& make) {
  checkpoints_.Add(make);
  FlushAndTrim();
}

std::string Store::CheckpointToReuse() { return checkpoints_.newest().value_or(Checkpoints::Kept()).folder; }

void Store::MakeCheckpoint(const std::string& folder) {
  proto::Checkpoint list;
  list.set_taken_ms(clock_.WallMs());
  {
    const std::shared_lock replacing(replacing_);
    list.set_cluster_id(tenure().cluster_id);
    database_.CopyTo(folder);
  }
  CrashPoint("checkpoint-copied");
  try {
    const Database copy(folder, Opening::kReadOnly);
    copy.Verify();
    list.set_index(copy.position().index);
    list.set_epoch(copy.position().epoch);
  } catch (const Error& error) {
    // The copy's tables are links to the database's own, so this names the file, and leads to its repair.
    const std::shared_lock replacing(replacing_);
    if (error.code() == ErrorCode::kCorrupt) database_.Verify();
    throw;
  }
  SealCheckpoint(folder, list, CheckpointToReuse());
}

void Store::InstallCheckpoint(const std::string& folder, uint64_t index, const std::string& cluster_id) {
  hooks_.on_joining(cluster_id);
  const std::lock_guard replacing(replacing_);
  const std::lock_guard applying(apply_mutex_);
  const auto lock = LockExclusively();
  database_.ReplaceBy(folder);
  ClearCaches();
  backlog_.clear();
  has_backlog_ = false;
  committed_index_ = applied_index_ = index;
  unflushed_bytes_ = 0;
  log::Info("this member has taken another's copy of the namespace, up to edit {}", index);
  ChangeTenure([&](Tenure& tenure) {
    tenure.holds_state = true;
    tenure.cluster_id = cluster_id;
    ++tenure.replacements;
  });
}

}  // namespace howdah::namenode
