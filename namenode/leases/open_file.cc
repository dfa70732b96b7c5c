#include "namenode/leases/open_file.h"

#include <fmt/core.h>

#include "common/text.h"
#include "namenode/store/keys.h"
#include "namenode/tree/usage.h"

namespace howdah::namenode {
namespace {

std::string LeaseKey(uint64_t file_id) { return keys::Of(keys::Table::kOpenFile, file_id); }

std::optional<record::OpenFile> LoadLease(Operation& operation, uint64_t file_id) {
  return operation.transaction.Load<record::OpenFile>(LeaseKey(file_id), Transaction::AlwaysHot);
}

Error CannotWrite(std::string_view path, ErrorCode code, std::string_view problem) {
  return {code, fmt::format("cannot write {}: {}", Quoted(path), problem)};
}

void CountOpening(Operation& operation, uint64_t file_id, const std::string& client_name, int change) {
  operation.transaction.AfterCommit(
      [=, &leases = operation.cluster.leases] { leases.CountOpening(file_id, client_name, change); });
}

void Release(Operation& operation, uint64_t file_id, const std::string& client_name) {
  operation.transaction.Delete(LeaseKey(file_id));
  operation.cluster.recoveries.erase(file_id);
  CountOpening(operation, file_id, client_name, -1);
}

uint64_t IdAtPath(Operation& operation, std::string_view path) {
  const Walk walk = Follow(operation, path, Intent::kProbe);
  return walk.exists() ? walk.target().id() : 0;
}

}  // namespace

void GrantLease(Operation& operation, const Walk& walk, uint64_t file_id, const std::string& client_name) {
  if (client_name.empty() || client_name.size() > Leases::kMaxClientNameBytes) {
    walk.Throw(ErrorCode::kInvalidArgument,
               fmt::format("a client's name must have 1 to {} bytes", Leases::kMaxClientNameBytes));
  }
  record::OpenFile lease;
  lease.mutable_place()->set_parent_id(walk.parent().id());
  lease.mutable_place()->set_name(std::string(walk.names.back()));
  lease.set_client_name(client_name);
  lease.set_user(operation.caller.user);
  lease.set_host(operation.caller.peer.host);
  operation.transaction.Save(LeaseKey(file_id), lease, /*is_hot=*/true);
  operation.cluster.leases.Renew(client_name);
  CountOpening(operation, file_id, client_name, +1);
}

void DropLease(Operation& operation, uint64_t file_id) {
  const auto lease = LoadLease(operation, file_id);
  if (lease) Release(operation, file_id, lease->client_name());
}

void RecallOpenFiles(Transaction& transaction, Leases& leases) {
  transaction.Scan(keys::Of(keys::Table::kOpenFile), "", [&](std::string_view key, std::string_view value) {
    record::OpenFile lease;
    ParseRecord(value, lease);
    leases.CountOpening(keys::LastNumber(key), lease.client_name(), +1);
    return true;
  });
}

OpenFile::OpenFile(Operation& operation, std::string_view path, record::OpenFile lease, Entry entry)
    : operation_(operation),
      path_(path),
      lease_(std::move(lease)),
      entry_(std::move(entry)),
      charged_space_(SpaceOf(entry_.inode)) {}

std::optional<OpenFile> OpenFile::Find(Operation& operation, uint64_t id, std::string_view path) {
  auto lease = LoadLease(operation, id);
  if (!lease || !IsReachable(operation, lease->place().parent_id())) return std::nullopt;
  Entry entry = LoadEntry(operation, lease->place().parent_id(), lease->place().name());
  return OpenFile(operation, path, std::move(*lease), std::move(entry));
}

OpenFile OpenFile::OfWriter(Operation& operation, uint64_t id, std::string_view path,
                            const std::string& client_name) {
  auto file = Find(operation, id != 0 ? id : IdAtPath(operation, path), path);
  if (!file) {
    if (const uint64_t found = IdAtPath(operation, path); found != 0 && (id == 0 || id == found)) {
      throw CannotWrite(path, ErrorCode::kLeaseExpired, "it is not open for writing; has its lease expired?");
    }
    throw CannotWrite(path, ErrorCode::kNotFound, "it was deleted or replaced while it was being written");
  }
  const record::OpenFile& lease = file->lease_;
  if (lease.is_recovering()) file->Throw(ErrorCode::kLeaseExpired, "its lease has been taken away");
  // A client's name is no secret, so it must be the same user too.
  if (lease.client_name() != client_name ||
      (lease.user() != operation.caller.user && !operation.caller.is_superuser)) {
    file->Throw(ErrorCode::kLeaseExpired, "another client holds its lease");
  }
  operation.cluster.leases.Renew(client_name);
  return std::move(*file);
}

OpenFile OpenFile::Reopen(Operation& operation, const Walk& walk, const std::string& client_name) {
  GrantLease(operation, walk, walk.target().id(), client_name);
  OpenFile file = Find(operation, walk.target().id()).value();
  file.entry_.inode.set_being_written(true);
  return file;
}

std::string OpenFile::Path() const {
  return PathOf(FoldersDownTo(operation_, entry_.parent_id), entry_.name);
}

std::optional<StoredBlock> OpenFile::LastBlock(int back) const {
  const int index = inode().block_ids_size() - 1 - back;
  if (index < 0) return std::nullopt;
  return LoadBlock(operation_, inode().block_ids(index));
}

uint64_t OpenFile::LastOffset() const { return LengthOf(inode()) - *inode().block_lengths().rbegin(); }

proto::LocatedBlockResponse OpenFile::LocateForWriting(const StoredBlock& last) const {
  proto::LocatedBlockResponse response;
  *response.mutable_block() = Locate(operation_, last, LastOffset(), BlockRight::kWrite);
  return response;
}

// Some clients append without a new stamp, so a report of the length before the append says nothing of its
// end. And if they add nothing, no report will come.
std::optional<uint64_t> OpenFile::FinalLength(const StoredBlock& last, uint64_t claimed_length) const {
  const auto reported = operation_.cluster.early_reports.LengthOf(last.id, last.record.stamp());
  if (!lease_.has_reopened_length() || reported > lease_.reopened_length()) return reported;
  return claimed_length == lease_.reopened_length() ? std::optional(claimed_length) : std::nullopt;
}

std::optional<uint64_t> OpenFile::UnreportedBlock(const std::optional<StoredBlock>& last,
                                                  uint64_t length) const {
  if (!lease_.committed_blocks().empty()) return lease_.committed_blocks(0);
  if (last && last->record.state() == record::Block::WRITING && !FinalLength(*last, length)) return last->id;
  return std::nullopt;
}

void OpenFile::AppendBlock(uint64_t id) {
  entry_.inode.add_block_ids(id);
  entry_.inode.add_block_lengths(0);
  entry_.inode.set_last_block_may_grow(true);
}

void OpenFile::DropLastBlock() {
  DropBlock(operation_, *inode().block_ids().rbegin());
  entry_.inode.mutable_block_ids()->RemoveLast();
  entry_.inode.mutable_block_lengths()->RemoveLast();
  entry_.inode.clear_last_block_may_grow();
}

void OpenFile::ReopenBlock(StoredBlock& last) {
  last.record.set_state(record::Block::WRITING);
  SaveBlock(operation_, last);
  ChangeLease().set_reopened_length(last.record.length());
  entry_.inode.set_last_block_may_grow(true);
}

void OpenFile::SetLength(StoredBlock& last, uint64_t length) {
  last.record.set_length(length);
  SaveBlock(operation_, last);
  entry_.inode.set_block_lengths(inode().block_lengths_size() - 1, length);
}

void OpenFile::GrowBlock(StoredBlock& last, uint64_t length) {
  if (length < last.record.length() || length > inode().block_size()) {
    Throw(ErrorCode::kInvalidArgument,
          fmt::format("block {} has at least {} bytes and at most {}, not {}", last.id, last.record.length(),
                      inode().block_size(), length));
  }
  SetLength(last, length);
}

void OpenFile::EndBlock(StoredBlock& last, uint64_t length) {
  const bool has_ended = last.record.state() != record::Block::WRITING;
  const auto known = has_ended ? last.record.length() : FinalLength(last, length);
  if (known && *known != length) {
    Throw(ErrorCode::kIo,
          fmt::format("block {} has {} bytes, but its writer says {}", last.id, *known, length));
  }
  if (has_ended) return;
  last.record.set_state(known ? record::Block::COMPLETE : record::Block::COMMITTED);
  GrowBlock(last, length);
  entry_.inode.clear_last_block_may_grow();
  if (!known) ChangeLease().add_committed_blocks(last.id);
  if (lease_.has_reopened_length()) ChangeLease().clear_reopened_length();
  operation_.transaction.AfterCommit(
      [&reports = operation_.cluster.early_reports, id = last.id] { reports.Forget(id); });
}

void OpenFile::SettleBlock(StoredBlock& last, uint64_t length) {
  last.record.set_state(record::Block::COMPLETE);
  SetLength(last, length);
  entry_.inode.clear_last_block_may_grow();
  operation_.cluster.early_reports.Forget(last.id);
}

record::OpenFile& OpenFile::ChangeLease() {
  has_lease_changed_ = true;
  return lease_;
}

void OpenFile::Save() {
  SaveEntry(operation_, entry_);
  if (std::exchange(has_lease_changed_, false)) operation_.transaction.Save(LeaseKey(entry_.id()), lease_);
  const int64_t space = SpaceOf(inode());
  if (const int64_t change = space - std::exchange(charged_space_, space); change != 0) {
    Charge(operation_, FoldersDownTo(operation_, entry_.parent_id), entry_.name, {.space = change});
  }
}

void OpenFile::Close() {
  entry_.inode.clear_being_written();
  entry_.inode.set_modification_time_ms(operation_.now_ms);
  has_lease_changed_ = false;
  Release(operation_, entry_.id(), lease_.client_name());
  Save();
}

Error OpenFile::Failure(ErrorCode code, std::string_view problem) const {
  return CannotWrite(path_.empty() ? Path() : path_, code, problem);
}

}  // namespace howdah::namenode
