// The scheduler's books: who holds what, and where.
#include "mapreduce/resource_manager/cluster_scheduler.h"

#include <algorithm>
#include <utility>

#include "mapreduce/proto/protocols.h"

namespace howdah::mapreduce {

ClusterScheduler::Load ClusterScheduler::Load::Of(uint64_t container, uint64_t memory_mb) {
  // Beyond any node, and far from overflowing a sum.
  constexpr uint64_t kMostMb = uint64_t{1} << 40;
  if (container == kMasterContainer) return {.masters = 1};
  return {.cores = 1, .memory_mb = static_cast<int64_t>(std::min(memory_mb, kMostMb))};
}

ClusterScheduler::Load ClusterScheduler::Load::operator+(const Load& other) const {
  return {cores + other.cores, memory_mb + other.memory_mb, masters + other.masters};
}

ClusterScheduler::Load ClusterScheduler::Load::operator-(const Load& other) const {
  return {cores - other.cores, memory_mb - other.memory_mb, masters - other.masters};
}

bool ClusterScheduler::Load::FitsIn(const Load& room) const {
  return masters > 0 ? masters <= room.masters : cores <= room.cores && memory_mb <= room.memory_mb;
}

void ClusterScheduler::AddNode(const pb::Node& offer) {
  const uint64_t masters = std::max<uint64_t>(1, offer.memory_mb() / 8 / kMasterMemoryMb);
  nodes_[offer.address()] = {
      .offer = offer,
      .capacity = {offer.cores(), static_cast<int64_t>(offer.memory_mb() - masters * kMasterMemoryMb),
                   static_cast<int64_t>(masters)}};
  Survey();
}

void ClusterScheduler::SetResponsive(const std::string& address, bool responsive) {
  if (std::exchange(nodes_.at(address).responsive, responsive) != responsive) Survey();
}

std::vector<ClusterScheduler::ContainerId> ClusterScheduler::RemoveNode(const std::string& address) {
  std::vector<ContainerId> lost;
  const auto node = nodes_.find(address);
  if (node == nodes_.end()) return lost;
  for (const Container* container : node->second.containers) lost.push_back(container->id);
  for (const ContainerId& id : lost) Release(id);
  nodes_.erase(node);
  Survey();
  return lost;
}

void ClusterScheduler::SetRacks(Racks racks) {
  if (racks == racks_) return;
  racks_ = std::move(racks);
  for (Attempt* attempt : asking_) attempt->asks.Reindex(racks_);
  Survey();
}

void ClusterScheduler::DropReservations(const std::string& name) {
  for (auto& [address, node] : nodes_) has_news_ |= node.reservations.erase(name) != 0;
}

void ClusterScheduler::Survey() {
  has_news_ = true;
  total_ = {};
  served_.clear();
  for (const auto& [address, node] : nodes_) {
    total_ = total_ + node.capacity;
    if (!node.responsive) continue;
    served_.insert(node.offer.place());
    if (const auto rack = racks_.find(node.offer.place()); rack != racks_.end()) served_.insert(rack->second);
  }
}

void ClusterScheduler::AddAttempt(const std::string& name, const std::string& user, uint64_t rank,
                                  uint64_t size) {
  Attempt& attempt = attempts_[name];
  attempt.name = name;
  attempt.rank = rank;
  attempt.size = std::max<uint64_t>(size, 1);
  attempt.user = &users_[user];
  attempt.user->name = user;
  ++attempt.user->attempts;
}

void ClusterScheduler::RemoveAttempt(const std::string& name) {
  Attempt& attempt = attempts_.at(name);
  for (const uint64_t container : ContainersOf(name)) Dismiss({name, container});
  DropReservations(name);
  asking_.erase(&attempt);
  StopWaitingForMaster(attempt);
  if (--attempt.user->attempts == 0) users_.erase(users_.find(attempt.user->name));
  attempts_.erase(attempts_.find(name));
}

void ClusterScheduler::Ask(const std::string& name, const pb::Ask& ask, Instant now) {
  Attempt& attempt = attempts_.at(name);
  has_news_ = true;
  if (ask.id() == kMasterContainer) {
    attempt.master = {ask, now};
    attempt.user->without_master[attempt.rank] = &attempt;
    attempt.user->sizes.emplace(attempt.size, attempt.rank);
  } else if (!containers_.contains({name, ask.id()})) {
    attempt.asks.Add(ask, now, racks_);
    asking_.insert(&attempt);
  }
}

void ClusterScheduler::StopWaitingForMaster(Attempt& attempt) {
  attempt.master.reset();
  attempt.user->without_master.erase(attempt.rank);
  attempt.user->sizes.erase({attempt.size, attempt.rank});
}

bool ClusterScheduler::Cancel(const std::string& name, uint64_t ask) {
  Attempt& attempt = attempts_.at(name);
  if (!attempt.asks.Remove(ask)) return false;
  if (attempt.asks.empty()) {
    asking_.erase(&attempt);
    DropReservations(name);
  }
  return true;
}

void ClusterScheduler::Adopt(const ContainerId& id, const std::string& address, uint64_t memory_mb) {
  if (!containers_.contains(id)) Start(id, nodes_.at(address), Load::Of(id.container, memory_mb));
}

void ClusterScheduler::Start(const ContainerId& id, Node& node, const Load& load) {
  Container& container = containers_[id] = {.id = id, .node = &node, .load = load, .turn = ++turns_};
  node.containers.push_back(&container);
  node.used = node.used + load;
  const auto attempt = attempts_.find(id.attempt);
  if (attempt == attempts_.end()) {
    node.leaving = node.leaving + load;
    return;
  }
  container.attempt = &attempt->second;
  if (load.cores > 0) attempt->second.least_task_mb = std::min(attempt->second.least_task_mb, load.memory_mb);
  for (Holder* holder : std::initializer_list<Holder*>{container.attempt, container.attempt->user}) {
    holder->held = holder->held + load;
    if (id.container != kMasterContainer) holder->last_turn = turns_;
  }
}

void ClusterScheduler::Dismiss(const ContainerId& id) {
  Container& container = containers_.at(id);
  Attempt* attempt = std::exchange(container.attempt, nullptr);
  if (attempt == nullptr) return;
  attempt->held = attempt->held - container.load;
  attempt->user->held = attempt->user->held - container.load;
  container.node->leaving = container.node->leaving + container.load;
}

bool ClusterScheduler::Release(const ContainerId& id) {
  const auto entry = containers_.find(id);
  if (entry == containers_.end()) return false;
  Dismiss(id);
  Node& node = *entry->second.node;
  node.used = node.used - entry->second.load;
  node.leaving = node.leaving - entry->second.load;
  node.containers.remove(&entry->second);
  freed_.insert(node.offer.address());
  containers_.erase(entry);
  return true;
}

double ClusterScheduler::Share(const Load& load) const {
  const auto fraction = [](int64_t part, int64_t whole) {
    return static_cast<double>(part) / static_cast<double>(std::max<int64_t>(whole, 1));
  };
  return std::max(fraction(load.cores, total_.cores), fraction(load.memory_mb, total_.memory_mb));
}

ClusterScheduler::Need ClusterScheduler::NeedOf(const Attempt& attempt) const {
  const User& user = *attempt.user;
  return {Share(user.held + user.promised), user.last_turn, Share(attempt.held + attempt.promised),
          attempt.last_turn, attempt.rank};
}

bool ClusterScheduler::Accepts(const Node& node, const User& user) {
  return node.responsive && (!node.offer.has_only_user() || node.offer.only_user() == user.name);
}

bool ClusterScheduler::CouldRun(const Node& node, const User& user, const pb::Ask& ask) {
  return Accepts(node, user) && Load::Of(ask.id(), ask.memory_mb()).FitsIn(node.capacity);
}

bool ClusterScheduler::Shuns(const pb::Ask& ask, const Node& node) {
  return std::ranges::count(ask.shunned_places(), node.offer.place()) > 0;
}

bool ClusterScheduler::MayRun(const Node& node, const User& user, const pb::Ask& ask) const {
  if (!CouldRun(node, user, ask)) return false;
  return !Shuns(ask, node) || std::ranges::none_of(nodes_, [&](const auto& other) {
    return !Shuns(ask, other.second) && CouldRun(other.second, user, ask);
  });
}

const std::string* ClusterScheduler::NodeOf(const ContainerId& id) const {
  const auto entry = containers_.find(id);
  return entry == containers_.end() ? nullptr : &entry->second.node->offer.address();
}

std::vector<uint64_t> ClusterScheduler::ContainersOf(const std::string& name) const {
  std::vector<uint64_t> ids;
  for (auto entry = containers_.lower_bound({name, 0});
       entry != containers_.end() && entry->first.attempt == name; ++entry) {
    ids.push_back(entry->first.container);
  }
  return ids;
}

pb::Usage ClusterScheduler::UsageOf(const std::string& name) const {
  const Attempt& attempt = attempts_.at(name);
  pb::Usage usage;
  usage.set_containers(attempt.held.cores + attempt.held.masters);
  usage.set_memory_mb(attempt.held.memory_mb + attempt.held.masters * kMasterMemoryMb);
  usage.set_wanted_mb(attempt.asks.memory_mb() + (attempt.master ? kMasterMemoryMb : 0));
  if (const std::string* node = NodeOf({name, kMasterContainer})) usage.set_master_node(*node);
  return usage;
}

pb::ClusterCapacity ClusterScheduler::CapacityFor(const std::string& user) const {
  User candidate;
  candidate.name = user;
  pb::ClusterCapacity capacity;
  for (const auto& [address, node] : nodes_) {
    if (node.responsive) capacity.set_nodes(capacity.nodes() + 1);
    if (!Accepts(node, candidate)) continue;
    capacity.set_slots(capacity.slots() + node.offer.cores());
    capacity.set_largest_container_mb(
        std::max<uint64_t>(capacity.largest_container_mb(), node.capacity.memory_mb));
  }
  return capacity;
}

pb::NodeList ClusterScheduler::Nodes() const {
  pb::NodeList list;
  for (const auto& [address, node] : nodes_) {
    pb::NodeList::Entry& entry = *list.add_nodes();
    entry.set_address(address);
    entry.set_place(node.offer.place());
    entry.set_is_responsive(node.responsive);
    entry.set_cores(node.capacity.cores);
    entry.set_used_cores(node.used.cores);
    entry.set_memory_mb(node.capacity.memory_mb);
    entry.set_used_memory_mb(node.used.memory_mb);
    entry.set_masters(node.used.masters);
  }
  return list;
}

bool ClusterScheduler::HoldsUpOthers(const std::string& name) const {
  const Attempt& own = attempts_.at(name);
  return std::ranges::any_of(asking_, [&](const Attempt* other) {
    return other->user == own.user ? Share(other->held) < Share(own.held)
                                   : Share(other->user->held) < Share(own.user->held);
  });
}

bool ClusterScheduler::IsStranded(const std::string& name) const {
  const Attempt& attempt = attempts_.at(name);
  if (!attempt.master && attempt.asks.empty()) return false;
  const pb::Ask& ask = attempt.master ? attempt.master->ask : attempt.asks.all().begin()->second.ask;
  return std::ranges::none_of(nodes_,
                              [&](const auto& entry) { return CouldRun(entry.second, *attempt.user, ask); });
}

}  // namespace howdah::mapreduce
