// A term from its beginning to its end, and the commits in between.
#include "ha/leader.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/crash_point.h"
#include "common/error.h"
#include "common/log.h"

namespace howdah::ha {
namespace {

constexpr auto kIdleAfter = std::chrono::milliseconds(250);
constexpr std::string_view kStopping = "this member is stopping";

}  // namespace

std::string Leader::Lead(const Mandate& mandate, const std::function<void()>& on_serving) {
  Replica::WriterLock writer = replica_.LockWriter();
  std::vector<std::jthread> threads;
  std::exception_ptr failure;
  try {
    Begin(mandate);
    // A promise made before Begin has deposed nobody.
    replica_.CheckBallot(mandate.ballot);
    replica_.OpenTerm(mandate.ballot);
    for (Peer& peer : peers_) {
      threads.emplace_back([this, &peer] { KeepConnected(peer, &Leader::FeedPeer); });
      if (znode_ != nullptr)
        threads.emplace_back([this, &peer] { KeepConnected(peer, &Leader::SendHeartbeats); });
    }
    if (znode_ != nullptr) threads.emplace_back(&Leader::KeepInSyncSet, this);
    Serve(on_serving);
  } catch (const std::exception& error) {
    End(error.what());
    failure = std::current_exception();
  }
  DismissPeers();
  if (is_serving_.exchange(false)) replica_.Guard([this] { replica_.machine().OnSteppedDown(); });
  writer.unlock();
  threads.clear();
  if (failure) std::rethrow_exception(failure);
  return end_reason_;
}

void Leader::Begin(const Mandate& mandate) {
  const std::scoped_lock lock(mutex_, queue_mutex_);
  mandate_ = mandate;
  peers_.clear();
  for (const Member& member : replica_.membership().members) {
    if (member.name != replica_.membership().self)
      peers_.push_back({.member = &member, .synced_index = replica_.everywhere_index()});
  }
  if (!peers_.empty()) dialer_.emplace(*replica_.options().key);
  closing_reason_ = end_reason_ = is_stopped_ ? kStopping : "";
  offered_index_ = replica_.last_index();
  opening_index_ = offered_index_ + 1;
  commit_index_ = znode_ != nullptr ? replica_.commit_index() : offered_index_;
  working_since_ = waiting_since_ = std::nullopt;
  progress_at_ = BootNow() + timing().timeout;
  in_sync_.clear();
  awaited_.clear();
  queued_.Clear();
  next_index_ = opening_index_ + 1;
  has_space_ = true;
  are_followers_full_ = false;
  is_in_term_ = !is_stopped_;
}

void Leader::Serve(const std::function<void()>& on_serving) {
  const auto opening = std::make_shared<Batch>();
  opening->Add("");
  if (!Commit(opening)) return;
  if (znode_ != nullptr) replica_.NoteRunUnderHa();
  replica_.ForgetGrants(mandate_.ballot);
  {
    const std::scoped_lock lock(mutex_, queue_mutex_);
    if (!end_reason_.empty()) return;
    is_open_ = closing_reason_.empty();
    is_serving_ = true;
    RenewLease();
  }
  replica_.Guard([this] { replica_.machine().OnLeading(mandate_.ballot.epoch()); });
  on_serving();
  has_news_.notify_all();
  CommitUntilEnded();
}

void Leader::CommitUntilEnded() {
  size_t usual_bytes = 0;
  while (true) {
    const bool has_space = replica_.CheckSpace();
    const auto batch = std::make_shared<Batch>();
    batch->Reserve(usual_bytes);
    Lock lock(queue_mutex_);
    has_space_ = has_space;
    has_work_.wait_for(lock, kIdleAfter, [this] { return !is_open_ || queued_.count() != 0; });
    std::swap(*batch, queued_);
    const std::string closing_reason = closing_reason_;
    lock.unlock();
    usual_bytes = batch->bytes();
    if (batch->count() != 0) {
      if (!Commit(batch)) return;
    } else if (!closing_reason.empty()) {
      End(closing_reason);
      // Under HA a successor is waiting, and damage is repaired.
      if (znode_ == nullptr) replica_.MarkIdle();
      return;
    } else {
      replica_.MarkIdle();
      const std::lock_guard state(mutex_);
      working_since_ = BootNow();
      CheckProgress();
    }
  }
}

// Returns false if the term has ended instead.
bool Leader::Commit(const std::shared_ptr<Batch>& batch) {
  batch->first_index = replica_.last_index() + 1;
  batch->epoch = mandate_.ballot.epoch();
  {
    const std::lock_guard lock(mutex_);
    if (!end_reason_.empty()) return false;
    replica_.Publish(batch);
    offered_index_ = batch->last_index();
    if (znode_ != nullptr) working_since_ = BootNow();
  }
  if (znode_ != nullptr) has_offer_.notify_all();
  replica_.Write(*batch);
  CrashPoint("log-synced");
  if (!AwaitReceipts(batch->last_index())) return false;
  replica_.CommitThrough(batch->last_index());
  return true;
}

bool Leader::AwaitReceipts(uint64_t index) {
  Lock lock(mutex_);
  if (znode_ != nullptr) {
    working_since_.reset();
    waiting_since_ = BootNow();
    if (in_sync_.empty()) has_news_.notify_all();
    while (in_sync_.empty() || !HaveSynced(awaited_, index)) {
      CheckProgress();
      if (!end_reason_.empty()) return false;
      has_receipt_.wait_for(lock, timing().heartbeat());
    }
    waiting_since_.reset();
    // The first commit may rightly take long, as it applies all earlier entries.
    if (is_serving_) working_since_ = BootNow();
  }
  commit_index_ = index;
  return true;
}

// A leader that cannot serve makes way, and lets its clients go elsewhere.
void Leader::CheckProgress() {
  if (znode_ == nullptr) return;
  const BootTime now = BootNow();
  const auto is_catching_up = [this](const Peer& peer) {
    return peer.feed_link && IsResponsive(peer) && peer.problem.empty() && peer.synced_index < opening_index_;
  };
  if (in_sync_.empty() && std::ranges::any_of(peers_, is_catching_up))
    progress_at_ = std::max(progress_at_, now + timing().lease);
  const bool is_stuck = waiting_since_ && !in_sync_.empty() && now - *waiting_since_ > timing().stuck();
  if (now - progress_at_ < timing().timeout && !is_stuck) return;
  std::string reason = "too few members keep up, or ZooKeeper cannot record who does";
  for (const Peer& peer : peers_) {
    if (!peer.problem.empty()) reason += fmt::format("; {}: {}", peer.member->name, peer.problem);
  }
  EndLocked(reason);
}

void Leader::Depose(uint64_t epoch, const std::string& reason) {
  const std::lock_guard lock(mutex_);
  if (mandate_.ballot.epoch() < epoch) EndLocked(reason);
}

void Leader::Retire(const std::string& reason) {
  const std::lock_guard lock(mutex_);
  if (!is_serving_) return EndLocked(reason);
  const std::lock_guard queue(queue_mutex_);
  is_open_ = false;
  closing_reason_ = reason;
  has_work_.notify_all();
}

void Leader::Stop() {
  {
    const std::lock_guard lock(mutex_);
    is_stopped_ = true;
  }
  Retire(std::string(kStopping));
}

void Leader::End(const std::string& reason) {
  const std::lock_guard lock(mutex_);
  EndLocked(reason);
}

void Leader::EndLocked(const std::string& reason) {
  if (end_reason_.empty()) end_reason_ = reason;
  lease_end_ = BootTime();
  is_in_term_ = false;
  const std::lock_guard queue(queue_mutex_);
  is_open_ = false;
  closing_reason_ = end_reason_;
  for (std::condition_variable* waiters : {&has_offer_, &has_receipt_, &has_news_, &has_work_})
    waiters->notify_all();
}

// The followers stand as soon as their links close, and need not wait for a lease that is released.
void Leader::DismissPeers() {
  const std::lock_guard lock(mutex_);
  wire::Heartbeat last;
  last.set_is_last(true);
  for (const Peer& peer : peers_) {
    try {
      if (peer.heartbeat_link && is_serving_) peer.heartbeat_link->Send(last);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): then it waits the lease out.
    }
  }
  if (dialer_) dialer_->Close();
}

void Leader::AwaitInSync(const std::string& name) {
  Lock lock(mutex_);
  const auto is_ready = [&](const Peer& peer) {
    return peer.member->name == name && IsResponsive(peer) && std::ranges::count(in_sync_, peer.voter) != 0;
  };
  if (!has_news_.wait_for(lock, timing().timeout, [&] { return std::ranges::any_of(peers_, is_ready); }))
    throw Error(ErrorCode::kIo, fmt::format("{} is not in sync, so it cannot take over yet", name));
}

uint64_t Leader::Append(std::string_view entry) {
  Lock lock(queue_mutex_);
  const std::string& folder = replica_.options().log.folder;
  if (replica_.has_failed())
    throw Error(ErrorCode::kIo, fmt::format("the log in {} has failed; check its disk", folder));
  if (!is_open_)
    throw Error(ErrorCode::kStandby, fmt::format("{} is not active", replica_.membership().self));
  if ((!has_space_ || are_followers_full_) && next_index_ != opening_index_ + 1) {
    throw Error(ErrorCode::kNoSpace,
                fmt::format("no space is left for the log in {}; changes resume once some is freed",
                            has_space_ ? "the other members' folders" : folder));
  }
  queued_.Add(entry);
  const uint64_t index = next_index_++;
  const bool is_first = queued_.count() == 1;
  lock.unlock();
  if (is_first) has_work_.notify_one();
  return index;
}

std::vector<MemberStatus> Leader::DescribeMembers() const {
  const wire::Report self = replica_.Describe();
  std::vector<MemberStatus> members{{.name = self.name(),
                                     .storage_id = self.storage_id(),
                                     .is_connected = true,
                                     .is_in_sync = is_serving_,
                                     .is_full = replica_.is_full(),
                                     .synced_index = self.last_index()}};
  const std::lock_guard lock(mutex_);
  for (const Peer& peer : peers_) {
    members.push_back({.name = peer.member->name,
                       .storage_id = peer.voter.storage_id,
                       .is_connected = peer.feed_link != nullptr,
                       .is_in_sync = std::ranges::count(in_sync_, peer.voter) != 0 && IsResponsive(peer),
                       .is_full = peer.is_full,
                       .synced_index = peer.synced_index,
                       .lag = commit_index_ - std::min(commit_index_, peer.synced_index),
                       .problem = peer.problem});
  }
  return members;
}

}  // namespace howdah::ha
