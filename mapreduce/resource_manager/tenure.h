#pragma once

#include "common/boot_clock.h"
#include "mapreduce/resource_manager/tables.h"

namespace howdah::mapreduce {

// One spell as the active ResourceManager, from taking the store over until losing it. Threads may share it.
//
// Three things keep one that has been replaced from doing harm. It cannot change the store; nodes and
// AppMasters ignore it once they have heard a higher epoch; and after any pause in which it might have been
// replaced, it does nothing until the store has proved to be its own.
class Tenure {
 public:
  // `store` has been taken over, and must outlive the tenure.
  Tenure(const ManagerSettings& settings, StateStore& store, const auth::ClusterKey& key);
  ~Tenure() { Close(); }

  // Calls `action`, then schedules. Throws kStandby while we cannot be sure of being active.
  void Serve(const std::function<void(Tables&)>& action);
  bool IsServing();
  void Tick();
  // Whether we have learnt of a successor, or the store is gone.
  bool IsOver();
  // Drops the tables and the calls that they hold, without waiting for the file system.
  // Returns the highest epoch known.
  uint64_t Close();

 private:
  bool IsSure();
  void Execute(const std::function<void()>& action);

  uint64_t epoch_;
  std::mutex mutex_;  // Guards the next five.
  std::optional<Tables> tables_;
  uint64_t highest_epoch_ = epoch_;
  BootTime last_tick_ = BootNow();  // The machine's sleep is a pause too.
  int doubts_ = 0;
  uint64_t ticks_ = 0;
  StateWriter writer_;
  LaunchKeeper keeper_;
  std::optional<RackWatcher> racks_;
};

}  // namespace howdah::mapreduce
