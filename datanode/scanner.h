// Reads every replica of a volume once in each period, slowly, and marks those that are corrupt. Its place is
// stored in the volume, so a restart goes on from there.
#pragma once

#include <chrono>
#include <thread>

#include "common/config.h"
#include "datanode/store/replica_store.h"
#include "datanode/throttle.h"

namespace howdah::datanode {

class Scanner {
 public:
  Scanner(const Config& config, ReplicaStore& store, Volume& volume);
  ~Scanner();

 private:
  void Run();
  void ScanSome();
  void Scan(BlockId id);
  void SavePlace();

  const uint64_t bytes_per_second_;
  const std::chrono::milliseconds period_;
  ReplicaStore& store_;
  Volume& volume_;
  ScanRecord place_;
  uint64_t bytes_since_save_ = 0;
  Throttle throttle_;
  std::thread thread_;
};

}  // namespace howdah::datanode
