#include "namenode/blocks/datanodes.h"

#include <algorithm>

#include "common/auth/random.h"
#include "common/log.h"

namespace howdah::namenode {
namespace {

using Info = proto::DataNodeInfo;

constexpr size_t kMaxQueuedDeletions = 1 << 20;
constexpr int kMaxDeletionsPerHeartbeat = 4096;
constexpr int kMaxQueuedChecks = 4096;
// A heartbeat says that earlier deletions are done, but their report travels on another connection.
constexpr auto kTimeToSettle = std::chrono::seconds(1);

}  // namespace

std::string AddressOf(const proto::DataNodeId& id) {
  return Endpoint{id.ip(), static_cast<uint16_t>(id.transfer_port())}.ToString();
}

DataNodes::DataNodes(const Settings& settings, const Clock& clock, const SafeMode& safe_mode)
    : settings_(settings),
      clock_(clock),
      safe_mode_(safe_mode),
      started_(clock.Now()),
      random_(auth::RandomNumber()) {}

void DataNodes::SetAuthority(const std::string& cluster_id, uint64_t epoch, uint64_t incarnation) {
  const std::lock_guard lock(mutex_);
  if (authority_.has_epoch() && epoch == authority_.epoch()) return;
  authority_.set_cluster_id(cluster_id);
  authority_.set_epoch(epoch);
  authority_.set_incarnation(incarnation);
  for (auto& [uuid, node] : nodes_) {
    BeginSession(node);
    AnswerHeartbeat(node);
  }
}

void DataNodes::SetRules(HostRules rules) {
  const std::lock_guard lock(mutex_);
  rules_ = std::move(rules);
  for (auto& [uuid, node] : nodes_) ApplyRules(node);
}

bool DataNodes::Admits(const proto::DataNodeId& id) const {
  const std::lock_guard lock(mutex_);
  return rules_.Admits(id);
}

void DataNodes::ApplyRules(Node& node) {
  node.is_barred = !rules_.Admits(node.id);
  if (node.is_barred) node.is_registered = false;
  if (const bool is_excluded = rules_.Excludes(node.id); is_excluded != (node.service != Info::IN_SERVICE)) {
    node.service = is_excluded ? Info::DECOMMISSIONING : Info::IN_SERVICE;
    node.blocks_to_copy.reset();
    log::Info("DataNode {} is {}", AddressOf(node.id), is_excluded ? "decommissioning" : "back in service");
  }
  const std::string rack = rules_.RackOf(node.id).value_or(
      node.scripted_rack.empty() ? std::string(kDefaultRack) : node.scripted_rack);
  std::erase(nodes_of_rack_[node.rack], &node);
  if (nodes_of_rack_[node.rack].empty()) nodes_of_rack_.erase(node.rack);
  node.rack = std::ranges::find(racks_, rack) - racks_.begin();
  if (node.rack == racks_.size()) racks_.push_back(rack);
  rack_of_host_[node.id.ip()] = node.rack;
  nodes_of_rack_[node.rack].push_back(&node);
  nodes_of_host_[node.id.ip()].insert(&node);
}

bool DataNodes::IsDead(const Node& node) const {
  return node.is_replaced || node.is_barred || clock_.Now() - node.last_heard > settings_.dead_after;
}

bool DataNodes::IsLive(const Node& node) const {
  const bool has_hung_up = node.last_heartbeat && node.last_heartbeat->is_abandoned();
  return node.is_registered && !has_hung_up && !IsDead(node);
}

bool DataNodes::IsFresh(const Node& node) const {
  return IsLive(node) && clock_.Now() - node.last_heard <= settings_.stale_after;
}

Presence DataNodes::PresenceOf(const Storage& storage) const {
  const Node& node = *storage.node;
  if (storage.report.failed() || IsDead(node)) return Presence::kLost;
  const bool has_settled = node.heard_since && clock_.Now() - *node.heard_since >= kTimeToSettle;
  return storage.has_reported && has_settled && IsFresh(node) ? Presence::kSure : Presence::kDoubtful;
}

DataNodes::Node& DataNodes::Attach(const proto::DataNodeId& id, const std::string& rack,
                                   const std::string& storage_id, uint32_t number) {
  const auto [entry, is_new] = nodes_.try_emplace(id.uuid());
  Node& node = entry->second;
  if (is_new) {
    node.index = by_index_.size();
    by_index_.push_back(&node);
  }
  node.id = id;
  node.scripted_rack = rack;
  node.last_heard = clock_.Now();
  ApplyRules(node);
  Storage& storage = storages_[number];
  if (storage.node != nullptr) std::erase(storage.node->storages, number);
  node.storages.push_back(number);
  storage = {.node = &node};
  storage.report.set_storage_id(storage_id);
  return node;
}

void DataNodes::Remember(const proto::DataNodeId& id, const std::string& rack, const std::string& storage_id,
                         uint32_t number, bool is_lost) {
  const std::lock_guard lock(mutex_);
  Attach(id, rack, storage_id, number);
  storages_.at(number).report.set_failed(is_lost);
}

void DataNodes::BeginSession(Node& node) {
  ++node.session;
  node.heard_since.reset();
  node.orders.Clear();
}

void DataNodes::Register(const proto::RegisterDataNodeRequest& request, const std::string& rack,
                         std::span<const uint32_t> numbers) {
  const std::lock_guard lock(mutex_);
  const std::string address = AddressOf(request.node());
  for (auto& [uuid, other] : nodes_) {
    if (AddressOf(other.id) == address) other.is_replaced = true;
  }
  for (int i = 0; i < request.storages_size(); ++i) {
    Attach(request.node(), rack, request.storages(i).storage_id(), numbers[i]);
    storages_.at(numbers[i]).report = request.storages(i);
  }
  Node& node = nodes_.at(request.node().uuid());
  for (const uint32_t number : node.storages) {
    Storage& storage = storages_.at(number);
    storage.is_listed = std::ranges::count(numbers, number) != 0;
    if (!storage.is_listed) storage.report.set_failed(true);
  }
  node.deletions.clear();
  BeginSession(node);
  AnswerHeartbeat(node);
  node.is_registered = !node.is_barred;
  node.is_stopping = false;
  node.is_replaced = false;
  node.unopened_volumes = request.failed_volumes();
  node.last_heartbeat.reset();
  log::Info("DataNode {} has registered at {}, in the rack {}", node.id.uuid(), address, racks_[node.rack]);
}

std::optional<uint32_t> DataNodes::NumberOf(const Node& node, const std::string& storage_id) const {
  for (const uint32_t number : node.storages) {
    if (storages_.at(number).report.storage_id() == storage_id) return number;
  }
  return std::nullopt;
}

std::optional<uint32_t> DataNodes::FindStorage(const std::string& uuid, const std::string& storage_id) const {
  const std::lock_guard lock(mutex_);
  const auto found = nodes_.find(uuid);
  if (found == nodes_.end() || !found->second.is_registered) return std::nullopt;
  return NumberOf(found->second, storage_id);
}

std::optional<DataNodes::Member> DataNodes::FindNode(const std::string& uuid) const {
  const std::lock_guard lock(mutex_);
  const auto found = nodes_.find(uuid);
  if (found == nodes_.end()) return std::nullopt;
  return Member{found->second.index, found->second.storages};
}

std::vector<uint32_t> DataNodes::StoragesOf(const std::string& uuid) const {
  return FindNode(uuid).value_or(Member()).storages;
}

std::string DataNodes::StorageIdOf(uint32_t storage) const {
  const std::lock_guard lock(mutex_);
  return storages_.at(storage).report.storage_id();
}

void DataNodes::OnFullReport(uint32_t storage) {
  const std::lock_guard lock(mutex_);
  Storage& reported = storages_.at(storage);
  reported.has_reported = true;
  reported.node->last_report_ms = clock_.WallMs();
}

void DataNodes::SetBlocksToCopy(const std::string& uuid, uint64_t count) {
  const std::lock_guard lock(mutex_);
  Node& node = nodes_.at(uuid);
  if (node.service != Info::DECOMMISSIONING) return;
  node.blocks_to_copy = count;
  if (count != 0) return;
  node.service = Info::DECOMMISSIONED;
  log::Info("DataNode {} is decommissioned, and may be stopped", AddressOf(node.id));
}

void DataNodes::OnHeartbeat(const proto::HeartbeatRequest& request, HeartbeatReply reply) {
  const std::lock_guard lock(mutex_);
  const auto found = nodes_.find(request.uuid());
  if (found == nodes_.end() || !found->second.is_registered || IsDead(found->second)) {
    proto::HeartbeatResponse response = authority_;
    response.set_register_again(true);
    reply.Send(response);
    return;
  }
  Node& node = found->second;
  // What was decided before it fell silent may no longer be safe.
  if (!IsFresh(node)) BeginSession(node);
  for (const proto::StorageReport& report : request.storages()) {
    if (const auto number = NumberOf(node, report.storage_id())) storages_.at(*number).report = report;
  }
  node.last_heard = clock_.Now();
  if (!node.heard_since && request.highest_epoch() == authority_.epoch()) node.heard_since = node.last_heard;
  node.transfer_count = request.transfer_count();
  node.recent_blocks = 0;
  node.last_heartbeat = std::move(reply);
  node.hold_until =
      node.last_heard + std::min(std::chrono::milliseconds(request.wait_ms()), settings_.stale_after / 2);
  if (HasDeletionsDue(node) || node.orders.ByteSizeLong() != 0 || request.wait_ms() == 0)
    AnswerHeartbeat(node);
}

void DataNodes::OnStopAnnounced(const std::string& uuid) {
  const std::lock_guard lock(mutex_);
  if (const auto found = nodes_.find(uuid); found != nodes_.end()) found->second.is_stopping = true;
}

bool DataNodes::HasDeletionsDue(const Node& node) const {
  return !node.deletions.empty() && !safe_mode_.is_on();
}

void DataNodes::AnswerHeartbeat(Node& node) {
  if (!std::exchange(node.hold_until, std::nullopt)) return;
  proto::HeartbeatResponse response = std::exchange(node.orders, {});
  response.MergeFrom(authority_);
  for (; HasDeletionsDue(node) && response.deletions_size() < kMaxDeletionsPerHeartbeat;
       node.deletions.pop_front()) {
    auto& deletion = *response.add_deletions();
    deletion.set_block_id(node.deletions.front().first);
    deletion.set_stamp(node.deletions.front().second);
  }
  node.last_heartbeat->Send(response);
}

void DataNodes::AnswerDueHeartbeats() {
  const std::lock_guard lock(mutex_);
  const auto now = clock_.Now();
  for (auto& [uuid, node] : nodes_) {
    if (now >= node.hold_until || HasDeletionsDue(node)) AnswerHeartbeat(node);
  }
}

// Orders gather until the next tick, so that a run of deletions costs a DataNode few syncs.
void DataNodes::OrderDeletion(uint32_t storage, uint64_t block_id, uint64_t stamp) {
  const std::lock_guard lock(mutex_);
  const auto found = storages_.find(storage);
  if (found == storages_.end()) return;
  Node& node = *found->second.node;
  if (node.is_registered && node.deletions.size() < kMaxQueuedDeletions)
    node.deletions.emplace_back(block_id, stamp);
}

void DataNodes::OrderCheck(uint32_t storage, uint64_t block_id, const std::string& reporter) {
  const std::lock_guard lock(mutex_);
  Node& node = *storages_.at(storage).node;
  if (!IsLive(node) || node.orders.checks_size() >= kMaxQueuedChecks) return;
  proto::HeartbeatResponse::Check& check = *node.orders.add_checks();
  check.set_block_id(block_id);
  check.set_reporter(reporter);
  AnswerHeartbeat(node);
}

bool DataNodes::Order(uint32_t storage, const proto::HeartbeatResponse& orders) {
  const std::lock_guard lock(mutex_);
  Node& node = *storages_.at(storage).node;
  if (!IsLive(node)) return false;
  node.orders.MergeFrom(orders);
  AnswerHeartbeat(node);
  return true;
}

DataNodes::Standing DataNodes::StandingOf(uint32_t storage) const {
  const std::lock_guard lock(mutex_);
  const Storage& known = storages_.at(storage);
  return {known.node->id.uuid(), IsLive(*known.node), PresenceOf(known) == Presence::kLost};
}

size_t DataNodes::CountQueuedDeletions() const {
  const std::lock_guard lock(mutex_);
  size_t count = 0;
  for (const auto& [uuid, node] : nodes_) count += IsDead(node) ? 0 : node.deletions.size();
  return count;
}

void DataNodes::AwaitOnly(const std::set<std::string>& uuids) {
  const std::lock_guard lock(mutex_);
  for (auto& [uuid, node] : nodes_) node.is_awaited = uuids.contains(uuid);
}

bool DataNodes::AreStillArriving(size_t count) const {
  if (clock_.Now() - started_ >= settings_.startup_grace) return false;
  const std::lock_guard lock(mutex_);
  size_t live = 0;
  size_t awaited = 0;
  const auto is_expected = [&](uint32_t number) {
    return PresenceOf(storages_.at(number)) != Presence::kLost;
  };
  for (const auto& [uuid, node] : nodes_) {
    if (node.service != Info::IN_SERVICE) continue;
    live += IsLive(node) ? 1 : 0;
    awaited +=
        node.is_awaited && !node.is_registered && std::ranges::any_of(node.storages, is_expected) ? 1 : 0;
  }
  return live < count && (awaited != 0 || live == 0);
}

}  // namespace howdah::namenode
