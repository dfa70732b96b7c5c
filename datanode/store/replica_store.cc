#include "datanode/store/replica_store.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "common/error.h"
#include "common/log.h"
#include "datanode/store/recovery.h"

namespace howdah::datanode {
namespace {

// The record must have been read after `writing`, so that it is at least as new.
proto::ReplicaReport Combine(BlockId id, const std::optional<Writing>& writing, const ReplicaRecord* record) {
  const bool is_stored = record != nullptr && record->state() != proto::REPLICA_TEMPORARY;
  if (is_stored && (!writing || record->state() == proto::REPLICA_FINALIZED)) {
    proto::ReplicaReport replica = ReportOf(id, record->state(), record->stamp(), record->length());
    if (!record->is_ordered_copy()) replica.set_is_from_client(true);
    return replica;
  }
  if (writing) return ReportOf(id, proto::REPLICA_BEING_WRITTEN, writing->stamp, writing->visible.length);
  return ReportOf(id, proto::REPLICA_GONE, 0, 0);
}

// A block is on two volumes if it was copied here while the first was out of service. The better one counts.
auto Merit(const ReplicaRecord& record) {
  return std::tuple(record.stamp(), record.state() != proto::REPLICA_CORRUPT, record.length(),
                    record.state() == proto::REPLICA_FINALIZED);
}

}  // namespace

proto::ReplicaReport ReportOf(BlockId id, proto::ReplicaState state, uint64_t stamp, uint64_t length) {
  proto::ReplicaReport replica;
  replica.set_block_id(id);
  replica.set_state(state);
  replica.set_stamp(stamp);
  replica.set_length(length);
  return replica;
}

void CheckUsable(const proto::ReplicaReport& replica, uint64_t stamp) {
  if (replica.state() == proto::REPLICA_GONE) {
    throw Error(ErrorCode::kReplicaNotFound,
                fmt::format("this DataNode has no replica of block {}", replica.block_id()));
  }
  if (replica.state() == proto::REPLICA_CORRUPT) {
    throw Error(ErrorCode::kCorrupt,
                fmt::format("this DataNode's replica of block {} is corrupt", replica.block_id()));
  }
  if (replica.stamp() < stamp) {
    throw Error(ErrorCode::kReplicaNotFound,
                fmt::format("this DataNode's replica of block {} is stale: its stamp is {}, not {}",
                            replica.block_id(), replica.stamp(), stamp));
  }
}

ReplicaStore::ReplicaStore(const std::vector<VolumeOptions>& options) : volumes_(options) {
  for (const auto& volume : volumes_.all()) NoteLoss(volume->index().highest_id());
}

void ReplicaStore::NoteLoss(BlockId id) {
  for (BlockId seen = highest_lost_id_; seen < id && !highest_lost_id_.compare_exchange_weak(seen, id);) {
  }
}

bool ReplicaStore::MayHaveLost(BlockId id) const {
  return id <= highest_lost_id_ || volumes_.unopened_count() != 0 ||
         !std::ranges::all_of(volumes_.all(), &Volume::in_service);
}

void ReplicaStore::SetListener(Listener listener) {
  const std::lock_guard lock(listener_mutex_);
  listener_ = std::move(listener);
}

void ReplicaStore::Announce(Volume& volume, BlockId id) {
  const std::lock_guard lock(listener_mutex_);
  if (listener_) listener_(volume, id);
}

std::optional<StoredReplica> ReplicaStore::Find(BlockId id) {
  std::optional<StoredReplica> best;
  for (const auto& volume : volumes_.all()) {
    if (!volume->in_service()) continue;
    std::optional<ReplicaIndex::Entry> entry = volume->index().FindWithContents(id);
    if (entry && (!best || Merit(entry->record) > Merit(best->entry.record))) {
      best = {volume.get(), std::move(*entry)};
    }
  }
  return best;
}

OpenReplica ReplicaStore::Open(BlockId id, uint64_t stamp, uint64_t needed_length) {
  const std::optional<Writing> writing = claims_.FindWriting(id, needed_length);
  std::optional<StoredReplica> stored = Find(id);
  if (writing) writing->volume->CheckInService();
  if (!writing && !stored) volumes_.CheckAllInService();
  const proto::ReplicaReport report = Combine(id, writing, stored ? &stored->entry.record : nullptr);
  if (report.state() == proto::REPLICA_CORRUPT) Announce(*stored->volume, id);
  CheckUsable(report, stamp);
  if (!stored) return {};

  const ReplicaRecord record = stored->entry.record;
  Extent extent = ExtentOf(record);
  if (writing && record.in_files() && record.stamp() == writing->stamp &&
      writing->visible.length > extent.length) {
    extent = writing->visible;
  } else if (!writing && record.in_files() && record.state() == proto::REPLICA_AWAITING_RECOVERY &&
             stored->volume->index().IsUnsettled(id) && !claims_.FindWriting(id)) {
    // On a full disk the record cannot catch up with what was acknowledged.
    extent = FindIntactExtent(*stored->volume, id, record);
  }
  try {
    return OpenReplica::Open(*stored->volume, id, std::move(stored->entry), extent);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kCorrupt) throw;
    // It may have been deleted or truncated just now.
    if (const auto now = Find(id); !now || now->entry.record.stamp() != record.stamp()) {
      return Open(id, stamp, needed_length);
    }
    Condemn(id, record, error.what());
    throw;
  }
}

proto::ReplicaReport ReplicaStore::Describe(Volume& volume, BlockId id) {
  std::optional<Writing> writing = claims_.FindWriting(id);
  if (writing && writing->volume != &volume) writing.reset();
  const std::optional<ReplicaRecord> record = volume.index().Find(id);
  return Combine(id, writing, record ? &*record : nullptr);
}

std::vector<proto::ReplicaReport> ReplicaStore::List(Volume& volume, BlockId first, size_t limit) {
  std::vector<proto::ReplicaReport> replicas;
  while (replicas.size() < limit) {
    const auto records = volume.List(first, limit - replicas.size());
    for (const auto& [id, record] : records) {
      if (DropIfDuplicate(volume, id)) continue;
      // The record of an unfinished replica may be older than its writer's last act.
      const proto::ReplicaReport replica =
          record.state() == proto::REPLICA_FINALIZED ? Combine(id, {}, &record) : Describe(volume, id);
      if (replica.state() != proto::REPLICA_GONE) replicas.push_back(replica);
    }
    if (records.empty() || records.back().first == UINT64_MAX) break;
    first = records.back().first + 1;
  }
  return replicas;
}

bool ReplicaStore::DropIfDuplicate(Volume& volume, BlockId id) {
  const auto has_it_too = [&](const auto& other) {
    return other.get() != &volume && other->in_service() && other->index().Find(id);
  };
  if (std::ranges::none_of(volumes_.all(), has_it_too)) return false;
  const std::optional<Claim> claim = claims_.TryTake(id);
  const std::optional<StoredReplica> best = Find(id);
  if (!best || best->volume == &volume) return false;
  if (claim && !volume.index().is_full()) Erase(*claim, volume);
  return true;
}

void ReplicaStore::Delete(std::span<const Deletion> orders) {
  std::map<BlockId, uint64_t> stamps;
  for (const Deletion& order : orders) {
    stamps[order.block_id()] = std::max(stamps[order.block_id()], order.stamp());
  }
  if (!stamps.empty()) NoteLoss(stamps.rbegin()->first);
  std::vector<Claim> claims;
  for (const auto& [id, stamp] : stamps) {
    if (std::optional<Claim> claim = claims_.TakeToDelete(id, stamp)) claims.push_back(std::move(*claim));
  }
  for (const auto& volume : volumes_.all()) {
    if (!volume->in_service()) continue;
    try {
      std::vector<ReplicaIndex::Change> doomed;
      for (const Claim& claim : claims) {
        std::optional<ReplicaRecord> record = volume->index().Find(claim.id());
        if (!record || record->stamp() > stamps[claim.id()]) continue;
        doomed.push_back({.id = claim.id(), .before = std::move(record)});
      }
      volume->Erase(doomed);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kNoSpace) {
        // The NameNode repeats its order as soon as it hears that they are still here, so that has to wait.
        const std::lock_guard lock(undeleted_mutex_);
        for (const auto& [id, stamp] : stamps) undeleted_[volume.get()].insert(id);
        continue;
      }
      log::Warning("cannot delete replicas in {}: {}; check its disk", volume->folder().path(), error.what());
    }
    // The NameNode may expect the replica on any volume.
    for (const auto& [id, stamp] : stamps) Announce(*volume, id);
  }
}

void ReplicaStore::Tend(Volume& volume) {
  volume.Probe();
  if (volume.Resume()) SettleIdle(volume);
  if (volume.index().is_full()) return;
  const std::lock_guard lock(undeleted_mutex_);
  for (const BlockId id : std::exchange(undeleted_[&volume], {})) Announce(volume, id);
}

void ReplicaStore::SettleIdle(Volume& volume) try {
  for (const BlockId id : volume.index().ListUnsettled()) {
    const std::optional<Claim> claim = claims_.TryTake(id);
    if (!claim || !volume.index().IsUnsettled(id)) continue;
    Settle(volume, id);
    Announce(volume, id);
  }
} catch (const Error& error) {
  log::Warning("cannot put away the unfinished replicas in {}: {}; check its disk for space and errors",
               volume.folder().path(), error.what());
}

void ReplicaStore::Erase(const Claim& claim, Volume& volume) {
  NoteLoss(claim.id());
  if (std::optional<ReplicaRecord> record = volume.index().Find(claim.id())) {
    volume.Erase({{.id = claim.id(), .before = std::move(record)}});
  }
  Announce(volume, claim.id());
}

std::optional<StoredReplica> ReplicaStore::FindSettled(const Claim& claim) {
  std::optional<StoredReplica> replica = Find(claim.id());
  if (!replica || !replica->volume->index().IsUnsettled(claim.id())) return replica;
  Settle(*replica->volume, claim.id());
  return Find(claim.id());
}

bool ReplicaStore::Verify(BlockId id, const std::function<void(uint64_t)>& pace) {
  OpenReplica replica;
  try {
    replica = Open(id, 0, 0);
    replica.ReadVerified([&](std::string_view bytes, auto) { pace(bytes.size()); });
    return true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kCorrupt) throw;
    Condemn(id, replica.record, error.what());
    return false;
  }
}

void ReplicaStore::Condemn(BlockId id, const ReplicaRecord& seen, std::string_view reason) {
  const std::optional<Claim> claim = claims_.TryTake(id);
  if (!claim) return;
  const std::optional<StoredReplica> replica = Find(id);
  if (replica && replica->entry.record.SerializeAsString() == seen.SerializePartialAsString()) {
    Condemn(*claim, *replica, reason);
  }
}

void ReplicaStore::Condemn(const Claim& claim, const StoredReplica& replica, std::string_view reason) {
  log::Warning(
      "the replica of block {} in {} is corrupt: {}; it will be replaced. If this repeats, replace the disk",
      claim.id(), replica.volume->folder().path(), reason);
  ReplicaRecord after = replica.entry.record;
  after.set_state(proto::REPLICA_CORRUPT);
  replica.volume->Rewrite(claim.id(), replica.entry, after);
  Announce(*replica.volume, claim.id());
}

}  // namespace howdah::datanode
