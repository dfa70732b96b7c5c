#include "namenode/leases/leases.h"

namespace howdah::namenode {

void Leases::Renew(const std::string& client_name) {
  if (client_name.size() > kMaxClientNameBytes) return;
  const auto now = clock_.Now();
  const std::lock_guard lock(mutex_);
  renewed_[client_name] = now;
  if (now - swept_ < settings_.lease_hard_limit) return;
  swept_ = now;
  std::erase_if(renewed_,
                [&](const auto& lease) { return now - lease.second >= settings_.lease_hard_limit; });
}

std::chrono::nanoseconds Leases::SilenceOf(const std::string& client_name) const {
  const std::lock_guard lock(mutex_);
  const auto found = renewed_.find(client_name);
  return clock_.Now() - (found == renewed_.end() ? started_ : found->second);
}

void Leases::CountOpening(uint64_t file_id, int change) {
  const std::lock_guard lock(mutex_);
  openings_[file_id] += change;
  if (openings_[file_id] == 0) openings_.erase(file_id);
}

std::vector<uint64_t> Leases::OpenFilesAfter(uint64_t file_id, size_t limit) const {
  const std::lock_guard lock(mutex_);
  std::vector<uint64_t> ids;
  for (auto next = openings_.upper_bound(file_id); next != openings_.end() && ids.size() < limit; ++next) {
    ids.push_back(next->first);
  }
  return ids;
}

}  // namespace howdah::namenode
