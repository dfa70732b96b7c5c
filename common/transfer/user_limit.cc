#include "common/transfer/user_limit.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/error.h"

namespace howdah::transfer {

UserLimit::Place::Place(UserLimit& limit, const std::string& user, bool is_mending) : limit_(limit) {
  const size_t most_for_each_free_thread = is_mending ? 63 : 7;
  const std::lock_guard lock(limit.mutex_);
  count_ = limit.counts_.try_emplace(user).first;
  size_t& count = count_->second;
  const size_t left_free = limit.threads_ - std::min(limit.total_ + 1, limit.threads_);
  if (count != 0 && count + 1 > most_for_each_free_thread * left_free) {
    throw Error(
        ErrorCode::kRetriable,
        fmt::format("{} has {} transfers at this DataNode, which keeps the rest of its {} threads for "
                    "others; try later, or raise {}",
                    user.empty() ? "the cluster" : "user " + user, count, limit.threads_, limit.setting_));
  }
  ++count;
  ++limit.total_;
}

UserLimit::Place::~Place() {
  const std::lock_guard lock(limit_.mutex_);
  --limit_.total_;
  if (--count_->second == 0) limit_.counts_.erase(count_);
}

}  // namespace howdah::transfer
