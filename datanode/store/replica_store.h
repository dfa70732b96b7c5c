// A DataNode's replicas: those at rest on its volumes, and those that have a writer. Threads may share it.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "datanode/store/claims.h"
#include "datanode/store/open_replica.h"
#include "datanode/store/volume_set.h"

namespace howdah::datanode {

struct StoredReplica {
  Volume* volume = nullptr;
  ReplicaIndex::Entry entry;
};

class ReplicaStore {
 public:
  using Deletion = proto::HeartbeatResponse::Deletion;
  using Listener = std::function<void(Volume&, BlockId)>;

  explicit ReplicaStore(const std::vector<VolumeOptions>& options);

  VolumeSet& volumes() { return volumes_; }
  Claims& claims() { return claims_; }

  // `listener` hears of each replica that is finalized, left unfinished, found corrupt or deleted, and must
  // be quick.
  void SetListener(Listener listener);
  void Announce(Volume& volume, BlockId id);

  // These throw kReplicaNotFound, also for a replica whose stamp is older than `stamp`, and kCorrupt.
  // Waits a moment for a replica that is being written to reach `needed_length`, but may return a shorter
  // one.
  OpenReplica Open(BlockId id, uint64_t stamp, uint64_t needed_length);
  // What the whole pipeline has acknowledged.
  uint64_t VisibleLength(BlockId id, uint64_t stamp) { return Open(id, stamp, 0).length; }

  proto::ReplicaReport Describe(Volume& volume, BlockId id);
  // `limit` replicas, or fewer at the end, in order of id, from `first` on.
  std::vector<proto::ReplicaReport> List(Volume& volume, BlockId first, size_t limit);

  // Spares replicas with a newer stamp. One that is being written goes once its writer has noticed.
  void Delete(std::span<const Deletion> orders);

  // Call it now and again. Notices a volume that has vanished, and one that was full and has room again.
  void Tend(Volume& volume);

  // Whether a replica of this block may have been here and be gone, or be on a volume that is out of service.
  bool MayHaveLost(BlockId id) const;

  // Reads the replica, calling `pace` after each piece. If it fails its checksums, it is condemned and the
  // result is false.
  bool Verify(BlockId id, const std::function<void(uint64_t)>& pace);
  // Marks the replica corrupt, unless it has changed since its record was `seen`, which would explain the
  // failure.
  void Condemn(BlockId id, const ReplicaRecord& seen, std::string_view reason);

  // The rest is for the holder of a claim.
  // The replica, with files that agree with its record.
  std::optional<StoredReplica> FindSettled(const Claim& claim);
  // These announce the change.
  void Condemn(const Claim& claim, const StoredReplica& replica, std::string_view reason);
  void Erase(const Claim& claim, Volume& volume);

 private:
  std::optional<StoredReplica> Find(BlockId id);
  bool DropIfDuplicate(Volume& volume, BlockId id);
  void NoteLoss(BlockId id);
  void SettleIdle(Volume& volume);

  VolumeSet volumes_;
  Claims claims_;
  std::atomic<BlockId> highest_lost_id_ = 0;
  std::mutex listener_mutex_;
  Listener listener_;
  std::mutex undeleted_mutex_;
  std::map<Volume*, std::set<BlockId>> undeleted_;  // For lack of space.
};

proto::ReplicaReport ReportOf(BlockId id, proto::ReplicaState state, uint64_t stamp, uint64_t length);

// Throws kReplicaNotFound or kCorrupt unless the replica is fit to stand for the block with this stamp.
void CheckUsable(const proto::ReplicaReport& replica, uint64_t stamp);

}  // namespace howdah::datanode
