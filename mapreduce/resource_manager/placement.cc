// How the scheduler gives out free room.
#include <algorithm>
#include <utility>

#include "mapreduce/proto/protocols.h"
#include "mapreduce/resource_manager/cluster_scheduler.h"

namespace howdah::mapreduce {

std::vector<ClusterScheduler::Grant> ClusterScheduler::Schedule(Instant now, Scope scope) {
  std::vector<Grant> grants;
  const bool only_freed = !std::exchange(has_news_, false) && scope == Scope::kChanges;
  if (only_freed && freed_.empty()) return grants;
  ScheduleMasters(grants);
  if (!asking_.empty()) ScheduleTasks(only_freed, now, grants);
  freed_.clear();
  return grants;
}

void ClusterScheduler::ScheduleMasters(std::vector<Grant>& grants) {
  std::vector<User*> waiting;
  for (auto& [name, user] : users_) {
    if (!user.without_master.empty()) waiting.push_back(&user);
  }
  while (!waiting.empty()) {
    User& user = **std::ranges::min_element(waiting, {}, [](const User* some) {
      return std::tuple(some->held.masters, some->last_turn, some->without_master.begin()->first);
    });
    Attempt& oldest = *user.without_master.begin()->second;
    Attempt& smallest = *user.without_master.at(user.sizes.begin()->second);
    const bool has_started = StartMaster(oldest, /*may_overtake=*/false, grants) ||
                             StartMaster(smallest, /*may_overtake=*/true, grants);
    if (!has_started || user.without_master.empty()) std::erase(waiting, &user);
  }
}

bool ClusterScheduler::StartMaster(Attempt& attempt, bool may_overtake, std::vector<Grant>& grants) {
  const auto cost = [&](const Node& node) {
    return std::tuple(Shuns(attempt.master->ask, node), node.used.masters, node.used.cores);
  };
  Node* best = nullptr;
  for (auto& [address, node] : nodes_) {
    const bool has_room = may_overtake ? HasRoomBesideLargerJobs(node, attempt.size)
                                       : node.used.masters < node.capacity.masters;
    if (has_room && Accepts(node, *attempt.user) && (best == nullptr || cost(node) < cost(*best)))
      best = &node;
  }
  if (best == nullptr) return false;
  grants.push_back(
      {best->offer.address(), best->offer.place(), attempt.name, std::move(attempt.master->ask)});
  StopWaitingForMaster(attempt);
  Start({attempt.name, kMasterContainer}, *best, {.masters = 1});
  return true;
}

// An AppMaster's memory follows the size of its job, so a much smaller one fits in the slack. Preempting a
// large job for each small one would instead throw away its running tasks again and again.
bool ClusterScheduler::HasRoomBesideLargerJobs(const Node& node, uint64_t size) {
  constexpr uint64_t kMuchLarger = 10;
  const auto is_peer = [&](const Container* container) {
    return container->id.container == kMasterContainer &&
           (container->attempt == nullptr || container->attempt->size < kMuchLarger * size);
  };
  return node.used.masters < 2 * node.capacity.masters &&
         std::ranges::count_if(node.containers, is_peer) < node.capacity.masters;
}

void ClusterScheduler::ScheduleTasks(bool only_freed, Instant now, std::vector<Grant>& grants) {
  uint64_t least_mb = UINT64_MAX;
  for (const Attempt* attempt : asking_) least_mb = std::min(least_mb, attempt->asks.least_memory_mb());
  const auto is_full = [least = Load::Of(kMasterContainer + 1, least_mb)](const Node* node) {
    return !least.FitsIn(node->capacity - node->used);
  };
  // Idlest first, which spreads a small job over the cluster.
  const auto busyness = [](const Node* node) { return std::pair(node->used.cores, node->used.masters); };
  std::vector<Node*> open;
  if (only_freed) {
    for (const std::string& address : freed_) open.push_back(&nodes_.at(address));
  } else {
    for (auto& [address, node] : nodes_) open.push_back(&node);
  }
  std::erase_if(open, is_full);
  std::ranges::stable_sort(open, {}, busyness);

  for (std::vector<Attempt*> hopeful(asking_.begin(), asking_.end()); !hopeful.empty() && !open.empty();) {
    Attempt& attempt =
        **std::ranges::min_element(hopeful, {}, [this](const Attempt* some) { return NeedOf(*some); });
    const std::optional<Placement> placement = Place(attempt, open, now);
    if (!placement) {
      std::erase(hopeful, &attempt);
      continue;
    }
    Node& node = *placement->node;
    const pb::Ask& ask =
        grants.emplace_back(Grant{node.offer.address(), node.offer.place(), attempt.name, *placement->ask})
            .ask;
    const bool was_reserved = !node.reservations.empty();
    if (was_reserved && --node.reservations[attempt.name] == 0) node.reservations.erase(attempt.name);
    Cancel(attempt.name, ask.id());
    Start({attempt.name, ask.id()}, node, Load::Of(ask.id(), ask.memory_mb()));
    std::erase(open, &node);
    if (!is_full(&node)) open.insert(std::ranges::upper_bound(open, busyness(&node), {}, busyness), &node);
    // What is left of the node is open to those who were passed over.
    if (was_reserved) hopeful.assign(asking_.begin(), asking_.end());
  }
}

std::optional<ClusterScheduler::Placement> ClusterScheduler::Place(const Attempt& attempt,
                                                                   const std::vector<Node*>& open,
                                                                   Instant now) const {
  enum class Nearness { kNode, kRack, kAnywhere };
  static const std::string kAll;
  for (const Nearness nearness : {Nearness::kNode, Nearness::kRack, Nearness::kAnywhere}) {
    if (nearness != Nearness::kAnywhere && !attempt.asks.names_places()) continue;
    for (Node* node : open) {
      const bool is_reserved = node->reservations.contains(attempt.name);
      if (!is_reserved && !node->reservations.empty()) continue;
      const std::string* where = nearness == Nearness::kAnywhere ? &kAll : &node->offer.place();
      if (nearness == Nearness::kRack) {
        const auto rack = racks_.find(*where);
        if (rack == racks_.end()) continue;
        where = &rack->second;
      }
      const AskQueue::Waiting* found = attempt.asks.Find(*where, [&](const AskQueue::Waiting& waiting) {
        const pb::Ask& ask = waiting.ask;
        return Load::Of(ask.id(), ask.memory_mb()).FitsIn(node->capacity - node->used) &&
               (nearness == Nearness::kNode || is_reserved ||
                now >= waiting.since + WaitFor(ask, nearness == Nearness::kRack)) &&
               MayRun(*node, *attempt.user, ask);
      });
      if (found != nullptr) return Placement{node, &found->ask};
    }
  }
  return std::nullopt;
}

// One wait for each better choice that could still come up.
std::chrono::milliseconds ClusterScheduler::WaitFor(const pb::Ask& ask, bool rack_will_do) const {
  bool has_node = false;
  bool has_rack = false;
  for (const std::string& place : ask.places()) {
    has_node = has_node || served_.contains(place);
    const auto rack = racks_.find(place);
    has_rack = has_rack || (rack != racks_.end() && served_.contains(rack->second));
  }
  return policy_.locality_wait * ((has_node ? 1 : 0) + (has_rack && !rack_will_do ? 1 : 0));
}

}  // namespace howdah::mapreduce
