// Where the steps of a login that may block are run, away from the event loops.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace howdah::rpc {

struct Channel;

// Starts a thread when a job finds none free, up to a limit. A connection has one job here at most.
class LoginThreads {
 public:
  ~LoginThreads() { Stop(); }

  // `step` must not throw. It is dropped if the channel closes first.
  void Post(std::shared_ptr<Channel> channel, std::function<void()> step);
  // Waits for the jobs that have begun, and drops the others. Nothing may be posted from then on.
  void Stop();

 private:
  struct Job {
    std::shared_ptr<Channel> channel;
    std::function<void()> step;
  };

  void Work();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> jobs_;
  size_t jobs_after_pruning_ = 0;
  size_t free_threads_ = 0;
  bool is_stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace howdah::rpc
