// concat: moves the blocks of some files to the end of another.
#include <fmt/core.h>

#include <set>

#include "common/text.h"
#include "namenode/calls/calls.h"
#include "namenode/tree/remains.h"

namespace howdah::namenode {
namespace {

void CheckSource(const Operation& operation, const Walk& source, const Walk& target) {
  const auto refuse = [&](std::string_view problem) {
    source.Throw(ErrorCode::kInvalidArgument,
                 fmt::format("cannot concat it to {}: {}", Printable(target.Path()), problem));
  };
  if (source.exists()) RequireAccess(operation.caller, source, kRead);
  RequireRemovable(operation.caller, source);
  source.RequireFile();
  const record::Inode& inode = source.target().inode;
  if (source.parent().id() != target.parent().id()) refuse("it is not in the same directory");
  if (inode.id() == target.target().id()) refuse("it is the target itself");
  if (inode.being_written() || inode.block_ids().empty()) refuse("it is empty, or being written");
  if (inode.block_size() > target.target().inode.block_size()) refuse("its block size is larger");
}

}  // namespace

proto::Nothing Concat(Operation& operation, const proto::ConcatRequest& request) {
  if (request.sources().empty()) throw Error(ErrorCode::kIllegalArgument, "concat needs at least one source");
  const Walk target = Follow(operation, request.target());
  target.RequireExists();
  RequireAccess(operation.caller, target, kWrite);
  target.RequireFile();
  record::Inode inode = target.target().inode;
  if (inode.being_written())
    target.Throw(ErrorCode::kInvalidArgument, "cannot concat to it while it is being written");

  Charges charges;
  std::vector<Entry> sources;
  std::set<uint64_t> ids;
  for (const std::string& path : request.sources()) {
    const Walk source = Follow(operation, path);
    CheckSource(operation, source, target);
    const Entry& entry = sources.emplace_back(source.target());
    ids.insert(entry.id());
    charges.Add(target.folders(), entry.name, -Usage{1, SpaceOf(entry.inode)});
    inode.mutable_block_ids()->MergeFrom(entry.inode.block_ids());
    inode.mutable_block_lengths()->MergeFrom(entry.inode.block_lengths());
    if (const int limit = operation.cluster.settings.max_blocks_per_file; inode.block_ids_size() > limit) {
      target.Throw(
          ErrorCode::kIo,
          fmt::format("a file may have {} blocks (dfs.namenode.fs-limits.max-blocks-per-file)", limit));
    }
  }
  if (ids.size() != sources.size()) target.Throw(ErrorCode::kInvalidArgument, "a source is named twice");
  charges.Add(target, {.space = SpaceOf(inode) - SpaceOf(target.target().inode)}).Apply(operation);

  for (Entry& source : sources) {
    Unlink(operation, target.parent(), source);
    source.inode.clear_block_ids();
    Discard(operation, source.inode);
  }
  inode.set_modification_time_ms(operation.now_ms);
  SaveEntry(operation, {target.parent().id(), target.target().name, inode});
  AdoptBlocks(operation, inode, target.target().inode.block_ids_size());
  return {};
}

}  // namespace howdah::namenode
