// The calls of a writer between create and close. Clients send these again blindly, so each recognises its
// own effect.
#include <fmt/core.h>

#include <algorithm>

#include "common/text.h"
#include "namenode/calls/calls.h"
#include "namenode/leases/open_file.h"
#include "namenode/store/counters.h"

namespace howdah::namenode {
namespace {

using keys::Table;

template <typename Request>
OpenFile FileOf(Operation& operation, const Request& request) {
  return OpenFile::OfWriter(operation, request.file_id(), request.path(), request.client_name());
}

// For the calls that name only the block, which must be the one that is being written.
std::pair<OpenFile, StoredBlock> FileWithBlock(Operation& operation, uint64_t block_id,
                                               const std::string& client_name) {
  auto block = FindBlock(operation, block_id);
  if (!block || block->record.state() != record::Block::WRITING ||
      !OpenFile::Find(operation, block->record.file_id())) {
    throw Error(ErrorCode::kIo,
                fmt::format("block {} is not being written; was its file deleted, or its lease recovered?",
                            block_id));
  }
  return {OpenFile::OfWriter(operation, block->record.file_id(), "", client_name), std::move(*block)};
}

// The storages that a writer names. A DataNode may have picked another of its volumes, and reported that.
template <typename Ids>
std::vector<uint32_t> StoragesNamed(Operation& operation, const OpenFile& file, const StoredBlock& block,
                                    const Ids& storage_ids) {
  const auto node_of = [&](uint32_t storage) { return operation.cluster.datanodes.StandingOf(storage).uuid; };
  if (storage_ids.size() > static_cast<int>(operation.cluster.settings.max_replication))
    file.Throw(ErrorCode::kInvalidArgument, "the pipeline is longer than dfs.replication.max");
  const record::Holders holders = HoldersOf(operation, block);
  std::vector<uint32_t> storages;
  for (const std::string& id : storage_ids) {
    const auto storage = operation.transaction.Load<record::Storage>(keys::Of(Table::kStorage, id));
    if (!storage) file.Throw(ErrorCode::kInvalidArgument, fmt::format("no storage is called {}", Quoted(id)));
    const std::string node = node_of(storage->number());
    if (std::ranges::count(storages, node, node_of) != 0)
      file.Throw(ErrorCode::kInvalidArgument, "the pipeline has a DataNode twice");
    const auto holder = std::ranges::find(holders.good(), node, node_of);
    storages.push_back(holder == holders.good().end() ? storage->number() : *holder);
  }
  return storages;
}

// Whether the writer means this block. After an append to a block that had ended, it names none.
bool Matches(const std::optional<StoredBlock>& block, bool is_given, const proto::Block& given) {
  if (!is_given) return !block || block->record.state() == record::Block::COMPLETE;
  return block && block->id == given.id() && block->record.stamp() == given.stamp();
}

bool IsEmptyAndOpen(const std::optional<StoredBlock>& block) {
  return block && block->record.state() == record::Block::WRITING && block->record.length() == 0;
}

// Whether an earlier attempt at this call has closed the file.
bool IsAlreadyClosed(Operation& operation, const proto::CompleteRequest& request) {
  if (operation.transaction.View(keys::Of(Table::kOpenFile, request.file_id()), Transaction::AlwaysHot))
    return false;
  const Walk walk = Follow(operation, request.path(), Intent::kProbe);
  if (!walk.exists() || walk.target().is_folder()) return false;
  const record::Inode& inode = walk.target().inode;
  if (inode.being_written() || (request.file_id() != 0 && request.file_id() != inode.id())) return false;
  const auto last =
      inode.block_ids().empty() ? std::nullopt : FindBlock(operation, *inode.block_ids().rbegin());
  if (!request.has_last()) return !last;
  return last && Matches(last, true, request.last()) && last->record.length() == request.last().length();
}

constexpr std::string_view kOutOfStep = "the writer's last block, or its generation stamp, is not the file's";

}  // namespace

bool AwaitsDataNodes(Operation& operation, uint64_t file_id, size_t count) {
  if (!operation.cluster.datanodes.AreStillArriving(count)) return false;
  operation.wait = {file_id, Error(ErrorCode::kRetriable, "the DataNodes are still registering; try again")};
  return true;
}

proto::LocatedBlockResponse AddBlock(Operation& operation, const proto::AddBlockRequest& request) {
  OpenFile file = FileOf(operation, request);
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
  if (AwaitsDataNodes(operation, inode.id(), inode.replication())) return {};
  const auto pipeline =
      datanodes.Place(request, operation.caller.peer.host, inode.replication(), inode.block_size());
  if (pipeline.empty()) throw datanodes.ExplainNoPlace(request);

  if (last && request.has_previous()) file.EndBlock(*last, request.previous().length());
  const StoredBlock block = NewBlock(operation, inode, pipeline);
  file.AppendBlock(block.id);
  file.Save();
  return file.LocateForWriting(block);
}

proto::Nothing AbandonBlock(Operation& operation, const proto::AbandonBlockRequest& request) {
  OpenFile file = FileOf(operation, request);
  const auto last = file.LastBlock();
  if (last && last->id == request.block().id() && last->record.state() == record::Block::WRITING) {
    if (file.lease().has_reopened_length())
      file.Throw(ErrorCode::kIo, "a block with bytes from before the append cannot be abandoned");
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
  auto [file, block] = FileWithBlock(operation, request.block().id(), request.client_name());
  block.record.set_stamp(kStamps.Take(operation.transaction));
  block.record.set_length(request.block().length());
  return file.LocateForWriting(block);
}

proto::Nothing UpdatePipeline(Operation& operation, const proto::UpdatePipelineRequest& request) {
  auto [file, block] = FileWithBlock(operation, request.old_block().id(), request.client_name());
  const proto::Block& updated = request.new_block();
  if (updated.id() != block.id || updated.stamp() <= block.record.stamp() ||
      updated.stamp() >= kStamps.Peek(operation.transaction)) {
    file.Throw(ErrorCode::kIo, "a new pipeline needs a new stamp for the block, from updateBlockForPipeline");
  }
  if (request.nodes().empty() || request.nodes_size() != request.storage_ids_size())
    file.Throw(ErrorCode::kInvalidArgument, "a pipeline needs DataNodes, and a storage id for each");
  const auto storages = StoragesNamed(operation, file, block, request.storage_ids());
  block.record.set_stamp(updated.stamp());
  file.GrowBlock(block, updated.length());
  ReplacePipeline(operation, block, storages);
  SaveBlock(operation, block);
  file.Save();
  return {};
}

// With no node to spare, the answer lists only the existing ones, and the client's policy decides.
proto::LocatedBlockResponse GetAdditionalDatanode(Operation& operation,
                                                  const proto::GetAdditionalDatanodeRequest& request) {
  const OpenFile file = FileOf(operation, request);
  auto last = file.LastBlock();
  if (!last || last->id != request.block().id() || last->record.state() != record::Block::WRITING)
    file.Throw(ErrorCode::kIo, kOutOfStep);
  auto storages = StoragesNamed(operation, file, *last, request.existing_storage_ids());
  DataNodes& datanodes = operation.cluster.datanodes;
  if (AwaitsDataNodes(operation, file.inode().id(), SIZE_MAX)) return {};
  std::ranges::copy(
      datanodes.PlaceMore(storages, request.excluded(), request.wanted(), file.inode().block_size()),
      std::back_inserter(storages));
  last->record.mutable_pipeline()->Assign(storages.begin(), storages.end());
  last->record.set_stamp(request.block().stamp());
  last->record.set_length(request.block().length());
  return file.LocateForWriting(*last);
}

proto::Nothing Fsync(Operation& operation, const proto::FsyncRequest& request) {
  OpenFile file = FileOf(operation, request);
  auto last = file.LastBlock();
  if (last && last->record.state() == record::Block::WRITING &&
      request.last_block_length() > static_cast<int64_t>(last->record.length())) {
    file.GrowBlock(*last, request.last_block_length());
    file.Save();
  }
  return {};
}

// Two of the three common clients give up if this answers false, so it waits for the DataNodes' reports.
proto::BoolResponse Complete(Operation& operation, const proto::CompleteRequest& request) {
  if (IsAlreadyClosed(operation, request)) return Answer(true);
  OpenFile file = FileOf(operation, request);
  auto last = file.LastBlock();
  if (!Matches(last, request.has_last(), request.last())) file.Throw(ErrorCode::kIo, kOutOfStep);
  if (const auto block_id = file.UnreportedBlock(last, request.last().length())) {
    operation.wait = {
        file.inode().id(),
        file.Failure(ErrorCode::kIo, fmt::format("no DataNode has reported block {}; are they running? "
                                                 "Try `howdah cluster status`",
                                                 *block_id))};
    return {};
  }
  if (last && request.has_last()) file.EndBlock(*last, request.last().length());
  file.Close();
  return Answer(true);
}

}  // namespace howdah::namenode
