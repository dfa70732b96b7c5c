#include "datanode/store/fencing.h"

#include <fmt/core.h>

#include "common/crash_point.h"
#include "common/error.h"
#include "common/log.h"
#include "common/transfer/big_endian.h"
#include "datanode/store/recovery.h"

namespace howdah::datanode {
namespace {

// Opens the replica, and verifies the chunk that would be its last.
Extent CheckedExtent(ReplicaStore& store, const Claim& claim, const StoredReplica& replica, uint64_t length) {
  try {
    return OpenReplica::Open(*replica.volume, claim.id(), replica.entry, ExtentOf(replica.entry.record))
        .ExtentAt(length);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCorrupt) store.Condemn(claim, replica, error.what());
    throw;
  }
}

void Fence(ReplicaStore& store, const Claim& claim, const StoredReplica& replica, uint64_t stamp) {
  const ReplicaRecord& record = replica.entry.record;
  if (record.state() == proto::REPLICA_CORRUPT) return;
  try {
    CheckedExtent(store, claim, replica, record.length());
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCorrupt) return;  // The outcome says so.
    throw;
  }
  ReplicaRecord after = record;
  after.set_fence(stamp);
  replica.volume->Rewrite(claim.id(), replica.entry, after);
}

std::string CutValue(const ReplicaIndex::Entry& entry, Extent extent) {
  if (entry.record.in_files() || extent.length == 0) return "";
  const transfer::ChunkChecksums kind(entry.record.checksum());
  std::string value = entry.contents.substr(0, extent.length);
  value.append(entry.contents, entry.record.length(), kind.SizeFor(extent.length));
  transfer::StoreBigEndian(&value[value.size() - transfer::kChecksumBytes], extent.last_checksum);
  return value;
}

// The record changes first, and marks the files unsettled, so a crash leaves the old replica or the new one.
void Finalize(ReplicaStore& store, const Claim& claim, const StoredReplica& replica, uint64_t stamp,
              uint64_t length) {
  const ReplicaRecord& before = replica.entry.record;
  CheckUsable(ReportOf(claim.id(), before.state(), before.stamp(), before.length()), 0);
  const bool is_repeat = before.stamp() == stamp;
  if (before.length() < length || (is_repeat && before.length() != length)) {
    throw Error(ErrorCode::kIo, fmt::format("its replica has {} bytes, not {}", before.length(), length));
  }
  const Extent extent = CheckedExtent(store, claim, replica, length);
  ReplicaRecord after = before;
  after.set_state(proto::REPLICA_FINALIZED);
  after.set_stamp(stamp);
  after.set_length(extent.length);
  after.set_last_checksum(extent.last_checksum);
  after.clear_fence();
  const bool cuts_files = before.in_files() && length < before.length();
  const std::string value = CutValue(replica.entry, extent);
  replica.volume->Commit(
      {.id = claim.id(),
       .before = before,
       .after = after,
       .contents = value,
       .mark = cuts_files ? ReplicaIndex::Mark::kUnsettled : ReplicaIndex::Mark::kUnchanged},
      Durability::kOnDisk);
  CrashPoint("datanode-before-cut");
  if (cuts_files) Settle(*replica.volume, claim.id());
  store.Announce(*replica.volume, claim.id());
}

RecoveryOutcome RunStep(ReplicaStore& store, RecoveryOutcome::Step step, BlockId id, uint64_t stamp,
                        const std::function<void(const Claim&, const StoredReplica&)>& change) {
  RecoveryOutcome outcome;
  outcome.set_step(step);
  outcome.set_block_id(id);
  outcome.set_recovery_stamp(stamp);
  try {
    const Claim claim = store.claims().Take(id, stamp);
    const std::optional<StoredReplica> replica = store.FindSettled(claim);
    if (!replica) {
      store.volumes().CheckAllInService();
      *outcome.mutable_replica() = ReportOf(id, proto::REPLICA_GONE, 0, 0);
      if (step == RecoveryOutcome::FINALIZATION) CheckUsable(outcome.replica(), 0);
      return outcome;
    }
    const ReplicaRecord& record = replica->entry.record;
    if (const uint64_t latest = std::max(record.stamp(), record.fence()); latest > stamp) {
      throw Error(ErrorCode::kIo, fmt::format("its replica has seen the later stamp {}", latest));
    }
    change(claim, *replica);
    *outcome.mutable_replica() = store.Describe(*replica->volume, id);
    outcome.set_storage_id(replica->volume->folder().storage_id());
  } catch (const std::exception& error) {
    log::Warning("cannot recover block {} with stamp {}: {}; the NameNode goes on with the other replicas",
                 id, stamp, error.what());
    outcome.clear_replica();
    outcome.set_failure(error.what());
    const auto* known = dynamic_cast<const Error*>(&error);
    if (known != nullptr && known->code() == ErrorCode::kNoSpace)
      *outcome.mutable_replica() = ReportOf(id, proto::REPLICA_AWAITING_RECOVERY, 0, 0);
  }
  return outcome;
}

}  // namespace

RecoveryOutcome CarryOut(ReplicaStore& store, const proto::HeartbeatResponse::Fence& order) {
  return RunStep(store, RecoveryOutcome::FENCE, order.block_id(), order.recovery_stamp(),
                 [&](const Claim& claim, const StoredReplica& replica) {
                   Fence(store, claim, replica, order.recovery_stamp());
                 });
}

RecoveryOutcome CarryOut(ReplicaStore& store, const proto::HeartbeatResponse::Finalization& order) {
  return RunStep(store, RecoveryOutcome::FINALIZATION, order.block_id(), order.recovery_stamp(),
                 [&](const Claim& claim, const StoredReplica& replica) {
                   Finalize(store, claim, replica, order.recovery_stamp(), order.length());
                 });
}

}  // namespace howdah::datanode
