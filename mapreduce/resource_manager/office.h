#pragma once

#include "common/auth/cluster_key.h"
#include "ha/election.h"
#include "mapreduce/resource_manager/tenure.h"

namespace howdah::mapreduce {

// Whether this ResourceManager is the active one. Under HA that takes an election; without, only the store.
class Office {
 public:
  // `id` is empty without HA.
  Office(const ManagerSettings& settings, const std::string& id, const Endpoint& address,
         const auth::ClusterKey& key);
  ~Office();

  // From any thread. As Tenure::Serve, and the error says why we are not active.
  void Serve(const std::function<void(Tables&)>& action);
  bool IsActive();
  // Whether it is the one that should be active.
  bool IsElected() { return Term().has_value(); }

  // From one thread, each tick: begins, ticks or ends the tenure. It may wait for the file system.
  void Tick();

 private:
  std::optional<uint64_t> Term();
  void Begin(uint64_t term);
  void End();

  const ManagerSettings& settings_;
  const auth::ClusterKey key_;
  StateStore store_;
  uint64_t known_epoch_ = 0;
  uint64_t tenure_term_ = 0;
  int64_t misses_ = 0;
  std::mutex mutex_;              // Guards the next three.
  std::optional<uint64_t> term_;  // While we are elected.
  std::string obstacle_;          // To beginning.
  std::unique_ptr<Tenure> tenure_;
  std::optional<ha::Election> election_;
};

}  // namespace howdah::mapreduce
