#include "namenode/blocks/repairs.h"

#include <algorithm>
#include <utility>

namespace howdah::namenode {
namespace {

constexpr size_t kMaxTouched = 1 << 16;
constexpr size_t kMaxDeletions = 1 << 12;
constexpr size_t kMaxCopies = 1 << 14;
constexpr auto kPauseAfterFailure = std::chrono::seconds(1);
constexpr auto kPatienceForReport = std::chrono::seconds(10);

}  // namespace

void Repairs::Touch(uint64_t block_id) {
  const std::lock_guard lock(mutex_);
  if (touched_.size() < kMaxTouched) {
    touched_.insert(block_id);
  } else {
    has_overflowed_ = true;
  }
}

std::vector<uint64_t> Repairs::TakeTouched(size_t most) {
  const std::lock_guard lock(mutex_);
  std::vector<uint64_t> ids;
  while (!touched_.empty() && ids.size() < most) ids.push_back(touched_.extract(touched_.begin()).value());
  return ids;
}

bool Repairs::TakeOverflow() {
  const std::lock_guard lock(mutex_);
  return std::exchange(has_overflowed_, false);
}

bool Repairs::IsBusy(uint64_t block_id) const {
  const std::lock_guard lock(mutex_);
  return jobs_.contains(block_id);
}

bool Repairs::HasRoomFor(Job::Kind kind) const {
  const std::lock_guard lock(mutex_);
  return kind == Job::Kind::kDeletion ? deletions_ < kMaxDeletions : jobs_.size() - deletions_ < kMaxCopies;
}

int Repairs::LoadOf(uint32_t node) const {
  const std::lock_guard lock(mutex_);
  const auto found = loads_.find(node);
  return found == loads_.end() ? 0 : found->second;
}

bool Repairs::IsMoving() const {
  const std::lock_guard lock(mutex_);
  return !arrivals_.empty() || std::ranges::any_of(jobs_, [](const auto& job) { return job.second.is_move; });
}

size_t Repairs::CountDeletions() const {
  const std::lock_guard lock(mutex_);
  return deletions_;
}

void Repairs::Start(uint64_t block_id, const Job& job) {
  const std::lock_guard lock(mutex_);
  jobs_.emplace(block_id, job);
  deletions_ += job.kind == Job::Kind::kDeletion ? 1 : 0;
  loads_[job.source] += job.load;
  loads_[job.target] += job.load;
}

std::vector<Repairs::Arrival> Repairs::TakeArrivals() {
  const std::lock_guard lock(mutex_);
  return std::exchange(arrivals_, {});
}

Repairs::Jobs::iterator Repairs::Find(uint64_t block_id, Job::Kind kind, uint32_t target) {
  const auto job = jobs_.find(block_id);
  return job != jobs_.end() && job->second.kind == kind && job->second.target == target ? job : jobs_.end();
}

void Repairs::Unload(Job& job) {
  loads_[job.source] -= job.load;
  loads_[job.target] -= job.load;
  job.load = 0;
  has_news_ = true;
  news_.notify_one();
}

Repairs::Jobs::iterator Repairs::End(Jobs::iterator job) {
  Unload(job->second);
  deletions_ -= job->second.kind == Job::Kind::kDeletion ? 1 : 0;
  return jobs_.erase(job);
}

void Repairs::OnGoodReplica(uint64_t block_id, uint32_t node) {
  const std::lock_guard lock(mutex_);
  const auto job = Find(block_id, Job::Kind::kCopy, node);
  if (job == jobs_.end()) return;
  if (job->second.is_move) arrivals_.push_back({block_id, job->second.source, node, job->second.length});
  End(job);
}

void Repairs::OnReplicaGone(uint64_t block_id, uint32_t node) {
  const std::lock_guard lock(mutex_);
  if (const auto job = Find(block_id, Job::Kind::kDeletion, node); job != jobs_.end()) End(job);
}

std::optional<uint64_t> Repairs::OnCopyEnded(uint64_t block_id, uint32_t target, bool succeeded) {
  const std::lock_guard lock(mutex_);
  const auto found = Find(block_id, Job::Kind::kCopy, target);
  if (found == jobs_.end()) return std::nullopt;
  Job& job = found->second;
  Unload(job);
  job.deadline = clock_.Now() + (succeeded ? kPatienceForReport : kPauseAfterFailure);
  if (!succeeded) job.kind = Job::Kind::kPause;
  return job.stamp;
}

void Repairs::Expire(const ClusterView& view) {
  const auto now = clock_.Now();
  const std::lock_guard lock(mutex_);
  for (auto job = jobs_.begin(); job != jobs_.end();) {
    const NodeView& source = view.nodes[job->second.source];
    const NodeView& target = view.nodes[job->second.target];
    const bool stands = now < job->second.deadline && source.is_live && target.is_live &&
                        source.session + target.session == job->second.sessions;
    job = stands ? std::next(job) : End(job);
  }
}

void Repairs::AwaitNews(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  news_.wait_for(lock, patience, [this] { return has_news_; });
  has_news_ = false;
}

void Repairs::Wake() {
  const std::lock_guard lock(mutex_);
  has_news_ = true;
  news_.notify_one();
}

}  // namespace howdah::namenode
