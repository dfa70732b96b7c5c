// When each writer was last heard from. Who holds which file is in the store; this is only the clock, which
// starts again with the NameNode. Threads may share it.
#pragma once

#include <mutex>
#include <string>
#include <unordered_map>

#include "common/clock.h"

namespace howdah::namenode {

class Leases {
 public:
  static constexpr std::chrono::seconds kSoftLimit{60};
  static constexpr size_t kMaxClientNameBytes = 1024;

  explicit Leases(const Clock& clock) : clock_(clock), started_(clock.Now()), swept_(started_) {}

  void Renew(const std::string& client_name) {
    if (client_name.size() > kMaxClientNameBytes) return;
    const auto now = clock_.Now();
    const std::lock_guard lock(mutex_);
    renewed_[client_name] = now;
    if (now - swept_ < kSoftLimit) return;
    swept_ = now;
    std::erase_if(renewed_, [&](const auto& lease) { return now - lease.second >= kSoftLimit; });
  }

  bool IsLive(const std::string& client_name) const {
    const std::lock_guard lock(mutex_);
    const auto found = renewed_.find(client_name);
    return clock_.Now() - (found == renewed_.end() ? started_ : found->second) < kSoftLimit;
  }

 private:
  const Clock& clock_;
  const Clock::Instant started_;
  mutable std::mutex mutex_;
  Clock::Instant swept_;
  std::unordered_map<std::string, Clock::Instant> renewed_;
};

}  // namespace howdah::namenode
