#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace howdah::datanode {

// Runs jobs in the order of their arrival, on threads that start when they are first needed.
class WorkQueue {
 public:
  explicit WorkQueue(size_t most_threads) : most_threads_(most_threads) {}

  // Waits for the jobs that have started, and drops the others.
  ~WorkQueue() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    changed_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  // `job` must not throw.
  void Post(std::function<void()> job) {
    const std::lock_guard lock(mutex_);
    jobs_.push_back(std::move(job));
    if (jobs_.size() > idle_threads_ && threads_.size() < most_threads_)
      threads_.emplace_back(&WorkQueue::Work, this);
    changed_.notify_one();
  }

 private:
  void Work() {
    std::unique_lock lock(mutex_);
    while (true) {
      ++idle_threads_;
      changed_.wait(lock, [this] { return stopping_ || !jobs_.empty(); });
      --idle_threads_;
      if (stopping_) return;
      const std::function<void()> job = std::move(jobs_.front());
      jobs_.pop_front();
      lock.unlock();
      job();
      lock.lock();
    }
  }

  const size_t most_threads_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> jobs_;
  std::vector<std::thread> threads_;
  size_t idle_threads_ = 0;
  bool stopping_ = false;
};

}  // namespace howdah::datanode
