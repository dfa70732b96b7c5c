#include "namenode/store/store.h"

#include <pthread.h>

#include "common/crash_point.h"
#include "common/error.h"
#include "common/log.h"
#include "namenode/store/keys.h"

namespace howdah::namenode {
namespace {

constexpr uint64_t kHotCacheShare = 16;
constexpr auto kFullDiskPause = std::chrono::seconds(1);

std::string DatabaseFolder(const StoreOptions& options) { return options.folder + "/store"; }

ha::LogOptions LogOptionsOf(const StoreOptions& options) {
  return {options.folder + "/log", options.segment_bytes};
}

// Returns false if the disk is full.
template <typename Action>
bool TryWithSpace(Action action) {
  try {
    action();
    return true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNoSpace) throw;
    log::Warning("{}", error.what());
    return false;
  }
}

}  // namespace

void Store::Create(const StoreOptions& options) {
  CreateFolders(DatabaseFolder(options), 0700);
  const Database database(DatabaseFolder(options), /*create=*/true, options.memory_bytes, Clock::System());
  ha::DiskLog::Create(LogOptionsOf(options));
}

Store::Store(const StoreOptions& options, const Clock& clock, ha::Log::FailureHandler on_failure)
    : on_failure_(std::move(on_failure)),
      flush_after_bytes_(2 * options.segment_bytes),
      database_(DatabaseFolder(options), /*create=*/false,
                options.memory_bytes - options.memory_bytes / kHotCacheShare, clock),
      cache_(options.memory_bytes / kHotCacheShare) {
  if (const auto applied = database_.Get(keys::Of(keys::Table::kApplied))) {
    applied_index_ = keys::DecodeNumber(*applied);
  }
  log_.emplace(LogOptionsOf(options), applied_index_, std::bind_front(&Store::OnCommit, this), on_failure_);
  // Replayed edits are not pending, so nothing else would stand in for them.
  if (has_backlog_) {
    throw Error(ErrorCode::kNoSpace,
                "no space is left in " + options.folder + "; free some, and start again");
  }
  epoch_ = log_->epoch();
  flusher_ = std::thread(&Store::FlushWhenDue, this);
}

Store::~Store() {
  {
    const std::lock_guard lock(apply_mutex_);
    closing_ = true;
  }
  flush_due_.notify_one();
  flusher_.join();
  log_.reset();
  try {
    database_.Flush();
  } catch (const Error& error) {
    log::Warning("{}; the next start will replay the log", error.what());
  }
}

void Store::Lock(bool exclusive) {
  const std::lock_guard turn(turnstile_);
  exclusive ? lock_.lock() : lock_.lock_shared();
  if (exclusive) RetirePending();
}

uint64_t Store::Submit(Versions& changes) {
  if (has_backlog_) {
    throw Error(ErrorCode::kNoSpace,
                "no space is left for the NameNode's store; changes resume once some is freed");
  }
  edit_.clear();
  for (const auto& [key, version] : changes) AppendChange(edit_, {key, version.value});
  const uint64_t index = log_->Append(edit_);
  while (!changes.empty()) {
    auto change = changes.extract(changes.begin());
    change.mapped().index = index;
    auto result = pending_.insert(std::move(change));
    if (!result.inserted) result.position->second = std::move(result.node.mapped());
  }
  return index;
}

void Store::WhenCommitted(uint64_t index, std::function<void()> action) {
  if (index > committed_index_) {
    const std::lock_guard lock(waiters_mutex_);
    if (index > committed_index_) {
      waiters_.emplace_hint(waiters_.end(), index, std::move(action));
      return;
    }
  }
  action();
}

// The replies need not wait for the database: until it has an edit, readers find the edit pending.
void Store::OnCommit(const ha::Batch& batch) {
  ReleaseWaiters(batch.first_index + batch.count() - 1);
  const std::lock_guard lock(apply_mutex_);
  backlog_.push_back(batch);
  ApplyBacklog();
  if (unflushed_bytes_ >= flush_after_bytes_) flush_due_.notify_one();
}

void Store::ReleaseWaiters(uint64_t committed_index) {
  decltype(waiters_) released;
  {
    const std::lock_guard lock(waiters_mutex_);
    committed_index_ = committed_index;
    released.swap(waiters_);
    for (auto later = released.upper_bound(committed_index); later != released.end();) {
      waiters_.insert(waiters_.end(), released.extract(later++));
    }
  }
  for (const auto& [index, action] : released) action();
}

void Store::ApplyBacklog() {
  while (!backlog_.empty() && TryWithSpace([this] { Apply(backlog_.front()); }))
    backlog_.erase(backlog_.begin());
  has_backlog_ = !backlog_.empty();
  // Waiting for the lock would put two threads to sleep for every commit. The next writer does it instead.
  if (const std::unique_lock lock(lock_, std::try_to_lock); lock) RetirePending();
}

// The one place where edits reach the database, whether they are new or replayed.
void Store::Apply(const ha::Batch& batch) {
  std::vector<Change> changes;
  uint64_t index = batch.first_index - 1;
  for (const std::string_view edit : batch.Entries()) {
    if (++index > applied_index_) DecodeEdit(edit, changes);
  }
  const std::string key = keys::Of(keys::Table::kApplied);
  const std::string value = keys::EncodeNumber(index);
  changes.push_back({key, value});
  database_.Write(changes);
  applied_index_ = index;
  unflushed_bytes_ += batch.bytes();
}

void Store::RetirePending() {
  const uint64_t applied = applied_index_;
  if (std::exchange(retired_index_, applied) == applied) return;
  std::erase_if(pending_, [&](const auto& change) {
    if (change.second.index > applied) return false;
    cache_.Refresh(change.first, change.second.value);
    return true;
  });
}

void Store::FlushWhenDue() try {
  pthread_setname_np(pthread_self(), "flush");
  std::unique_lock lock(apply_mutex_);
  while (!closing_) {
    ApplyBacklog();
    bool flushed = false;
    if (const uint64_t bytes = unflushed_bytes_; bytes >= flush_after_bytes_) {
      lock.unlock();
      flushed = TryWithSpace([this] { log_->TrimThrough(Flush()); });
      lock.lock();
      if (flushed) unflushed_bytes_ -= bytes;
    }
    if (!flushed && !closing_) flush_due_.wait_for(lock, kFullDiskPause);
  }
} catch (const std::exception& error) {
  on_failure_(error);
}

// Returns an index up to which every edit is in the database's files.
uint64_t Store::Flush() {
  const uint64_t index = applied_index_;
  database_.Flush();
  CrashPoint("store-flushed");
  return index;
}

}  // namespace howdah::namenode
