#include "namenode/blocks/datanodes.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/auth/random.h"
#include "common/log.h"
#include "common/text.h"

namespace howdah::namenode {
namespace {

constexpr size_t kMaxQueuedDeletions = 1 << 20;
constexpr int kMaxDeletionsPerHeartbeat = 4096;
constexpr const char* kRack = "/default-rack";

std::string AddressOf(const proto::DataNodeId& id) {
  return Endpoint{id.ip(), static_cast<uint16_t>(id.transfer_port())}.ToString();
}

bool IsExcluded(const proto::AddBlockRequest& request, const proto::DataNodeId& id) {
  return std::ranges::any_of(request.excluded(),
                             [&](const auto& node) { return node.id().uuid() == id.uuid(); });
}

bool IsFavoured(const proto::AddBlockRequest& request, const proto::DataNodeId& id) {
  return std::ranges::any_of(request.favoured(), [&](const std::string& name) {
    return name == AddressOf(id) || name == fmt::format("{}:{}", id.host(), id.transfer_port());
  });
}

}  // namespace

DataNodes::DataNodes(const Settings& settings, const Clock& clock)
    : settings_(settings), clock_(clock), started_(clock.Now()), random_(auth::RandomNumber()) {}

void DataNodes::SetAuthority(const std::string& cluster_id, uint64_t epoch) {
  authority_.set_cluster_id(cluster_id);
  authority_.set_epoch(epoch);
}

bool DataNodes::IsDead(const Node& node) const {
  return node.is_replaced || clock_.Now() - node.last_heard > settings_.dead_after;
}

bool DataNodes::IsLive(const Node& node) const {
  const bool has_hung_up = node.last_heartbeat && node.last_heartbeat->is_abandoned();
  return node.is_registered && !has_hung_up && !IsDead(node);
}

bool DataNodes::IsFresh(const Node& node) const {
  return IsLive(node) && clock_.Now() - node.last_heard <= settings_.stale_after;
}

DataNodes::Node& DataNodes::Attach(const proto::DataNodeId& id, const std::string& storage_id,
                                   uint32_t number) {
  Node& node = nodes_[id.uuid()];
  node.id = id;
  node.last_heard = clock_.Now();
  Storage& storage = storages_[number];
  if (storage.node != nullptr) std::erase(storage.node->storages, number);
  node.storages.push_back(number);
  storage.node = &node;
  storage.report.set_storage_id(storage_id);
  return node;
}

void DataNodes::Remember(const proto::DataNodeId& id, const std::string& storage_id, uint32_t number) {
  const std::lock_guard lock(mutex_);
  Attach(id, storage_id, number);
}

void DataNodes::Register(const proto::RegisterDataNodeRequest& request, std::span<const uint32_t> numbers) {
  const std::lock_guard lock(mutex_);
  const std::string address = AddressOf(request.node());
  for (auto& [uuid, other] : nodes_) {
    if (AddressOf(other.id) == address) other.is_replaced = true;
  }
  Node& node = nodes_[request.node().uuid()];
  // A volume that the node no longer lists is lost.
  for (const uint32_t number : node.storages) storages_.at(number).report.set_failed(true);
  for (int i = 0; i < request.storages_size(); ++i) {
    Attach(request.node(), request.storages(i).storage_id(), numbers[i]);
    storages_.at(numbers[i]).report = request.storages(i);
  }
  node.deletions.clear();
  node.orders.Clear();
  AnswerHeartbeat(node);
  node.is_registered = true;
  node.is_replaced = false;
  node.last_heartbeat.reset();
  log::Info("DataNode {} has registered at {}", node.id.uuid(), address);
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

std::vector<uint32_t> DataNodes::StoragesOf(const std::string& uuid) const {
  const std::lock_guard lock(mutex_);
  const auto found = nodes_.find(uuid);
  return found == nodes_.end() ? std::vector<uint32_t>() : found->second.storages;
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
  for (const proto::StorageReport& report : request.storages()) {
    if (const auto number = NumberOf(node, report.storage_id())) storages_.at(*number).report = report;
  }
  node.last_heard = clock_.Now();
  node.transfer_count = request.transfer_count();
  node.recent_blocks = 0;
  node.last_heartbeat = std::move(reply);
  node.hold_until =
      node.last_heard + std::min(std::chrono::milliseconds(request.wait_ms()), settings_.stale_after / 2);
  if (!node.deletions.empty() || node.orders.ByteSizeLong() != 0 || request.wait_ms() == 0)
    AnswerHeartbeat(node);
}

void DataNodes::AnswerHeartbeat(Node& node) {
  if (!std::exchange(node.hold_until, std::nullopt)) return;
  proto::HeartbeatResponse response = std::exchange(node.orders, {});
  response.MergeFrom(authority_);
  for (; !node.deletions.empty() && response.deletions_size() < kMaxDeletionsPerHeartbeat;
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
    if (now >= node.hold_until || !node.deletions.empty()) AnswerHeartbeat(node);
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

bool DataNodes::Order(uint32_t storage, const proto::HeartbeatResponse& orders) {
  const std::lock_guard lock(mutex_);
  Node& node = *storages_.at(storage).node;
  if (!IsLive(node)) return false;
  node.orders.MergeFrom(orders);
  AnswerHeartbeat(node);
  return true;
}

std::vector<uint32_t> DataNodes::PlaceMore(
    std::span<const uint32_t> existing,
    const google::protobuf::RepeatedPtrField<proto::DataNodeInfo>& excluded, size_t count,
    uint64_t block_size) {
  proto::AddBlockRequest request;
  *request.mutable_excluded() = excluded;
  proto::LocatedBlock pipeline;
  DescribePipeline(existing, pipeline);
  request.mutable_excluded()->MergeFrom(pipeline.nodes());
  return Place(request, "", count, block_size);
}

std::optional<Candidate> DataNodes::CandidateOf(const Node& node, uint64_t block_size) const {
  if (!IsLive(node)) return std::nullopt;
  std::optional<Candidate> best;
  uint64_t most_room = 0;
  for (const uint32_t number : node.storages) {
    const proto::StorageReport& report = storages_.at(number).report;
    if (report.failed() || report.remaining() <= most_room) continue;
    most_room = report.remaining();
    best = {number, node.transfer_count + node.recent_blocks, IsFresh(node) && most_room >= block_size};
  }
  return best;
}

std::vector<uint32_t> DataNodes::Place(const proto::AddBlockRequest& request, const std::string& writer_host,
                                       size_t count, uint64_t block_size) {
  const std::lock_guard lock(mutex_);
  std::vector<Candidate> candidates;
  for (const auto& [uuid, node] : nodes_) {
    auto candidate = CandidateOf(node, block_size);
    if (!candidate || IsExcluded(request, node.id)) continue;
    candidate->is_favoured = IsFavoured(request, node.id);
    // Both of the request's flags ask that the writer's host get no preference.
    candidate->is_local = request.flags().empty() && node.id.ip() == writer_host;
    candidates.push_back(*candidate);
  }
  std::vector<uint32_t> pipeline = ChoosePipeline(std::move(candidates), count, random_);
  for (const uint32_t number : pipeline) ++storages_.at(number).node->recent_blocks;
  return pipeline;
}

Error DataNodes::ExplainNoPlace(const proto::AddBlockRequest& request) const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> excluded;
  size_t live = 0;
  for (const auto& [uuid, node] : nodes_) {
    if (!IsLive(node)) continue;
    ++live;
    if (IsExcluded(request, node.id)) excluded.push_back(AddressOf(node.id));
  }
  const auto failure = [&](ErrorCode code, std::string_view cause) {
    return Error(code, fmt::format("cannot write {}: {}", Quoted(request.path()), cause));
  };
  if (live == 0) return failure(ErrorCode::kIo, "no DataNode is running; try `howdah cluster status`");
  if (excluded.empty()) {
    return failure(ErrorCode::kNoSpace,
                   "no space is left on any working DataNode volume; delete files or add disks");
  }
  return failure(
      ErrorCode::kIo,
      fmt::format("the client could not use the DataNodes at {}, and no other has room; if it cannot "
                  "reach those addresses, change dfs.datanode.address there",
                  fmt::join(excluded, ", ")));
}

bool DataNodes::AreStillArriving(size_t count) const {
  if (clock_.Now() - started_ >= settings_.startup_grace) return false;
  const std::lock_guard lock(mutex_);
  size_t live = 0;
  size_t awaited = nodes_.empty() ? 1 : 0;
  for (const auto& [uuid, node] : nodes_) {
    live += IsLive(node) ? 1 : 0;
    awaited += node.is_registered || node.is_replaced ? 0 : 1;
  }
  return live < count && awaited != 0;
}

void DataNodes::Describe(uint32_t storage, proto::LocatedBlock& block) const {
  const Storage& known = storages_.at(storage);
  proto::DataNodeInfo& node = *block.add_nodes();
  *node.mutable_id() = known.node->id;
  node.set_rack(kRack);
  block.add_cached(false);
  block.add_storage_types(proto::STORAGE_DISK);
  block.add_storage_ids(known.report.storage_id());
}

void DataNodes::DescribePipeline(std::span<const uint32_t> storages, proto::LocatedBlock& block) const {
  const std::lock_guard lock(mutex_);
  for (const uint32_t storage : storages) Describe(storage, block);
}

void DataNodes::DescribeReplicas(std::span<const uint32_t> storages, const std::string& reader_host,
                                 proto::LocatedBlock& block) const {
  const std::lock_guard lock(mutex_);
  // By doubt, distance and chance. The chance is the same each time that a host asks for a block, so that a
  // second read finds the replica in the page cache.
  std::minstd_rand chance(std::hash<std::string>()(reader_host + std::to_string(block.block().id())));
  std::vector<std::tuple<bool, bool, uint64_t, uint32_t>> ranked;
  for (const uint32_t number : storages) {
    const Storage& storage = storages_.at(number);
    if (storage.report.failed() || IsDead(*storage.node)) continue;
    ranked.emplace_back(!IsFresh(*storage.node), storage.node->id.ip() != reader_host, chance(), number);
  }
  std::ranges::sort(ranked);
  for (const auto& rank : ranked) Describe(std::get<uint32_t>(rank), block);
}

proto::GetDatanodeReportResponse DataNodes::Report(proto::GetDatanodeReportRequest::Filter filter) const {
  using Request = proto::GetDatanodeReportRequest;
  const std::lock_guard lock(mutex_);
  proto::GetDatanodeReportResponse response;
  for (const auto& [uuid, node] : nodes_) {
    if (node.is_replaced ||
        (filter != Request::ALL && filter != (IsLive(node) ? Request::LIVE : Request::DEAD)))
      continue;
    proto::DataNodeInfo& info = *response.add_nodes();
    *info.mutable_id() = node.id;
    info.set_rack(kRack);
    info.set_transfer_count(node.transfer_count);
    const auto silence =
        std::chrono::duration_cast<std::chrono::milliseconds>(clock_.Now() - node.last_heard);
    info.set_last_heard_ms(node.is_registered ? clock_.WallMs() - silence.count() : 0);
    for (const uint32_t number : node.storages) {
      const proto::StorageReport& report = storages_.at(number).report;
      if (report.failed()) continue;
      info.set_capacity(info.capacity() + report.capacity());
      info.set_used(info.used() + report.used());
      info.set_remaining(info.remaining() + report.remaining());
      info.set_replica_count(info.replica_count() + report.replica_count());
    }
    info.set_pool_used(info.used());
    info.set_used_by_others(info.capacity() - std::min(info.capacity(), info.used() + info.remaining()));
  }
  return response;
}

}  // namespace howdah::namenode
