#include "datanode/store/replica_store.h"

#include <fmt/core.h>

#include "common/error.h"
#include "datanode/store/recovery.h"

namespace howdah::datanode {
namespace {

// A reader may have learnt the length from a node further down the pipeline, which acknowledges earlier.
constexpr std::chrono::seconds kWaitForWriter{3};

void CheckUsable(const proto::ReplicaReport& replica, uint64_t stamp) {
  if (replica.state() == proto::REPLICA_GONE) {
    throw Error(ErrorCode::kReplicaNotFound,
                fmt::format("this DataNode has no replica of block {}", replica.block_id()));
  }
  if (replica.stamp() < stamp) {
    throw Error(ErrorCode::kReplicaNotFound,
                fmt::format("this DataNode's replica of block {} is stale: its stamp is {}, not {}",
                            replica.block_id(), replica.stamp(), stamp));
  }
}

}  // namespace

void OpenReplica::Read(uint64_t offset, std::span<char> bytes, std::string& checksums) const {
  if (files) return files->Read(offset, bytes, checksums);
  contents.copy(bytes.data(), bytes.size(), offset);
  checksums.assign(contents, length + kind.SizeFor(offset), kind.SizeFor(bytes.size()));
}

ReplicaStore::ReplicaStore(VolumeOptions options) : volume_(std::move(options)) { RecoverVolume(volume_); }

void ReplicaStore::SetListener(std::function<void(BlockId)> listener) {
  const std::lock_guard lock(mutex_);
  listener_ = std::move(listener);
}

OpenReplica ReplicaStore::Open(BlockId id, uint64_t stamp, uint64_t needed_length) {
  volume_.CheckInService();
  // In this order, the record is at least as new as what the writer had published.
  const std::optional<Writing> writing = FindWriting(id, needed_length);
  std::optional<ReplicaIndex::Entry> entry = volume_.index().FindWithContents(id);
  CheckUsable(Combine(id, writing, entry ? std::optional(entry->record) : std::nullopt), stamp);
  if (!entry) return OpenReplica();

  const ReplicaRecord& record = entry->record;
  const transfer::ChunkChecksums kind(record.checksum());
  if (!record.in_files())
    return {.kind = kind, .length = record.length(), .contents = std::move(entry->contents)};
  Extent extent{record.length(), record.last_checksum()};
  if (writing && writing->visible.length > extent.length) extent = writing->visible;
  if (extent.length == 0) return {.kind = kind};
  try {
    return {.kind = kind, .length = extent.length, .files = volume_.OpenForReading(id, kind, extent)};
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNotFound) throw;
    CheckUsable(Describe(id), stamp);  // It may have been deleted just now.
    throw Error(ErrorCode::kCorrupt, error.what());
  }
}

uint64_t ReplicaStore::VisibleLength(BlockId id, uint64_t stamp) {
  volume_.CheckInService();
  const proto::ReplicaReport replica = Describe(id);
  CheckUsable(replica, stamp);
  return replica.length();
}

proto::ReplicaReport ReplicaStore::Describe(BlockId id) {
  const std::optional<Writing> writing = FindWriting(id);
  return Combine(id, writing, volume_.index().Find(id));
}

std::vector<proto::ReplicaReport> ReplicaStore::List(BlockId first, size_t limit) {
  std::vector<proto::ReplicaReport> replicas;
  for (const auto& [id, record] : volume_.index().List(first, limit)) {
    replicas.push_back(Combine(id, FindWriting(id), record));
  }
  return replicas;
}

proto::ReplicaReport ReplicaStore::Combine(BlockId id, const std::optional<Writing>& writing,
                                           const std::optional<ReplicaRecord>& record) {
  const auto report = [id](proto::ReplicaState state, uint64_t stamp, uint64_t length) {
    proto::ReplicaReport replica;
    replica.set_block_id(id);
    replica.set_state(state);
    replica.set_stamp(stamp);
    replica.set_length(length);
    return replica;
  };
  if (record && (!writing || record->state() == proto::REPLICA_FINALIZED)) {
    return report(record->state(), record->stamp(), record->length());
  }
  if (writing) return report(proto::REPLICA_BEING_WRITTEN, writing->stamp, writing->visible.length);
  return report(proto::REPLICA_GONE, 0, 0);
}

void ReplicaStore::Delete(std::span<const Deletion> orders) {
  std::vector<Deletion> claimed;
  std::vector<BlockId> spared;
  {
    const std::lock_guard lock(mutex_);
    for (const Deletion& order : orders) {
      const auto writing = writing_.find(order.block_id());
      if (writing == writing_.end()) {
        if (erasing_.insert(order.block_id()).second) claimed.push_back(order);
      } else if (writing->second.stamp <= order.stamp()) {
        writing->second.deleted = true;
      } else {
        spared.push_back(order.block_id());
      }
    }
  }
  for (const BlockId id : spared) Announce(id);
  Erase(claimed);
}

// The ids are in `erasing_`. After a failure they stay there, as their files may too.
void ReplicaStore::Erase(std::span<const Deletion> orders) {
  std::vector<ReplicaIndex::Change> changes;
  std::vector<BlockId> in_files;
  for (const Deletion& order : orders) {
    const std::optional<ReplicaRecord> record = volume_.index().Find(order.block_id());
    if (!record || record->stamp() > order.stamp()) continue;
    changes.push_back({.id = order.block_id(), .before = record});
    if (record->in_files()) {
      changes.back().mark = ReplicaIndex::Mark::kUnsettled;
      in_files.push_back(order.block_id());
    }
  }
  if (!changes.empty()) volume_.Commit(changes, Durability::kOnDisk);
  volume_.RemoveFiles(in_files);

  const std::lock_guard lock(mutex_);
  for (const Deletion& order : orders) {
    erasing_.erase(order.block_id());
    if (listener_) listener_(order.block_id());
  }
}

void ReplicaStore::Claim(BlockId id, uint64_t stamp) {
  volume_.CheckSpace();
  const std::lock_guard lock(mutex_);
  if (erasing_.contains(id) || writing_.contains(id) || volume_.index().Find(id)) {
    throw Error(ErrorCode::kAlreadyExists,
                fmt::format("this DataNode already has a replica of block {}", id));
  }
  writing_.emplace(id, Writing{.stamp = stamp});
}

void ReplicaStore::Publish(BlockId id, Extent visible) {
  const std::lock_guard lock(mutex_);
  writing_.at(id).visible = visible;
  progress_.notify_all();
}

void ReplicaStore::Release(BlockId id) {
  std::unique_lock lock(mutex_);
  const Writing writing = writing_.extract(id).mapped();
  progress_.notify_all();
  if (!writing.deleted) return;
  erasing_.insert(id);
  lock.unlock();
  Deletion order;
  order.set_block_id(id);
  order.set_stamp(writing.stamp);
  Erase({&order, 1});
}

void ReplicaStore::Announce(BlockId id) {
  const std::lock_guard lock(mutex_);
  if (listener_) listener_(id);
}

std::optional<ReplicaStore::Writing> ReplicaStore::FindWriting(BlockId id, uint64_t needed_length) {
  std::unique_lock lock(mutex_);
  auto found = writing_.end();
  progress_.wait_for(lock, kWaitForWriter, [&] {
    found = writing_.find(id);
    return found == writing_.end() || found->second.visible.length >= needed_length;
  });
  if (found == writing_.end()) return std::nullopt;
  return found->second;
}

}  // namespace howdah::datanode
