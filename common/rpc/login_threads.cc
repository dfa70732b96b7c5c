#include "common/rpc/login_threads.h"

#include <pthread.h>

#include <system_error>

#include "common/rpc/open_call.h"

namespace howdah::rpc {
namespace {

constexpr size_t kMostThreads = 16;

}  // namespace

void LoginThreads::Post(std::shared_ptr<Channel> channel, std::function<void()> step) {
  const std::lock_guard lock(mutex_);
  // While every thread is stuck, the jobs of those who have left must not pile up.
  if (jobs_.size() > 2 * jobs_after_pruning_) {
    std::erase_if(jobs_, [](const Job& job) { return job.channel->outbox.is_closed(); });
    jobs_after_pruning_ = jobs_.size();
  }
  if (jobs_.size() >= free_threads_ && threads_.size() < kMostThreads) {
    try {
      threads_.emplace_back(&LoginThreads::Work, this);
      ++free_threads_;
    } catch (const std::system_error&) {
      if (threads_.empty()) throw;
    }
  }
  jobs_.push_back({std::move(channel), std::move(step)});
  changed_.notify_one();
}

void LoginThreads::Work() {
  pthread_setname_np(pthread_self(), "login");
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return is_stopping_ || !jobs_.empty(); });
    if (is_stopping_) return;
    --free_threads_;
    {
      const Job job = std::move(jobs_.front());
      jobs_.pop_front();
      lock.unlock();
      if (!job.channel->outbox.is_closed()) job.step();
    }
    lock.lock();
    ++free_threads_;
  }
}

void LoginThreads::Stop() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
    jobs_.clear();
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
}

}  // namespace howdah::rpc
