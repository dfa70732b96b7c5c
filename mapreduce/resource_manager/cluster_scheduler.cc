#include "mapreduce/resource_manager/cluster_scheduler.h"

#include <algorithm>
#include <tuple>

#include "mapreduce/proto/protocols.h"

namespace howdah::mapreduce {
namespace {

bool Shuns(const pb::Ask& ask, const std::string& place) {
  return std::count(ask.shunned_places().begin(), ask.shunned_places().end(), place) > 0;
}

}  // namespace

void ClusterScheduler::AddNode(const pb::Node& node) {
  nodes_[node.address()] = {node};
  places_.insert(node.place());
}

std::vector<ClusterScheduler::ContainerId> ClusterScheduler::RemoveNode(const std::string& address) {
  std::vector<ContainerId> lost;
  for (const auto& [id, placed] : containers_) {
    if (placed.node == address) lost.push_back(id);
  }
  for (const ContainerId& id : lost) Release(id);
  places_.erase(places_.find(nodes_.at(address).offer.place()));
  nodes_.erase(address);
  return lost;
}

void ClusterScheduler::AddAttempt(const std::string& attempt, const std::string& user) {
  attempts_[attempt] = {.user = user, .arrival = ++arrivals_};
}

void ClusterScheduler::RemoveAttempt(const std::string& attempt) { attempts_.erase(attempt); }

void ClusterScheduler::Ask(const std::string& name, const pb::Ask& ask, Instant now) {
  Attempt& attempt = attempts_.at(name);
  attempt.asks[ask.id()] = {ask, now};
  for (const std::string& place : ask.places()) attempt.asks_by_place[place].insert(ask.id());
}

void ClusterScheduler::Cancel(const std::string& attempt, uint64_t ask) {
  Forget(attempts_.at(attempt), ask);
}

void ClusterScheduler::Forget(Attempt& attempt, uint64_t ask) {
  const auto entry = attempt.asks.extract(ask);
  if (entry.empty()) return;
  for (const std::string& place : entry.mapped().ask.places()) attempt.asks_by_place[place].erase(ask);
}

bool ClusterScheduler::Release(const ContainerId& id) {
  const auto entry = containers_.extract(id);
  if (entry.empty()) return false;
  Node& node = nodes_.at(entry.mapped().node);
  node.used_mb -= entry.mapped().memory_mb;
  --(id.container == kMasterContainer ? node.masters : node.tasks);
  if (const auto attempt = attempts_.find(id.attempt); attempt != attempts_.end()) --attempt->second.running;
  return true;
}

uint32_t ClusterScheduler::MostMasters(const Node& node) {
  return std::max<uint64_t>(1, node.offer.memory_mb() / 8 / kMasterMemoryMb);
}

uint64_t ClusterScheduler::LargestContainerMb(const Node& node) {
  return node.offer.memory_mb() - MostMasters(node) * kMasterMemoryMb;
}

bool ClusterScheduler::Accepts(const Node& node, const std::string& user) {
  return !node.offer.has_only_user() || node.offer.only_user() == user;
}

bool ClusterScheduler::Fits(const Node& node, const pb::Ask& ask) {
  return ask.memory_mb() <= node.offer.memory_mb() - node.used_mb &&
         (ask.id() == kMasterContainer ? node.masters < MostMasters(node) : node.tasks < node.offer.cores());
}

bool ClusterScheduler::HasUnshunnedNode(const Attempt& attempt, const pb::Ask& ask) const {
  return std::ranges::any_of(nodes_, [&](const auto& entry) {
    const Node& node = entry.second;
    return !Shuns(ask, node.offer.place()) && Accepts(node, attempt.user) &&
           ask.memory_mb() <= LargestContainerMb(node);
  });
}

std::optional<uint64_t> ClusterScheduler::ChooseAsk(const Attempt& attempt, const Node& node, bool local,
                                                    Instant now) const {
  if (attempt.asks.empty() || !Accepts(node, attempt.user)) return std::nullopt;
  // Only the oldest candidate is tried, so that a decision costs the same however many asks wait.
  const Waiting* candidate = &attempt.asks.begin()->second;
  if (local) {
    const auto near = attempt.asks_by_place.find(node.offer.place());
    if (near == attempt.asks_by_place.end() || near->second.empty()) return std::nullopt;
    candidate = &attempt.asks.at(*near->second.begin());
  } else if (now < candidate->since + locality_wait_ &&
             std::ranges::any_of(
                 candidate->ask.places(), [&](const auto& place) { return places_.contains(place); })) {
    return std::nullopt;
  }
  if (Shuns(candidate->ask, node.offer.place()) && HasUnshunnedNode(attempt, candidate->ask))
    return std::nullopt;
  return Fits(node, candidate->ask) ? std::optional(candidate->ask.id()) : std::nullopt;
}

bool ClusterScheduler::GrantOne(Node& node, bool local, Instant now, std::vector<Grant>& grants) {
  std::pair<const std::string, Attempt>* neediest = nullptr;
  uint64_t ask = 0;
  for (auto& entry : attempts_) {
    const Attempt& attempt = entry.second;
    if (neediest != nullptr && std::tie(neediest->second.running, neediest->second.arrival) <
                                   std::tie(attempt.running, attempt.arrival)) {
      continue;
    }
    if (const std::optional<uint64_t> chosen = ChooseAsk(attempt, node, local, now)) {
      neediest = &entry;
      ask = *chosen;
    }
  }
  if (neediest == nullptr) return false;

  auto& [name, attempt] = *neediest;
  const Grant& grant = grants.emplace_back(Grant{node.offer.address(), name, attempt.asks.at(ask).ask});
  Forget(attempt, ask);
  ++attempt.running;
  ++(ask == kMasterContainer ? node.masters : node.tasks);
  node.used_mb += grant.ask.memory_mb();
  containers_[{name, ask}] = {grant.node, grant.ask.memory_mb()};
  return true;
}

std::vector<ClusterScheduler::Grant> ClusterScheduler::Schedule(Instant now) {
  std::vector<Grant> grants;
  if (std::ranges::all_of(attempts_, [](const auto& entry) { return entry.second.asks.empty(); }))
    return grants;
  std::vector<Node*> idlest_first;
  idlest_first.reserve(nodes_.size());
  for (auto& [address, node] : nodes_) idlest_first.push_back(&node);
  std::ranges::stable_sort(idlest_first, {},
                           [](const Node* node) { return std::tie(node->tasks, node->masters); });

  // One to each node in turn, which spreads a small job over the cluster.
  for (const bool local : {true, false}) {
    for (std::vector<Node*> open = idlest_first; !open.empty();) {
      std::erase_if(open, [&](Node* node) { return !GrantOne(*node, local, now, grants); });
    }
  }
  return grants;
}

pb::ClusterCapacity ClusterScheduler::CapacityFor(const std::string& user) const {
  pb::ClusterCapacity capacity;
  capacity.set_nodes(nodes_.size());
  for (const auto& [address, node] : nodes_) {
    if (!Accepts(node, user)) continue;
    capacity.set_slots(capacity.slots() + node.offer.cores());
    capacity.set_largest_container_mb(std::max(capacity.largest_container_mb(), LargestContainerMb(node)));
  }
  return capacity;
}

bool ClusterScheduler::HoldsUpOthers(const std::string& name) const {
  const auto own = attempts_.find(name);
  return own != attempts_.end() && std::ranges::any_of(attempts_, [&](const auto& entry) {
           return !entry.second.asks.empty() && entry.second.running < own->second.running;
         });
}

bool ClusterScheduler::IsStranded(const std::string& name) const {
  const Attempt& attempt = attempts_.at(name);
  if (attempt.asks.empty()) return false;
  const uint64_t memory_mb = attempt.asks.begin()->second.ask.memory_mb();
  return std::ranges::none_of(nodes_, [&](const auto& entry) {
    return Accepts(entry.second, attempt.user) && memory_mb <= LargestContainerMb(entry.second);
  });
}

}  // namespace howdah::mapreduce
