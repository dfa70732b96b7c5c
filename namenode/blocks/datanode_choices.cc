// The part of DataNodes that chooses nodes for writers and readers, and describes them.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/text.h"
#include "namenode/blocks/datanodes.h"

namespace howdah::namenode {
namespace {

using Info = proto::DataNodeInfo;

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

std::optional<Candidate> DataNodes::CandidateOf(const Node& node, uint64_t block_size) const {
  if (!IsLive(node) || node.is_stopping || node.service != Info::IN_SERVICE) return std::nullopt;
  std::optional<Candidate> best;
  uint64_t most_room = 0;
  for (const uint32_t number : node.storages) {
    const proto::StorageReport& report = storages_.at(number).report;
    if (report.failed() || report.remaining() <= most_room) continue;
    most_room = report.remaining();
    best = {.storage = number,
            .load = node.transfer_count + node.recent_blocks,
            .is_healthy = IsFresh(node) && most_room >= block_size,
            .rack = node.rack};
  }
  return best;
}

// The writer's own nodes and some at random, so that a block costs the same on a cluster of any size. They
// come in pairs from a rack, for the second replica and the third. Empty if the cluster is small.
std::vector<const DataNodes::Node*> DataNodes::Sample(const std::string& writer_host, size_t count) const {
  const size_t pairs = 4 + count;
  std::vector<const Node*> sample;
  if (by_index_.size() <= 4 * pairs) return sample;
  if (const auto own = nodes_of_host_.find(writer_host); own != nodes_of_host_.end())
    sample.assign(own->second.begin(), own->second.end());
  for (size_t pair = 0; pair < pairs; ++pair) {
    const Node* first = by_index_[random_() % by_index_.size()];
    const std::vector<const Node*>& rack = nodes_of_rack_.at(first->rack);
    const Node* second = rack[random_() % std::max<size_t>(rack.size() - 1, 1)];
    sample.insert(sample.end(), {first, second == first ? rack.back() : second});
  }
  std::ranges::sort(sample);
  sample.erase(std::unique(sample.begin(), sample.end()), sample.end());
  return sample;
}

std::vector<uint32_t> DataNodes::Place(const proto::AddBlockRequest& request, const std::string& writer_host,
                                       size_t count, uint64_t block_size,
                                       std::span<const uint32_t> existing) {
  const std::lock_guard lock(mutex_);
  std::set<uint32_t> taken;
  std::vector<uint32_t> racks;
  for (const uint32_t number : existing) {
    taken.insert(storages_.at(number).node->index);
    racks.push_back(storages_.at(number).node->rack);
  }
  const auto candidates_among = [&](const auto& nodes) {
    std::vector<Candidate> candidates;
    for (const Node* node : nodes) {
      auto candidate = CandidateOf(*node, block_size);
      if (!candidate || taken.contains(node->index) || IsExcluded(request, node->id)) continue;
      candidate->is_favoured = IsFavoured(request, node->id);
      // Both of the request's flags ask that the writer's host get no preference.
      candidate->is_local = request.flags().empty() && node->id.ip() == writer_host;
      candidates.push_back(*candidate);
    }
    return candidates;
  };
  std::vector<Candidate> candidates;
  if (request.favoured().empty()) candidates = candidates_among(Sample(writer_host, count));
  std::erase_if(candidates, [](const Candidate& candidate) { return !candidate.is_healthy; });
  const auto is_elsewhere = [&](const Candidate& candidate) { return candidate.rack != candidates[0].rack; };
  if (candidates.size() < count ||
      (nodes_of_rack_.size() > 1 && std::ranges::none_of(candidates, is_elsewhere)))
    candidates = candidates_among(by_index_);
  std::vector<uint32_t> pipeline = ChoosePipeline(std::move(candidates), count, random_, std::move(racks));
  for (const uint32_t number : pipeline) ++storages_.at(number).node->recent_blocks;
  return pipeline;
}

std::vector<uint32_t> DataNodes::PlaceMore(std::span<const uint32_t> existing,
                                           const google::protobuf::RepeatedPtrField<Info>& excluded,
                                           size_t count, uint64_t block_size) {
  proto::AddBlockRequest request;
  *request.mutable_excluded() = excluded;
  return Place(request, "", count, block_size, existing);
}

Error DataNodes::ExplainNoPlace(const proto::AddBlockRequest& request) const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> excluded;
  size_t live = 0;
  size_t in_service = 0;
  for (const auto& [uuid, node] : nodes_) {
    if (!IsLive(node) || node.is_stopping) continue;
    ++live;
    in_service += node.service == Info::IN_SERVICE ? 1 : 0;
    if (IsExcluded(request, node.id))
      excluded.push_back(fmt::format("{} (host name {})", AddressOf(node.id), Printable(node.id.host())));
  }
  const auto failure = [&](ErrorCode code, std::string_view cause) {
    return Error(code, fmt::format("cannot write {}: {}", Quoted(request.path()), cause));
  };
  if (live == 0) return failure(ErrorCode::kIo, "no DataNode is running; try `howdah cluster status`");
  if (in_service == 0) return failure(ErrorCode::kIo, "every running DataNode is in dfs.hosts.exclude");
  if (excluded.empty()) {
    return failure(ErrorCode::kNoSpace,
                   "no space is left on any working DataNode volume; delete files or add disks");
  }
  return failure(
      ErrorCode::kIo,
      fmt::format("the client could not use the DataNodes at {}, and no other has room; if it cannot "
                  "reach those addresses, change dfs.datanode.address there, or "
                  "dfs.datanode.hostname for a client with dfs.client.use.datanode.hostname",
                  fmt::join(excluded, ", ")));
}

void DataNodes::Describe(const Node& node, Info& info) const {
  *info.mutable_id() = node.id;
  info.set_rack(racks_[node.rack]);
  if (node.service != Info::IN_SERVICE) info.set_service(node.service);
}

void DataNodes::Describe(uint32_t storage, proto::LocatedBlock& block) const {
  const Storage& known = storages_.at(storage);
  Describe(*known.node, *block.add_nodes());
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
  const auto reader_rack = rack_of_host_.find(reader_host);
  // By doubt, distance and chance. The chance is the same each time that a host asks for a block, so that a
  // second read finds the replica in the page cache.
  std::minstd_rand chance(std::hash<std::string>()(reader_host + std::to_string(block.block().id())));
  std::vector<std::tuple<bool, bool, int, uint64_t, uint32_t>> ranked;
  for (const uint32_t number : storages) {
    const Storage& storage = storages_.at(number);
    const Node& node = *storage.node;
    if (storage.report.failed() || IsDead(node)) continue;
    const bool shares_rack = reader_rack != rack_of_host_.end() && reader_rack->second == node.rack;
    const int distance = node.id.ip() == reader_host ? 0 : (shares_rack ? 1 : 2);
    ranked.emplace_back(!IsFresh(node) || node.is_stopping, node.service == Info::DECOMMISSIONED, distance,
                        chance(), number);
  }
  std::ranges::sort(ranked);
  for (const auto& rank : ranked) Describe(std::get<uint32_t>(rank), block);
}

proto::Overview DataNodes::Overview() const {
  const std::lock_guard lock(mutex_);
  proto::Overview overview;
  for (const auto& [uuid, node] : nodes_) {
    // Taking a decommissioned node off dfs.hosts is how an operator says that it is gone for good.
    if (node.is_replaced || (node.is_barred && node.service != Info::DECOMMISSIONING)) continue;
    proto::Overview::Node& entry = *overview.add_nodes();
    entry.set_is_live(IsLive(node));
    entry.set_is_stale(IsLive(node) && !IsFresh(node));
    entry.set_failed_volumes(node.unopened_volumes);
    if (node.service == Info::DECOMMISSIONING && node.blocks_to_copy)
      entry.set_blocks_to_copy(*node.blocks_to_copy);
    Info& info = *entry.mutable_info();
    Describe(node, info);
    info.set_transfer_count(node.transfer_count);
    const auto silence =
        std::chrono::duration_cast<std::chrono::milliseconds>(clock_.Now() - node.last_heard);
    info.set_last_heard_ms(node.is_registered ? clock_.WallMs() - silence.count() : 0);
    info.set_last_report_ms(node.last_report_ms);
    for (const uint32_t number : node.storages) {
      const Storage& storage = storages_.at(number);
      const proto::StorageReport& report = storage.report;
      if (!storage.has_reported && PresenceOf(storage) != Presence::kLost) entry.set_is_unreported(true);
      if (report.failed()) {
        if (node.is_registered && storage.is_listed) entry.set_failed_volumes(entry.failed_volumes() + 1);
        continue;
      }
      info.set_capacity(info.capacity() + report.capacity());
      info.set_used(info.used() + report.used());
      info.set_remaining(info.remaining() + report.remaining());
      info.set_replica_count(info.replica_count() + report.replica_count());
    }
    info.set_pool_used(info.used());
    info.set_used_by_others(info.capacity() - std::min(info.capacity(), info.used() + info.remaining()));
  }
  return overview;
}

ClusterView DataNodes::View() const {
  const std::lock_guard lock(mutex_);
  ClusterView view;
  view.nodes.resize(nodes_.size());
  std::set<uint32_t> usable_racks;
  for (const auto& [uuid, node] : nodes_) {
    NodeView& seen = view.nodes[node.index];
    seen = {.uuid = uuid,
            .rack = node.rack,
            .service = node.service,
            .is_live = IsLive(node),
            .is_fresh = IsFresh(node),
            .session = node.session,
            .storages = node.storages};
    uint64_t used = 0;
    uint64_t capacity = 0;
    for (const uint32_t number : node.storages) {
      const Storage& storage = storages_.at(number);
      const Presence presence = PresenceOf(storage);
      view.storages[number] = {node.index, presence};
      if (presence == Presence::kLost) continue;
      seen.is_usable = !seen.is_leaving();
      if (!node.is_stopping) seen.room = std::max(seen.room, storage.report.remaining());
      used += storage.report.used();
      capacity += storage.report.capacity();
    }
    seen.fullness = static_cast<double>(used) / static_cast<double>(std::max<uint64_t>(capacity, 1));
    if (!seen.is_usable) continue;
    ++view.usable_nodes;
    usable_racks.insert(node.rack);
  }
  view.usable_racks = usable_racks.size();
  return view;
}

}  // namespace howdah::namenode
