#include "namenode/leases/recovery.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/log.h"
#include "common/text.h"
#include "namenode/blocks/reports.h"
#include "namenode/store/counters.h"

namespace howdah::namenode {
namespace {

using Holder = RecoveryAttempt::Holder;

// Each attempt waits twice as long as the one before, so that a slow disk gets through in the end.
constexpr std::chrono::milliseconds kFirstPatience = std::chrono::seconds(5);
constexpr std::chrono::milliseconds kMostPatience = std::chrono::seconds(80);

bool HasSucceeded(const Holder& holder) {
  return holder.outcome && !holder.outcome->has_failure() && holder.outcome->has_replica();
}

bool LacksSpace(const Holder& holder) {
  return holder.outcome && holder.outcome->has_failure() && holder.outcome->has_replica();
}

const proto::ReplicaReport& ReplicaOf(const Holder& holder) {
  return holder.outcome ? holder.outcome->replica() : proto::ReplicaReport::default_instance();
}

// Whether `a` is the better witness of the block's length. A replica whose DataNode has not restarted holds
// every byte that was acknowledged, if it stayed in the pipeline, which the later stamp shows. So the
// shortest will do, and keeps the most replicas. A restart may have lost flushed bytes, so then the longest
// is best.
bool IsBetterWitness(const proto::ReplicaReport& a, const proto::ReplicaReport& b) {
  const auto rank = [](const proto::ReplicaReport& replica) {
    const bool is_whole = replica.state() != proto::REPLICA_AWAITING_RECOVERY;
    return std::tuple(is_whole, is_whole ? replica.stamp() : 0, replica.state() == proto::REPLICA_FINALIZED,
                      is_whole ? UINT64_MAX - replica.length() : replica.length());
  };
  return rank(a) > rank(b);
}

// One look at the recovery of a file's last block.
class BlockRecovery {
 public:
  BlockRecovery(Operation& operation, OpenFile& file, StoredBlock block)
      : operation_(operation),
        datanodes_(operation.cluster.datanodes),
        file_(file),
        block_(std::move(block)),
        attempt_(operation.cluster.recoveries[file.inode().id()]) {}

  // Returns whether the block is settled or dropped.
  bool Advance() {
    // The two differ after a restart, and if the edit that began the attempt was refused.
    if (attempt_.stamp == 0 || attempt_.stamp != file_.lease().recovery_stamp()) {
      BeginAttempt();
    } else if (IsStepOver()) {
      if (attempt_.length ? EndFinalization(*attempt_.length) : EndFencing()) return true;
    }
    GiveOrders();
    return false;
  }

 private:
  void BeginAttempt() {
    attempt_ = {.stamp = kStamps.Take(operation_.transaction),
                .patience = std::clamp(2 * attempt_.patience, kFirstPatience, kMostPatience)};
    for (const uint32_t storage : block_.record.pipeline()) {
      attempt_.holders.push_back({storage, datanodes_.StandingOf(storage).uuid});
    }
    file_.ChangeLease().set_recovery_stamp(attempt_.stamp);
    file_.Save();
  }

  void GiveOrders() {
    proto::HeartbeatResponse order;
    const auto address = [&](auto& step) {
      step.set_block_id(block_.id);
      step.set_recovery_stamp(attempt_.stamp);
    };
    if (attempt_.length) {
      address(*order.add_finalizations());
      order.mutable_finalizations(0)->set_length(*attempt_.length);
    } else {
      address(*order.add_fences());
    }
    for (Holder& holder : attempt_.holders) {
      if (holder.is_ordered || !datanodes_.StandingOf(holder.storage).is_live) continue;
      holder.is_ordered = true;
      if (!attempt_.deadline) attempt_.deadline = operation_.cluster.clock.Now() + attempt_.patience;
      operation_.transaction.AfterCommit(
          [&datanodes = datanodes_, storage = holder.storage, order] { datanodes.Order(storage, order); });
    }
  }

  bool IsOverdue() const { return attempt_.deadline && operation_.cluster.clock.Now() >= *attempt_.deadline; }

  bool IsStepOver() const {
    const bool are_arriving = datanodes_.AreStillArriving(SIZE_MAX);
    return IsOverdue() || std::ranges::all_of(attempt_.holders, [&](const Holder& holder) {
             return holder.outcome || (!are_arriving && !datanodes_.StandingOf(holder.storage).is_live);
           });
  }

  // Whether no better replica can turn up.
  bool HasHeardAll() const {
    return std::ranges::any_of(attempt_.holders, HasSucceeded) &&
           std::ranges::all_of(attempt_.holders, [&](const Holder& holder) {
             return HasSucceeded(holder) || datanodes_.StandingOf(holder.storage).is_lost;
           });
  }

  bool HasBytes(const Holder& holder, uint64_t length) const {
    const proto::ReplicaReport& replica = ReplicaOf(holder);
    return HasSucceeded(holder) && replica.state() != proto::REPLICA_GONE &&
           replica.state() != proto::REPLICA_CORRUPT && replica.stamp() >= block_.record.stamp() &&
           replica.length() >= length;
  }

  std::optional<uint64_t> ChooseLength(uint64_t least) const {
    const proto::ReplicaReport* best = nullptr;
    for (const Holder& holder : attempt_.holders) {
      if (HasBytes(holder, least) && (best == nullptr || IsBetterWitness(ReplicaOf(holder), *best)))
        best = &ReplicaOf(holder);
    }
    if (best == nullptr) return std::nullopt;
    if (best->state() == proto::REPLICA_AWAITING_RECOVERY) {
      // An empty replica left by a restart does not show that the others are empty too.
      if (best->length() == 0 && !HasHeardAll()) return std::nullopt;
      // A DataNode with a full disk may be serving flushed bytes that this one has lost.
      if (std::ranges::any_of(attempt_.holders, LacksSpace)) return std::nullopt;
    }
    return std::min(best->length(), file_.lease().is_truncating() ? least : file_.inode().block_size());
  }

  bool EndFencing() {
    const uint64_t recorded = block_.record.length();
    auto length = ChooseLength(recorded);
    if (!length && !HasHeardAll()) return TryAgainLater();
    // A power cut may take bytes that were only flushed, but never those that had been closed.
    if (!length && !file_.lease().is_truncating()) length = ChooseLength(file_.lease().reopened_length());
    if (!length && recorded != 0) {
      log::Warning(
          "no replica of block {} is left; {} is closed without it. Have its writer write the end again",
          block_.id, Printable(file_.Path()));
      ReplacePipeline(operation_, block_, {});
      file_.SettleBlock(block_, recorded);
      return true;
    }
    if (length.value_or(0) == 0) {
      file_.DropLastBlock();
      return true;
    }
    std::erase_if(attempt_.holders,
                  [&](const Holder& holder) { return !HasBytes(holder, length.value_or(0)); });
    for (Holder& holder : attempt_.holders) holder = {holder.storage, holder.uuid};
    attempt_.length = length;
    attempt_.deadline.reset();
    return false;
  }

  bool EndFinalization(uint64_t length) {
    std::vector<uint32_t> storages;
    for (const Holder& holder : attempt_.holders) {
      if (!holder.outcome || !HasSucceeded(holder)) continue;
      storages.push_back(
          datanodes_.FindStorage(holder.uuid, holder.outcome->storage_id()).value_or(holder.storage));
    }
    if (storages.empty()) {
      if (!attempt_.deadline) BeginAttempt();
      return TryAgainLater();
    }
    block_.record.set_stamp(attempt_.stamp);
    ReplacePipeline(operation_, block_, storages);
    file_.SettleBlock(block_, length);
    return true;
  }

  bool TryAgainLater() {
    if (IsOverdue()) {
      log::Warning(
          "the DataNodes have not recovered block {} of {}; trying again. If this lasts, start the DataNodes "
          "that are down",
          block_.id, Printable(file_.Path()));
      BeginAttempt();
    }
    return false;
  }

  Operation& operation_;
  DataNodes& datanodes_;
  OpenFile& file_;
  StoredBlock block_;
  RecoveryAttempt& attempt_;
};

// The writer ends a block only after its whole pipeline has finalized it, so the length is certain.
void CompleteCommittedBlocks(Operation& operation, const OpenFile& file) {
  for (const uint64_t id : file.lease().committed_blocks()) {
    StoredBlock block = LoadBlock(operation, id);
    block.record.set_state(record::Block::COMPLETE);
    SaveBlock(operation, block);
  }
}

}  // namespace

bool Recover(Operation& operation, OpenFile& file) {
  if (!file.lease().is_recovering()) {
    file.ChangeLease().set_is_recovering(true);
    file.Save();
  }
  auto last = file.LastBlock();
  if (last && last->record.state() == record::Block::WRITING &&
      !BlockRecovery(operation, file, std::move(*last)).Advance()) {
    return false;
  }
  CompleteCommittedBlocks(operation, file);
  file.Close();
  operation.files_to_wake.push_back(file.inode().id());
  return true;
}

bool EnsureClosed(Operation& operation, const Walk& walk) {
  if (!walk.target().inode.being_written()) return true;
  auto file = OpenFile::Find(operation, walk.target().id());
  if (!file) walk.Throw(ErrorCode::kCorrupt, "the NameNode's store lacks its lease");
  const record::OpenFile& lease = file->lease();
  if (!lease.is_recovering() && !operation.cluster.leases.IsPastSoftLimit(lease.client_name())) {
    walk.Throw(ErrorCode::kBeingWritten, fmt::format("the file already exists, and {} on {} is writing it",
                                                     Quoted(lease.client_name()), lease.host()));
  }
  // The call may yet be refused, which must not undo the recovery, so it goes on in another attempt.
  operation.has_more_slices = Recover(operation, *file);
  if (operation.has_more_slices) return false;
  operation.wait = {
      walk.target().id(),
      file->Failure(ErrorCode::kRecoveryInProgress,
                    "its last block is being recovered; are its DataNodes running? Try again later")};
  return false;
}

proto::ReportResponse ReportRecoveries(Operation& operation, const proto::ReportRecoveriesRequest& request) {
  RequireDaemon(operation.caller);
  for (const RecoveryAttempt::Outcome& outcome : request.outcomes()) {
    const auto block = FindBlock(operation, outcome.block_id());
    if (!block) continue;
    const auto found = operation.cluster.recoveries.find(block->record.file_id());
    if (found == operation.cluster.recoveries.end()) continue;
    RecoveryAttempt& attempt = found->second;
    const auto holder = std::ranges::find(attempt.holders, request.uuid(), &Holder::uuid);
    if (attempt.stamp != outcome.recovery_stamp() || attempt.step() != outcome.step() ||
        holder == attempt.holders.end()) {
      continue;
    }
    if (outcome.has_failure()) {
      log::Warning("DataNode {} cannot recover block {}: {}; if this repeats, check that node's disks",
                   Printable(request.uuid()), block->id, Printable(outcome.failure()));
    }
    holder->outcome = outcome;
    if (operation.cluster.safe_mode.is_on()) continue;
    auto file = OpenFile::Find(operation, block->record.file_id());
    if (file && file->lease().is_recovering()) Recover(operation, *file);
  }
  return {};
}

bool LeaseMonitor::IsDue(const Cluster& cluster) const {
  return after_id_ != 0 ||
         (cluster.clock.Now() >= next_round_ && !cluster.leases.OpenFilesAfter(0, 1).empty());
}

void LeaseMonitor::Check(Operation& operation) {
  const Cluster& cluster = operation.cluster;
  const auto ids = cluster.leases.OpenFilesAfter(after_id_, Operation::kSliceSize);
  after_id_ = ids.size() == Operation::kSliceSize ? ids.back() : 0;
  next_round_ = cluster.clock.Now() + cluster.settings.lease_check_interval;
  for (const uint64_t id : ids) {
    auto file = OpenFile::Find(operation, id);
    if (!file) continue;
    if (!file->lease().is_recovering()) {
      if (!cluster.leases.IsPastHardLimit(file->lease().client_name())) continue;
      log::Info("the lease of {} on {} has expired", Quoted(file->lease().client_name()),
                Printable(file->Path()));
    }
    Recover(operation, *file);
  }
}

}  // namespace howdah::namenode
