// How the scheduler takes room back. Reservations are worked out afresh at each call, so none goes stale.
#include <algorithm>
#include <utility>

#include "mapreduce/proto/protocols.h"
#include "mapreduce/resource_manager/cluster_scheduler.h"

namespace howdah::mapreduce {

std::vector<ClusterScheduler::ContainerId> ClusterScheduler::Preempt(Instant now) {
  std::vector<ContainerId> preempted;
  for (auto& [address, node] : nodes_) node.reservations.clear();
  PreemptMaster(now, preempted);
  PreemptTasks(now, preempted);
  for (auto& [address, node] : nodes_) node.promised = {};
  for (Attempt* attempt : asking_) attempt->promised = attempt->user->promised = {};
  return preempted;
}

// Without this, a user who queues many long jobs would keep everybody else from starting one.
void ClusterScheduler::PreemptMaster(Instant now, std::vector<ContainerId>& preempted) {
  const auto wealth = [](const Container* master) {
    return std::pair(master->attempt->user->held.masters, master->attempt->rank);
  };
  for (const auto& [name, user] : users_) {
    if (user.without_master.empty() ||
        now < user.without_master.begin()->second->master->since + policy_.preemption_wait) {
      continue;
    }
    const Container* victim = nullptr;
    bool room_is_coming = false;
    for (const auto& [address, node] : nodes_) {
      if (!Accepts(node, user)) continue;
      room_is_coming = room_is_coming || (node.used - node.leaving).masters < node.capacity.masters;
      for (const Container* container : node.containers) {
        if (container->attempt == nullptr || container->id.container != kMasterContainer) continue;
        if (victim == nullptr || wealth(container) > wealth(victim)) victim = container;
      }
    }
    if (room_is_coming || victim == nullptr || wealth(victim).first < user.held.masters + 2) continue;
    preempted.push_back(victim->id);
    Dismiss(victim->id);
    return;
  }
}

// Plays the coming grants through in fair order, and makes room for each as far as that is fair.
void ClusterScheduler::PreemptTasks(Instant now, std::vector<ContainerId>& preempted) {
  std::map<Attempt*, std::map<uint64_t, AskQueue::Waiting>::const_iterator> next_asks;
  for (Attempt* attempt : asking_) next_asks[attempt] = attempt->asks.all().begin();
  for (bool is_neediest = true; !next_asks.empty();) {
    const auto entry =
        std::ranges::min_element(next_asks, {}, [this](const auto& some) { return NeedOf(*some.first); });
    Attempt& taker = *entry->first;
    const auto& [ask, since] = entry->second->second;
    const bool overdue = now >= since + policy_.preemption_wait;
    const std::optional<Eviction> eviction = BestEviction(taker, ask, overdue);
    if (!eviction) {
      is_neediest = is_neediest && overdue && !HoldNode(taker, ask);
      next_asks.erase(entry);
      continue;
    }
    for (const Container* victim : eviction->victims) {
      preempted.push_back(victim->id);
      Dismiss(victim->id);
    }
    const Load load = Load::Of(ask.id(), ask.memory_mb());
    for (Load* promised : {&eviction->node->promised, &taker.promised, &taker.user->promised}) {
      *promised = *promised + load;
    }
    ++eviction->node->reservations[taker.name];
    if (++entry->second == taker.asks.all().end()) next_asks.erase(entry);
  }
}

// Who gives way first: the user with most, then their attempt with most, then its newest container.
std::tuple<double, double, uint64_t> ClusterScheduler::Wealth(const Container& container) const {
  return {Share(container.attempt->user->held), Share(container.attempt->held), container.turn};
}

ClusterScheduler::Load ClusterScheduler::ComingRoom(const Node& node) {
  return node.capacity - node.used + node.leaving - node.promised;
}

// Whether `holder` may lose `part`, beyond what has been `taken`, so that `taker` gets `load`.
bool ClusterScheduler::CanSpare(const Attempt& holder, const Load& part, const Loads& taken,
                                const Attempt& taker, const Load& load) const {
  if (&holder == &taker) return false;
  const bool same_user = holder.user == taker.user;
  const Holder* giver = same_user ? static_cast<const Holder*>(&holder) : holder.user;
  const Holder* getter = same_user ? static_cast<const Holder*>(&taker) : taker.user;
  const auto given = taken.find(giver);
  const Load left = giver->held - part - (given == taken.end() ? Load() : given->second);
  return Share(left) >= Share(getter->held + getter->promised + load);
}

std::optional<ClusterScheduler::Eviction> ClusterScheduler::BestEviction(const Attempt& taker,
                                                                         const pb::Ask& ask, bool overdue) {
  // So that a victim costs the same on a cluster of any size. Each search goes on where the last one ended.
  constexpr size_t kMostCompared = 8;
  const Load load = Load::Of(ask.id(), ask.memory_mb());
  for (auto& [address, node] : nodes_) {
    // Room that is free already needs no promise: an ask that does not take it is waiting for a nearer node.
    if ((overdue || node.leaving.cores > 0) && load.FitsIn(ComingRoom(node)) &&
        MayRun(node, *taker.user, ask))
      return Eviction{&node};
  }
  const auto has_to_spare = [&](const auto& entry) {
    const Attempt& holder = entry.second;
    return holder.held.cores > 0 && CanSpare(holder, {1, holder.least_task_mb}, {}, taker, load);
  };
  if (!overdue || std::ranges::none_of(attempts_, has_to_spare)) return std::nullopt;

  std::optional<Eviction> best;
  auto next = nodes_.upper_bound(last_searched_);
  for (size_t left = nodes_.size(), compared = 0; left > 0 && compared < kMostCompared; --left, ++next) {
    if (next == nodes_.end()) next = nodes_.begin();
    if (!MayRun(next->second, *taker.user, ask)) continue;
    std::optional<Eviction> plan = PlanEviction(next->second, taker, load);
    if (!plan) continue;
    ++compared;
    last_searched_ = next->first;
    if (!best || plan->victims.size() < best->victims.size() ||
        (plan->victims.size() == best->victims.size() &&
         Wealth(*plan->victims[0]) > Wealth(*best->victims[0]))) {
      best = std::move(plan);
    }
  }
  return best;
}

// For a node that lacks the room.
std::optional<ClusterScheduler::Eviction> ClusterScheduler::PlanEviction(Node& node, const Attempt& taker,
                                                                         const Load& load) const {
  Load room = ComingRoom(node);
  Eviction plan{&node};
  Loads taken;
  const auto can_spare = [&](const Container& container) {
    return container.attempt != nullptr && container.load.cores > 0 &&
           CanSpare(*container.attempt, container.load, taken, taker, load);
  };
  std::vector<Container*> candidates;
  std::ranges::copy_if(node.containers, std::back_inserter(candidates),
                       [&](const Container* container) { return can_spare(*container); });
  std::ranges::sort(candidates, std::greater(), [this](const Container* some) { return Wealth(*some); });
  for (Container* container : candidates) {
    if (!can_spare(*container)) continue;
    for (const Holder* giver : std::initializer_list<Holder*>{container->attempt, container->attempt->user}) {
      taken[giver] = taken[giver] + container->load;
    }
    plan.victims.push_back(container);
    room = room + container->load;
    if (load.FitsIn(room)) return plan;
  }
  return std::nullopt;
}

// Lets a node drain for an ask, which smaller ones might otherwise overtake for ever. False if none could run
// it.
bool ClusterScheduler::HoldNode(const Attempt& taker, const pb::Ask& ask) {
  const auto free_mb = [](const Node& node) { return (node.capacity - node.used).memory_mb; };
  Node* roomiest = nullptr;
  for (auto& [address, node] : nodes_) {
    if (MayRun(node, *taker.user, ask) && (roomiest == nullptr || free_mb(node) > free_mb(*roomiest))) {
      roomiest = &node;
    }
  }
  if (roomiest == nullptr) return false;
  // An ask that only lacks a core gets the next one anyway.
  if (std::cmp_less(free_mb(*roomiest), ask.memory_mb()) && roomiest->reservations.empty()) {
    roomiest->reservations[taker.name] = 1;
    roomiest->promised = roomiest->capacity;
  }
  return true;
}

}  // namespace howdah::mapreduce
