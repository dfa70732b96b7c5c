// The calls that open a file again, or take it from its writer.
#include <fmt/core.h>

#include <algorithm>

#include "namenode/calls/calls.h"
#include "namenode/leases/recovery.h"
#include "namenode/tree/remains.h"

namespace howdah::namenode {
namespace {

// The storages from which the file's last block can be changed. Nothing if the operation has to wait.
std::optional<std::vector<uint32_t>> LiveHolders(Operation& operation, const Walk& walk, uint64_t block_id) {
  const record::Holders holders = HoldersOf(operation, LoadBlock(operation, block_id));
  std::vector<uint32_t> live;
  for (const uint32_t storage : holders.good()) {
    if (operation.cluster.datanodes.StandingOf(storage).is_live) live.push_back(storage);
  }
  if (std::ssize(live) < holders.good_size() && AwaitsDataNodes(operation, walk.target().id(), SIZE_MAX))
    return std::nullopt;
  if (live.empty()) {
    walk.Throw(
        ErrorCode::kIo,
        fmt::format("no running DataNode has a good replica of block {}; try `howdah fsck`", block_id));
  }
  return live;
}

}  // namespace

proto::AppendResponse Append(Operation& operation, const proto::AppendRequest& request) {
  const Walk walk = Follow(operation, request.path());
  walk.RequireExists();
  if (walk.target().is_folder()) walk.Throw(ErrorCode::kAlreadyExists, "it is a directory, not a file");
  RequireAccess(operation.caller, walk, kWrite);
  if (!EnsureClosed(operation, walk)) return {};

  const record::Inode& inode = walk.target().inode;
  const bool wants_new_block = (request.flags() & proto::CreateRequest::NEW_BLOCK) != 0;
  const bool goes_on_in_block =
      !wants_new_block && !inode.block_ids().empty() && *inode.block_lengths().rbegin() < inode.block_size();
  const auto pipeline =
      goes_on_in_block ? LiveHolders(operation, walk, *inode.block_ids().rbegin()) : std::vector<uint32_t>();
  if (!pipeline) return {};

  // As in HDFS, the quota must have room to fill the last block even if the writer will start another.
  if (wants_new_block && !inode.block_ids().empty()) {
    record::Inode filled = inode;
    filled.set_last_block_may_grow(true);
    const Usage room{.space = SpaceOf(filled) - SpaceOf(inode)};
    Charges().Add(walk, room).Apply(operation);
    Charges().Add(walk, -room).Apply(operation);
  }

  OpenFile file = OpenFile::Reopen(operation, walk, request.client_name());
  auto last = file.LastBlock();
  if (last && goes_on_in_block) file.ReopenBlock(*last);
  file.Save();
  proto::AppendResponse response;
  FillStatus(inode, *response.mutable_status());
  if (last && goes_on_in_block) {
    ReplacePipeline(operation, *last, *pipeline);
    SaveBlock(operation, *last);
    *response.mutable_last_block() = file.LocateForWriting(*last).block();
  } else if (last && wants_new_block) {
    last->record.clear_pipeline();
    *response.mutable_last_block() = file.LocateForWriting(*last).block();
    *response.mutable_last_block()->mutable_token() = auth::MakeToken("", "", "");
  }
  return response;
}

proto::BoolResponse Truncate(Operation& operation, const proto::TruncateRequest& request) {
  const Walk walk = Follow(operation, request.path());
  walk.RequireExists();
  RequireAccess(operation.caller, walk, kWrite);
  walk.RequireFile();
  const uint64_t length = LengthOf(walk.target().inode);
  if (const auto file = OpenFile::Find(operation, walk.target().id());
      file && file->lease().is_truncating() && length == request.length()) {
    return Answer(false);
  }
  if (!EnsureClosed(operation, walk)) return Answer(false);
  if (request.length() == length) return Answer(true);
  if (request.length() > length) {
    walk.Throw(ErrorCode::kInvalidArgument,
               fmt::format("Cannot truncate to a larger file size: it has {} bytes, not {}", length,
                           static_cast<int64_t>(request.length())));
  }

  record::Inode inode = walk.target().inode;
  uint64_t end = 0;
  int count = 0;
  while (end < request.length()) end += inode.block_lengths(count++);
  const uint64_t excess = end - request.length();
  const auto holders =
      excess != 0 ? LiveHolders(operation, walk, inode.block_ids(count - 1)) : std::vector<uint32_t>();
  if (!holders) return Answer(false);
  DiscardBlocksFrom(operation, inode, count);
  if (excess != 0) inode.set_block_lengths(count - 1, inode.block_lengths(count - 1) - excess);
  inode.set_modification_time_ms(operation.now_ms);
  SaveFile(operation, walk, inode);
  if (excess == 0) return Answer(true);

  OpenFile file = OpenFile::Reopen(operation, walk, request.client_name());
  StoredBlock last = LoadBlock(operation, inode.block_ids(count - 1));
  last.record.set_state(record::Block::WRITING);
  last.record.set_length(inode.block_lengths(count - 1));
  ReplacePipeline(operation, last, *holders);
  SaveBlock(operation, last);
  file.ChangeLease().set_is_truncating(true);
  return Answer(Recover(operation, file));
}

proto::BoolResponse RecoverLease(Operation& operation, const proto::RecoverLeaseRequest& request) {
  const Walk walk = Follow(operation, request.path());
  walk.RequireFile();
  auto file = OpenFile::Find(operation, walk.target().id());
  if (!file) return Answer(true);
  RequireAccess(operation.caller, walk, kWrite);
  return Answer(Recover(operation, *file));
}

proto::ListOpenFilesResponse ListOpenFiles::operator()(Operation& operation,
                                                       const proto::ListOpenFilesRequest& request) {
  using Request = proto::ListOpenFilesRequest;
  if (!operation.caller.is_superuser)
    throw Error(ErrorCode::kAccessDenied, "Permission denied: only a superuser may list the open files");
  if (std::ranges::count(request.filters(), Request::BLOCKING_DECOMMISSION) != 0 &&
      std::ranges::count(request.filters(), Request::ALL) == 0) {
    throw Error(ErrorCode::kUnsupported,
                "listing only the files that block a decommissioning is not supported; list all open files");
  }
  const std::string top = request.path().ends_with('/') ? request.path() : request.path() + "/";
  proto::ListOpenFilesResponse response;
  *response.mutable_filters() = request.filters();
  // Clients take an empty page for the end, so a page goes on until it has a file.
  if (after_id_ == 0) after_id_ = std::max<int64_t>(request.after_id(), 0);
  const auto ids = operation.cluster.leases.OpenFilesAfter(after_id_, Operation::kSliceSize);
  for (const uint64_t id : ids) {
    after_id_ = id;
    const auto file = OpenFile::Find(operation, id);
    if (!file || !(file->Path() + "/").starts_with(top)) continue;
    auto& listed = *response.add_files();
    listed.set_id(static_cast<int64_t>(id));
    listed.set_path(file->Path());
    listed.set_client_name(file->lease().client_name());
    listed.set_client_machine(file->lease().host());
  }
  response.set_more(ids.size() == Operation::kSliceSize);
  operation.has_more_slices = response.more() && response.files().empty();
  return response;
}

}  // namespace howdah::namenode
