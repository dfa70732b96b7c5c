// A DataNode's replicas: those at rest on its volume, and those that have a writer. Threads may share it.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "datanode/store/volume.h"

namespace howdah::datanode {

// A replica as far as it reached when it was opened.
struct OpenReplica {
  transfer::ChunkChecksums kind;
  uint64_t length = 0;
  std::optional<transfer::ReplicaFiles> files;
  std::string contents;  // Without files: the data, then the checksums.

  // As ReplicaFiles::Read.
  void Read(uint64_t offset, std::span<char> bytes, std::string& checksums) const;
};

class ReplicaStore {
 public:
  using Deletion = proto::HeartbeatResponse::Deletion;

  // Recovers the volume from a crash, if there was one.
  explicit ReplicaStore(VolumeOptions options);

  Volume& volume() { return volume_; }

  // `listener` hears of each replica that is finalized, left unfinished or deleted, and must be quick.
  void SetListener(std::function<void(BlockId)> listener);

  // These throw kReplicaNotFound, also for a replica whose stamp is older than `stamp`.
  // Waits a moment for a replica that is being written to reach `needed_length`, but may return a shorter
  // one.
  OpenReplica Open(BlockId id, uint64_t stamp, uint64_t needed_length);
  // What the whole pipeline has acknowledged.
  uint64_t VisibleLength(BlockId id, uint64_t stamp);

  proto::ReplicaReport Describe(BlockId id);
  // At most `limit` replicas, in order of id, from `first` on.
  std::vector<proto::ReplicaReport> List(BlockId first, size_t limit);

  // Spares replicas with a newer stamp. One that is being written goes once its writer has noticed.
  void Delete(std::span<const Deletion> orders);

 private:
  friend class ReplicaWriter;

  struct Writing {
    uint64_t stamp = 0;
    Extent visible;
    bool deleted = false;
  };

  // A replica has at most one writer, from Claim to Release.
  void Claim(BlockId id, uint64_t stamp);
  void Publish(BlockId id, Extent visible);
  void Release(BlockId id);
  void Announce(BlockId id);

  static proto::ReplicaReport Combine(BlockId id, const std::optional<Writing>& writing,
                                      const std::optional<ReplicaRecord>& record);
  std::optional<Writing> FindWriting(BlockId id, uint64_t needed_length = 0);
  void Erase(std::span<const Deletion> orders);

  Volume volume_;
  std::mutex mutex_;
  std::condition_variable progress_;
  std::unordered_map<BlockId, Writing> writing_;
  std::unordered_set<BlockId> erasing_;
  std::function<void(BlockId)> listener_;
};

}  // namespace howdah::datanode
