#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "mapreduce/proto/containers.pb.h"

namespace howdah::mapreduce {

// Decides which ask gets which node. It has no threads, clock or network. One thread at a time.
//
// A free core goes to the attempt that has the fewest, and there to an ask that names the node's place.
// An ask that names other live nodes takes it only after waiting for them.
// AppMasters take no core, and share a slice of each node's memory, so they never crowd out their own tasks.
class ClusterScheduler {
 public:
  using Instant = std::chrono::steady_clock::time_point;

  static constexpr uint64_t kMasterMemoryMb = 128;

  struct Grant {
    std::string node;
    std::string attempt;
    pb::Ask ask;
  };
  struct ContainerId {
    std::string attempt;
    uint64_t container;
    auto operator<=>(const ContainerId&) const = default;
  };

  explicit ClusterScheduler(std::chrono::milliseconds locality_wait) : locality_wait_(locality_wait) {}

  void AddNode(const pb::Node& node);
  // Returns the containers that were on it.
  std::vector<ContainerId> RemoveNode(const std::string& address);

  void AddAttempt(const std::string& attempt, const std::string& user);
  // Drops its asks. Its containers hold their room until they are released.
  void RemoveAttempt(const std::string& attempt);

  void Ask(const std::string& name, const pb::Ask& ask, Instant now);
  void Cancel(const std::string& attempt, uint64_t ask);
  // False if no such container was running.
  bool Release(const ContainerId& id);

  // Grants every ask that can run now.
  std::vector<Grant> Schedule(Instant now);

  pb::ClusterCapacity CapacityFor(const std::string& user) const;
  // Whether the attempt waits for a container that no live node could run even when idle.
  bool IsStranded(const std::string& name) const;
  // Whether an attempt with fewer containers than this one is waiting for more.
  bool HoldsUpOthers(const std::string& name) const;

 private:
  struct Node {
    pb::Node offer;
    uint32_t tasks = 0;
    uint32_t masters = 0;
    uint64_t used_mb = 0;
  };
  struct Waiting {
    pb::Ask ask;
    Instant since;
  };
  struct Attempt {
    std::string user;
    uint64_t arrival;
    uint32_t running = 0;
    std::map<uint64_t, Waiting> asks;
    std::map<std::string, std::set<uint64_t>> asks_by_place;
  };
  struct Placed {
    std::string node;
    uint64_t memory_mb;
  };

  static uint32_t MostMasters(const Node& node);
  static uint64_t LargestContainerMb(const Node& node);
  static bool Accepts(const Node& node, const std::string& user);
  static bool Fits(const Node& node, const pb::Ask& ask);
  static void Forget(Attempt& attempt, uint64_t ask);
  bool HasUnshunnedNode(const Attempt& attempt, const pb::Ask& ask) const;
  std::optional<uint64_t> ChooseAsk(const Attempt& attempt, const Node& node, bool local, Instant now) const;
  bool GrantOne(Node& node, bool local, Instant now, std::vector<Grant>& grants);

  std::chrono::milliseconds locality_wait_;
  std::map<std::string, Node> nodes_;
  std::multiset<std::string> places_;
  std::map<std::string, Attempt> attempts_;
  std::map<ContainerId, Placed> containers_;
  uint64_t arrivals_ = 0;
};

}  // namespace howdah::mapreduce
