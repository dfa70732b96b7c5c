// The lengths of finalized replicas that were reported before their writer said that the block had ended.
// After a restart, full reports bring them back. Threads may share it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <optional>
#include <unordered_map>

namespace howdah::namenode {

class EarlyReports {
 public:
  // An append can finalize a block again, so the latest stamp and then the greatest length count.
  void Add(uint64_t block_id, uint64_t stamp, uint64_t length) {
    const std::lock_guard lock(mutex_);
    lengths_[block_id] = std::max(lengths_[block_id], {stamp, length});
  }

  std::optional<uint64_t> LengthOf(uint64_t block_id, uint64_t stamp) const {
    const std::lock_guard lock(mutex_);
    const auto found = lengths_.find(block_id);
    if (found == lengths_.end() || found->second.first != stamp) return std::nullopt;
    return found->second.second;
  }

  void Forget(uint64_t block_id) {
    const std::lock_guard lock(mutex_);
    lengths_.erase(block_id);
  }

 private:
  mutable std::mutex mutex_;
  std::unordered_map<uint64_t, std::pair<uint64_t, uint64_t>> lengths_;  // With their stamps.
};

}  // namespace howdah::namenode
