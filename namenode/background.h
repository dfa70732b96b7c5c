// A thread for work that no call should wait behind: the later slices of long jobs, and a regular tick.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace howdah::namenode {

class Background {
 public:
  using Task = std::function<void()>;

  ~Background() { Stop(); }

  void Start(Task tick);
  // Tasks run in order. From any thread; after Stop the task is dropped.
  void Post(Task task);
  // Waits for the running task, and drops the others.
  void Stop();

 private:
  void Run(const Task& tick);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> tasks_;
  bool stopped_ = false;
  std::thread thread_;
};

}  // namespace howdah::namenode
