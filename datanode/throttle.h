#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "common/error.h"

namespace howdah::datanode {

// Holds the threads that share it to one rate, together.
class Throttle {
 public:
  // Waits until `bytes` are due, or not at all if the rate is 0. Throws kUnavailable after Stop.
  void Take(uint64_t bytes, uint64_t bytes_per_second) {
    using namespace std::chrono;
    std::unique_lock lock(mutex_);
    if (bytes_per_second != 0) {
      const duration<double> cost(static_cast<double>(bytes) / static_cast<double>(bytes_per_second));
      // The time that the work itself took counts, but a long rest earns no burst.
      due_ = std::max(due_, steady_clock::now() - 100ms) + duration_cast<steady_clock::duration>(cost);
      stopped_.wait_until(lock, steady_clock::time_point(due_), [this] { return is_stopped_; });
    }
    if (is_stopped_) throw Error(ErrorCode::kUnavailable, "the DataNode is stopping");
  }

  // Returns false after Stop.
  bool Rest(std::chrono::milliseconds time) {
    std::unique_lock lock(mutex_);
    return !stopped_.wait_for(lock, time, [this] { return is_stopped_; });
  }

  void Stop() {
    const std::lock_guard lock(mutex_);
    is_stopped_ = true;
    stopped_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable stopped_;
  std::chrono::steady_clock::time_point due_;
  bool is_stopped_ = false;
};

}  // namespace howdah::datanode
