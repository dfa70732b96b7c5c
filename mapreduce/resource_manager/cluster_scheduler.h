#pragma once

#include <list>
#include <optional>
#include <tuple>

#include "mapreduce/proto/node_list.pb.h"
#include "mapreduce/resource_manager/ask_queue.h"

namespace howdah::mapreduce {

// Decides which ask gets which node, and which container must make way. It has no threads, clock or network.
// One thread at a time.
//
// A share is the larger of the fractions of the cluster's cores and memory that tasks hold. Free room goes to
// the user with the least share, and there to the attempt with the least; equals take turns. An ask waits a
// while for a node that it names, and as long again for one in the same rack.
//
// AppMasters take no core, and have a slice of each node's memory to themselves. So neither they nor tasks
// can crowd the others out. When the slices are full, a job may still start beside those ten times its size.
class ClusterScheduler {
 public:
  static constexpr uint64_t kMasterMemoryMb = 128;

  struct Policy {
    std::chrono::milliseconds locality_wait;
    std::chrono::milliseconds preemption_wait;
  };
  struct Grant {
    std::string node;
    std::string place;
    std::string attempt;
    pb::Ask ask;
  };
  struct ContainerId {
    std::string attempt;
    uint64_t container;
    auto operator<=>(const ContainerId&) const = default;
  };

  explicit ClusterScheduler(Policy policy) : policy_(policy) {}

  void AddNode(const pb::Node& offer);
  // A node that is not responsive keeps its containers, but gets no more.
  void SetResponsive(const std::string& address, bool responsive);
  // Returns the containers that were on it.
  std::vector<ContainerId> RemoveNode(const std::string& address);
  void SetRacks(Racks racks);

  // A user's AppMasters start in the order of `rank`, which no two attempts share. `size` is the most tasks
  // that it could run at once.
  void AddAttempt(const std::string& name, const std::string& user, uint64_t rank, uint64_t size);
  // Drops its asks, and dismisses its containers.
  void RemoveAttempt(const std::string& name);

  void Ask(const std::string& name, const pb::Ask& ask, Instant now);
  // False if the ask was not waiting.
  bool Cancel(const std::string& name, uint64_t ask);
  // Counts a container that runs already. If its attempt is unknown, it is dismissed.
  void Adopt(const ContainerId& id, const std::string& address, uint64_t memory_mb);
  // The container is being stopped: it no longer counts towards a share, but holds its room until Release.
  void Dismiss(const ContainerId& id);
  // False if no such container was running.
  bool Release(const ContainerId& id);

  enum class Scope {
    kAll,
    kChanges,  // Passes over what only the passing of time has made possible, so a call with no news is free.
  };
  // Grants every ask that can run now.
  std::vector<Grant> Schedule(Instant now, Scope scope);
  // Dismisses containers in favour of asks that have waited too long, and returns them. The holder is always
  // left with as large a share as the taker gets, so nothing is taken back and forth. Call it regularly.
  std::vector<ContainerId> Preempt(Instant now);

  // Null unless the container runs.
  const std::string* NodeOf(const ContainerId& id) const;
  std::vector<uint64_t> ContainersOf(const std::string& name) const;
  pb::Usage UsageOf(const std::string& name) const;
  pb::ClusterCapacity CapacityFor(const std::string& user) const;
  pb::NodeList Nodes() const;
  // Whether the attempt waits for a container that no live node could run even when idle.
  bool IsStranded(const std::string& name) const;
  // Whether a user or an attempt with a smaller share than this one's is waiting for more.
  bool HoldsUpOthers(const std::string& name) const;

 private:
  struct Load {
    int64_t cores = 0;
    int64_t memory_mb = 0;
    int64_t masters = 0;

    static Load Of(uint64_t container, uint64_t memory_mb);
    Load operator+(const Load& other) const;
    Load operator-(const Load& other) const;
    bool FitsIn(const Load& room) const;
  };
  // A user or an attempt.
  struct Holder {
    Load held;
    Load promised;  // Only during Preempt.
    uint64_t last_turn = 0;
  };
  struct Attempt;
  struct User : Holder {
    std::string name;
    size_t attempts = 0;
    std::map<uint64_t, Attempt*> without_master;    // By rank.
    std::set<std::pair<uint64_t, uint64_t>> sizes;  // Of those, each with its rank.
  };
  struct Attempt : Holder {
    std::string name;
    User* user;
    uint64_t rank;
    uint64_t size;
    std::optional<AskQueue::Waiting> master;
    AskQueue asks;
    int64_t least_task_mb = INT64_MAX;  // Of all that it has had.
  };
  struct Container;
  struct Node {
    pb::Node offer;
    Load capacity;
    Load used;
    Load leaving;   // The part of `used` that has been dismissed.
    Load promised;  // Only during Preempt.
    bool responsive = true;
    std::list<Container*> containers;
    // While there are any, only these attempts get tasks here, and so many each.
    std::map<std::string, int> reservations;
  };
  struct Container {
    ContainerId id;
    Node* node;
    Load load;
    uint64_t turn;
    Attempt* attempt;  // Null once it is dismissed.
  };
  struct Placement {
    Node* node;
    const pb::Ask* ask;
  };
  struct Eviction {
    Node* node;
    std::vector<Container*> victims;
  };
  using Loads = std::map<const Holder*, Load>;
  using Need = std::tuple<double, uint64_t, double, uint64_t, uint64_t>;

  // In cluster_scheduler.cc: the books.
  double Share(const Load& load) const;
  // Less is needier.
  Need NeedOf(const Attempt& attempt) const;
  static bool Accepts(const Node& node, const User& user);
  static bool CouldRun(const Node& node, const User& user, const pb::Ask& ask);
  static bool Shuns(const pb::Ask& ask, const Node& node);
  bool MayRun(const Node& node, const User& user, const pb::Ask& ask) const;
  void Start(const ContainerId& id, Node& node, const Load& load);
  static void StopWaitingForMaster(Attempt& attempt);
  void DropReservations(const std::string& name);
  void Survey();

  // In placement.cc.
  void ScheduleMasters(std::vector<Grant>& grants);
  bool StartMaster(Attempt& attempt, bool may_overtake, std::vector<Grant>& grants);
  static bool HasRoomBesideLargerJobs(const Node& node, uint64_t size);
  void ScheduleTasks(bool only_freed, Instant now, std::vector<Grant>& grants);
  std::optional<Placement> Place(const Attempt& attempt, const std::vector<Node*>& open, Instant now) const;
  std::chrono::milliseconds WaitFor(const pb::Ask& ask, bool rack_will_do) const;

  // In preemption.cc.
  void PreemptMaster(Instant now, std::vector<ContainerId>& preempted);
  void PreemptTasks(Instant now, std::vector<ContainerId>& preempted);
  std::optional<Eviction> BestEviction(const Attempt& taker, const pb::Ask& ask, bool overdue);
  static Load ComingRoom(const Node& node);
  bool CanSpare(const Attempt& holder, const Load& part, const Loads& taken, const Attempt& taker,
                const Load& load) const;
  std::optional<Eviction> PlanEviction(Node& node, const Attempt& taker, const Load& load) const;
  std::tuple<double, double, uint64_t> Wealth(const Container& container) const;
  bool HoldNode(const Attempt& taker, const pb::Ask& ask);

  Policy policy_;
  Racks racks_;
  std::map<std::string, Node> nodes_;
  Load total_;                    // Of all nodes.
  std::set<std::string> served_;  // The places and racks that have a responsive node.
  std::map<std::string, User> users_;
  std::map<std::string, Attempt> attempts_;
  std::set<Attempt*> asking_;  // For tasks.
  std::map<ContainerId, Container> containers_;
  uint64_t turns_ = 0;
  // Since the last Schedule: where containers have ended, and whether anything else may allow a grant.
  std::set<std::string> freed_;
  bool has_news_ = false;
  std::string last_searched_;  // For victims.
};

}  // namespace howdah::mapreduce
