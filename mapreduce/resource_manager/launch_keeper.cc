#include "mapreduce/resource_manager/launch_keeper.h"

#include <utility>

#include "common/log.h"
#include "mapreduce/node_manager/launch_folder.h"

namespace howdah::mapreduce {

LaunchKeeper::LaunchKeeper(const Config& config)
    : config_(config), thread_([this](const std::stop_token& stop) { Work(stop); }) {}

void LaunchKeeper::Keep(const std::string& application, const pb::Launch& launch) {
  const std::lock_guard lock(mutex_);
  kept_[application] = launch;
}

void LaunchKeeper::Release(const std::string& application) {
  const std::lock_guard lock(mutex_);
  released_.push_back(std::move(kept_.extract(application).mapped()));
  changed_.notify_one();
}

void LaunchKeeper::Work(const std::stop_token& stop) {
  // A token lasts a day at a time, so a few renewals may fail.
  constexpr std::chrono::hours kRenewalInterval(1);
  auto renewal = std::chrono::steady_clock::now() + kRenewalInterval;
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    changed_.wait_until(lock, stop, renewal, [this] { return !released_.empty(); });
    const std::vector<pb::Launch> released = std::exchange(released_, {});
    std::map<std::string, pb::Launch> due;
    if (std::chrono::steady_clock::now() >= renewal) {
      due = kept_;
      renewal = std::chrono::steady_clock::now() + kRenewalInterval;
    }
    lock.unlock();
    for (const pb::Launch& launch : released) Remove(launch);
    Renew(due);
    lock.lock();
  }
}

void LaunchKeeper::Renew(const std::map<std::string, pb::Launch>& launches) const {
  for (const auto& [application, launch] : launches) {
    try {
      ConnectHdfs(Path::Resolve("/", config_), config_, {.kind = HdfsLogin::Kind::kClusterKey})
          ->RenewDelegationToken({launch.delegation_token()});
    } catch (const std::exception& error) {
      log::Warning("cannot renew the token of {}: {}", application, error.what());
    }
  }
}

void LaunchKeeper::Remove(const pb::Launch& launch) const {
  try {
    // As the submitter, who chose the path.
    const LaunchFolder folder(launch, config_);
    folder.file_system->Delete(folder.path, true);
    folder.file_system->CancelDelegationToken({launch.delegation_token()});
  } catch (const std::exception& error) {
    log::Warning("cannot clear up {}: {}", launch.folder(), error.what());
  }
}

}  // namespace howdah::mapreduce
