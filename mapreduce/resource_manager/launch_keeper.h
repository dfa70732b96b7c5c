#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "common/config.h"
#include "mapreduce/proto/containers.pb.h"

namespace howdah::mapreduce {

// Looks after what applications hold in the file system, on a thread of its own: renews the delegation
// token of each while it runs, and at its end deletes its folder and cancels the token.
class LaunchKeeper {
 public:
  explicit LaunchKeeper(const Config& config);

  void Keep(const std::string& application, const pb::Launch& launch);
  void Release(const std::string& application);

 private:
  void Work(const std::stop_token& stop);
  void Renew(const std::map<std::string, pb::Launch>& launches) const;
  void Remove(const pb::Launch& launch) const;

  const Config& config_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<std::string, pb::Launch> kept_;
  std::vector<pb::Launch> released_;
  std::jthread thread_;
};

}  // namespace howdah::mapreduce
