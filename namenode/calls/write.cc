// The calls of a writer between create and close. Clients send these again blindly, so each recognises its
// own effect.
#include <fmt/core.h>

#include <numeric>

#include "common/text.h"
#include "namenode/blocks/block_map.h"
#include "namenode/calls/calls.h"
#include "namenode/store/counters.h"

namespace howdah::namenode {
namespace {

using keys::Table;

// A file that is being written, in the hands of the holder of its lease.
class OpenFile {
 public:
  // Finds the file by its id, so that writing goes on after a rename, or by `path` if the id is 0.
  OpenFile(Operation& operation, uint64_t id, std::string_view path, const std::string& client_name)
      : operation_(operation), path_(path) {
    auto open =
        operation.transaction.Load<record::OpenFile>(keys::Of(Table::kOpenFile, id != 0 ? id : IdAtPath()));
    if (!open || !IsReachable(operation, open->place().parent_id())) {
      if (const uint64_t found = IdAtPath(); found != 0 && (id == 0 || id == found)) {
        Throw(ErrorCode::kLeaseExpired, "it is not open for writing");
      }
      Throw(ErrorCode::kNotFound, "it was deleted or replaced while it was being written");
    }
    // A client's name is no secret, so it must be the same user too.
    if (open->client_name() != client_name ||
        (open->user() != operation.caller.user && !operation.caller.is_superuser)) {
      Throw(ErrorCode::kLeaseExpired, "another client holds its lease");
    }
    operation.cluster.leases.Renew(client_name);
    record_ = std::move(*open);
    entry_ = FindEntry(operation, record_.place().parent_id(), record_.place().name()).value();
  }

  const record::Inode& inode() const { return entry_.inode; }

  // The last block, or one `back` places before it.
  std::optional<StoredBlock> LastBlock(int back = 0) const {
    const int index = inode().block_ids_size() - 1 - back;
    if (index < 0) return std::nullopt;
    return LoadBlock(operation_, inode().block_ids(index));
  }

  proto::LocatedBlockResponse LocateForWriting(const StoredBlock& last) const {
    const auto& lengths = inode().block_lengths();
    proto::LocatedBlockResponse response;
    *response.mutable_block() =
        Locate(operation_, last, std::accumulate(lengths.begin(), lengths.end() - 1, uint64_t{0}),
               BlockRight::kWrite);
    return response;
  }

  void SetLength(StoredBlock& last, uint64_t length) {
    if (length < last.record.length() || length > inode().block_size()) {
      Throw(ErrorCode::kInvalidArgument,
            fmt::format("block {} has at least {} bytes and at most {}, not {}", last.id,
                        last.record.length(), inode().block_size(), length));
    }
    last.record.set_length(length);
    entry_.inode.set_block_lengths(inode().block_lengths_size() - 1, length);
  }

  // Fixes the last block's length. It is complete at once if a DataNode has reported it already.
  void EndBlock(StoredBlock& last, uint64_t length) {
    const bool has_ended = last.record.state() != record::Block::WRITING;
    const auto known = has_ended ? last.record.length() : operation_.cluster.early_reports.LengthOf(last.id);
    if (known && *known != length) {
      Throw(ErrorCode::kIo,
            fmt::format("block {} has {} bytes, but its writer says {}", last.id, *known, length));
    }
    if (has_ended) return;
    SetLength(last, length);
    last.record.set_state(known ? record::Block::COMPLETE : record::Block::COMMITTED);
    SaveBlock(operation_, last);
    if (!known) {
      record_.add_committed_blocks(last.id);
      operation_.transaction.Save(keys::Of(Table::kOpenFile, entry_.id()), record_);
    }
    operation_.transaction.AfterCommit(
        [&reports = operation_.cluster.early_reports, id = last.id] { reports.Forget(id); });
  }

  void AppendBlock(uint64_t id) {
    entry_.inode.add_block_ids(id);
    entry_.inode.add_block_lengths(0);
  }

  void DropLastBlock() {
    DropBlock(operation_, *inode().block_ids().rbegin());
    entry_.inode.mutable_block_ids()->RemoveLast();
    entry_.inode.mutable_block_lengths()->RemoveLast();
  }

  // A block that no DataNode has reported yet, if there is one.
  std::optional<uint64_t> UnreportedBlock(const std::optional<StoredBlock>& last) const {
    if (!record_.committed_blocks().empty()) return record_.committed_blocks(0);
    if (last && last->record.state() == record::Block::WRITING &&
        !operation_.cluster.early_reports.LengthOf(last->id)) {
      return last->id;
    }
    return std::nullopt;
  }

  void Save() const { SaveEntry(operation_, entry_); }

  void Close() {
    entry_.inode.clear_being_written();
    entry_.inode.set_modification_time_ms(operation_.now_ms);
    operation_.transaction.Delete(keys::Of(Table::kOpenFile, entry_.id()));
    Save();
  }

  Error Failure(ErrorCode code, std::string_view problem) const {
    return {code, fmt::format("cannot write {}: {}", Quoted(path_), problem)};
  }
  [[noreturn]] void Throw(ErrorCode code, std::string_view problem) const { throw Failure(code, problem); }

 private:
  uint64_t IdAtPath() const {
    const Walk walk = Follow(operation_, path_, Intent::kProbe);
    return walk.exists() ? walk.target().id() : 0;
  }

  Operation& operation_;
  std::string_view path_;
  record::OpenFile record_;
  Entry entry_;
};

// Whether the writer means this block, or both say that there is none.
bool Matches(const std::optional<StoredBlock>& block, bool is_given, const proto::Block& given) {
  return block ? is_given && block->id == given.id() && block->record.stamp() == given.stamp() : !is_given;
}

bool IsEmptyAndOpen(const std::optional<StoredBlock>& block) {
  return block && block->record.state() == record::Block::WRITING && block->record.length() == 0;
}

// Whether an earlier attempt at this call has closed the file.
bool IsAlreadyClosed(Operation& operation, const proto::CompleteRequest& request) {
  if (operation.transaction.Get(keys::Of(Table::kOpenFile, request.file_id()))) return false;
  const Walk walk = Follow(operation, request.path(), Intent::kProbe);
  if (!walk.exists() || walk.target().is_folder()) return false;
  const record::Inode& inode = walk.target().inode;
  if (inode.being_written() || (request.file_id() != 0 && request.file_id() != inode.id())) return false;
  const auto last =
      inode.block_ids().empty() ? std::nullopt : FindBlock(operation, *inode.block_ids().rbegin());
  return Matches(last, request.has_last(), request.last()) &&
         (!last || last->record.length() == request.last().length());
}

constexpr std::string_view kOutOfStep = "the writer's last block, or its generation stamp, is not the file's";

}  // namespace

proto::LocatedBlockResponse AddBlock(Operation& operation, const proto::AddBlockRequest& request) {
  OpenFile file(operation, request.file_id(), request.path(), request.client_name());
  auto last = file.LastBlock();
  if (!Matches(last, request.has_previous(), request.previous())) {
    if (IsEmptyAndOpen(last) && Matches(file.LastBlock(1), request.has_previous(), request.previous())) {
      return file.LocateForWriting(*last);
    }
    file.Throw(ErrorCode::kIo, kOutOfStep);
  }
  const record::Inode& inode = file.inode();
  if (const int limit = operation.cluster.settings.max_blocks_per_file; inode.block_ids_size() >= limit) {
    file.Throw(ErrorCode::kIo,
               fmt::format("a file may have {} blocks (dfs.namenode.fs-limits.max-blocks-per-file); "
                           "use a larger dfs.blocksize",
                           limit));
  }
  DataNodes& datanodes = operation.cluster.datanodes;
  if (datanodes.AreStillArriving(inode.replication())) {
    operation.wait = {inode.id(), file.Failure(ErrorCode::kRetriable, "the DataNodes are still registering")};
    return {};
  }
  const auto pipeline =
      datanodes.Place(request, operation.caller.peer.host, inode.replication(), inode.block_size());
  if (pipeline.empty()) throw datanodes.ExplainNoPlace(request);

  if (last) file.EndBlock(*last, request.previous().length());
  const StoredBlock block = NewBlock(operation, inode, pipeline);
  file.AppendBlock(block.id);
  file.Save();
  return file.LocateForWriting(block);
}

proto::Nothing AbandonBlock(Operation& operation, const proto::AbandonBlockRequest& request) {
  OpenFile file(operation, request.file_id(), request.path(), request.client_name());
  const auto last = file.LastBlock();
  if (last && last->id == request.block().id() && last->record.state() == record::Block::WRITING) {
    file.DropLastBlock();
    file.Save();
  } else if (FindBlock(operation, request.block().id())) {
    file.Throw(ErrorCode::kIo, "only the block that is being written can be abandoned");
  }
  return {};
}

// This only hands out a stamp: the block keeps its old one. The Go client asks after every block.
proto::LocatedBlockResponse UpdateBlockForPipeline(Operation& operation,
                                                   const proto::UpdateBlockForPipelineRequest& request) {
  auto block = FindBlock(operation, request.block().id());
  const auto open =
      block
          ? operation.transaction.Load<record::OpenFile>(keys::Of(Table::kOpenFile, block->record.file_id()))
          : std::nullopt;
  if (!open || block->record.state() != record::Block::WRITING) {
    throw Error(ErrorCode::kIo,
                fmt::format("block {} is not being written; was its file deleted?", request.block().id()));
  }
  const std::string name = fmt::format("/.reserved/.inodes/{}", block->record.file_id());
  const OpenFile file(operation, block->record.file_id(), name, request.client_name());
  block->record.set_stamp(kStamps.Take(operation.transaction));
  block->record.set_length(request.block().length());
  return file.LocateForWriting(*block);
}

proto::Nothing Fsync(Operation& operation, const proto::FsyncRequest& request) {
  OpenFile file(operation, request.file_id(), request.path(), request.client_name());
  auto last = file.LastBlock();
  if (last && last->record.state() == record::Block::WRITING &&
      request.last_block_length() > static_cast<int64_t>(last->record.length())) {
    file.SetLength(*last, request.last_block_length());
    SaveBlock(operation, *last);
    file.Save();
  }
  return {};
}

// Two of the three common clients give up if this answers false, so it waits for the DataNodes' reports.
proto::BoolResponse Complete(Operation& operation, const proto::CompleteRequest& request) {
  if (IsAlreadyClosed(operation, request)) return Answer(true);
  OpenFile file(operation, request.file_id(), request.path(), request.client_name());
  auto last = file.LastBlock();
  if (!Matches(last, request.has_last(), request.last())) file.Throw(ErrorCode::kIo, kOutOfStep);
  if (const auto block_id = file.UnreportedBlock(last)) {
    operation.wait = {
        file.inode().id(),
        file.Failure(ErrorCode::kIo, fmt::format("no DataNode has reported block {}; are they running? "
                                                 "Try `howdah cluster status`",
                                                 *block_id))};
    return {};
  }
  if (last) file.EndBlock(*last, request.last().length());
  file.Close();
  return Answer(true);
}

}  // namespace howdah::namenode
