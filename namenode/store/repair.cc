#include "namenode/store/repair.h"

#include <fmt/core.h>

#include <filesystem>

#include "common/auth/random.h"
#include "common/checkpoint_files.h"
#include "common/crash_point.h"
#include "ha/member_file.h"
#include "ha/rules.h"
#include "namenode/store/damage_note.h"
#include "namenode/store/spare_room.h"

namespace howdah::namenode {
namespace {

namespace fs = std::filesystem;
using Opening = Database::Opening;

// The newest whole checkpoint from which the log, also whole, follows on. Throws if none is found but one
// could not be examined: that may pass, and must not cost the member its state.
std::optional<std::string> FindCheckpoint(const StoreOptions& options, const ha::wire::MemberFile& member) {
  std::optional<Error> doubt;
  for (const std::string& folder : Checkpoints::List(options.folder)) {
    try {
      const proto::Checkpoint list = VerifyCheckpoint(folder);
      const uint64_t first = ha::DiskLog::FirstIndex(options.log());
      uint64_t last = first - 1;
      ha::DiskLog::ReadAll(options.log(), [&](const ha::Batch& batch) { last = batch.last_index(); });
      if (list.cluster_id() == options.cluster_id && first <= list.index() + 1 && list.index() <= last &&
          ha::EpochAt(member.terms(), list.index()) == list.epoch()) {
        return folder;
      }
    } catch (const Error& error) {
      log::Warning("{}; the store cannot be repaired from {}", error.what(), folder);
      if (doubt || error.code() == ErrorCode::kCorrupt || error.code() == ErrorCode::kNotFound) continue;
      doubt.emplace(error.code(), fmt::format("{}; the damaged store awaits repair from {}. Mend that and "
                                              "start again, or delete that checkpoint to do without it",
                                              error.what(), folder));
    }
  }
  if (doubt) throw Error(*doubt);
  return std::nullopt;
}

bool OthersHaveACopy(const StoreOptions& options, const ha::wire::MemberFile& member) {
  const ha::Membership& membership = options.membership;
  return !membership.Find(membership.self).may_lead || (membership.is_ha() && member.has_run_under_ha());
}

// Keeps the damaged files through any number of crashes. Once a repair has begun, the note is renamed. From
// then on what is set aside is the damaged store, and whatever has its place is an unfinished replacement.
class Repair {
 public:
  explicit Repair(const StoreOptions& options)
      : folder_(options.folder), store_(options.database_folder()), note_(store_) {}

  bool is_due() const { return has_begun() || note_.exists(); }
  std::string cause() const { return has_begun() ? ReadFile(begun_) : note_.cause(); }
  const std::string& aside() const { return aside_; }

  void SetStoreAside() const {
    if (!has_begun()) {
      if (fs::exists(store_)) fs::remove_all(aside_);  // From an earlier repair.
      Move(note_.path(), begun_);
    }
    if (!fs::exists(aside_) && fs::exists(store_)) Move(store_, aside_);
    fs::remove_all(store_);
  }

  // For a repair whose source has been lost since it began.
  void Undo() const {
    if (!has_begun()) return;
    if (fs::exists(aside_)) {
      fs::remove_all(store_);
      Move(aside_, store_);
    }
    Move(begun_, note_.path());
  }

  void End() const {
    note_.Remove();
    fs::remove(begun_);
    SyncFolder(folder_);
  }

 private:
  bool has_begun() const { return fs::exists(begun_); }

  void Move(const fs::path& from, const fs::path& to) const {
    SyncFolder(folder_);
    fs::rename(from, to);
    SyncFolder(folder_);
  }

  const std::string folder_;
  const std::string store_;
  const std::string aside_ = store_ + ".damaged";
  const std::string begun_ = store_ + ".repairing";
  const DamageNote note_;
};

// The database links the files that it is given. With links to the checkpoint, one fault would spoil both,
// so those are only for a disk with no room for a copy and for the rest of the start.
void CopyFrom(const std::string& checkpoint, const StoreOptions& options) {
  const std::string copy = options.database_folder() + ".copy";
  fs::remove_all(copy);
  uint64_t needed = SpareRoom::BytesForStart(options.segment_bytes);
  for (const auto& file : fs::directory_iterator(checkpoint)) needed += file.file_size();
  const bool has_room = fs::space(options.folder).available >= needed;
  if (has_room) fs::copy(checkpoint, copy);
  Database(options.database_folder(), Opening::kLater).ReplaceBy(has_room ? copy : checkpoint);
  fs::remove_all(copy);
}

// With a new storage id, nobody counts on this member for the entries that it gives up.
void ForgetState(const StoreOptions& options, ha::wire::MemberFile member) {
  member.set_storage_id(auth::RandomId());
  member.clear_terms();
  ha::WriteMemberFile(options.log().folder, member);
  ha::DiskLog::SetAside(options.log());
}

void RepairIfNoted(const StoreOptions& options) {
  const Repair repair(options);
  if (!repair.is_due()) return;
  const auto member = ha::ReadMemberFile(options.log().folder);
  if (member && !member->terms().empty()) {
    const auto checkpoint = FindCheckpoint(options, *member);
    if (!checkpoint && !OthersHaveACopy(options, *member)) return repair.Undo();
    repair.SetStoreAside();
    CrashPoint("store-set-aside");
    if (checkpoint) {
      CopyFrom(*checkpoint, options);
    } else {
      ForgetState(options, *member);
    }
    CrashPoint("store-replaced");
    log::Warning("the store is made anew from {}. Check the disk, and then delete {}. The cause: {}",
                 checkpoint ? *checkpoint + " and the log" : "another member's", repair.aside(),
                 repair.cause());
  }
  repair.End();
}

}  // namespace

Database OpenRepaired(const StoreOptions& options, uint64_t memory_bytes, const Clock& clock) {
  const auto open = [&] {
    RepairIfNoted(options);
    const bool holds_state = ha::ReplicatedLog::HoldsState(options.log());
    return Database(options.database_folder(), holds_state ? Opening::kExisting : Opening::kLater,
                    memory_bytes, clock);
  };
  try {
    return open();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kCorrupt) throw;
  }
  return open();  // The first try has left a note.
}

bool AwaitsRepair(const StoreOptions& options) { return Repair(options).is_due(); }

void StopIfRepairable(const StoreOptions& options) {
  const std::string cause = DamageNote(options.database_folder()).cause();
  const auto member = ha::ReadMemberFile(options.log().folder).value_or(ha::wire::MemberFile());
  if (OthersHaveACopy(options, member) || FindCheckpoint(options, member))
    throw Error(ErrorCode::kCorrupt, fmt::format("{}; the next start repairs it", cause));
  log::Failure(
      "{}; no checkpoint here can replace it. Check the disk, and rebuild the folder with `howdah "
      "namenode -importCheckpoint`",
      cause);
}

}  // namespace howdah::namenode
