// The thread that keeps blocks replicated. It works in slices, and holds the store for at most a quarter of
// the time.
#pragma once

#include <atomic>
#include <thread>

#include "namenode/blocks/foreman.h"
#include "namenode/blocks/watcher.h"

namespace howdah::namenode {

class Healer {
 public:
  Healer(Cluster& cluster, Store& store, const auth::Caller& itself)
      : cluster_(cluster), store_(store), itself_(itself) {}
  ~Healer() { Stop(); }

  void Start() { thread_ = std::thread(&Healer::Run, this); }
  void Stop();

  Foreman& foreman() { return foreman_; }

 private:
  void Run();
  template <typename Part>
  bool Step(Part& part, Mode mode);

  Cluster& cluster_;
  Store& store_;
  const auth::Caller& itself_;
  Watcher watcher_;
  Foreman foreman_;
  std::chrono::steady_clock::duration held_{};  // The store's lock, since the last rest.
  std::atomic<bool> is_stopping_ = false;
  std::thread thread_;
};

}  // namespace howdah::namenode
