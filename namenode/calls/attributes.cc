// The calls that change an inode's permission, owner, times and replication.
#include <fmt/core.h>

#include "common/text.h"
#include "namenode/blocks/block_map.h"
#include "namenode/calls/calls.h"

namespace howdah::namenode {
namespace {

constexpr uint64_t kUnchangedTime = UINT64_MAX;

template <typename Change>
proto::Nothing Update(Operation& operation, std::string_view path, Change change) {
  const Walk walk = Follow(operation, path);
  walk.RequireExists();
  Entry entry = walk.target();
  change(walk, entry.inode);
  SaveEntry(operation, entry);
  return {};
}

std::string Checked(const Walk& walk, const std::string& name) {
  if (!auth::IsValidName(name)) {
    walk.Throw(ErrorCode::kInvalidArgument,
               fmt::format("{} is not a valid user or group name", Quoted(name)));
  }
  return name;
}

}  // namespace

proto::Nothing SetPermission(Operation& operation, const proto::SetPermissionRequest& request) {
  return Update(operation, request.path(), [&](const Walk& walk, record::Inode& inode) {
    RequireOwner(operation.caller, walk);
    inode.set_permission(request.permission().bits() & kPermissionBits);
  });
}

// Some clients send an empty name for the one that is to stay.
proto::Nothing SetOwner(Operation& operation, const proto::SetOwnerRequest& request) {
  const auth::Caller& caller = operation.caller;
  return Update(operation, request.path(), [&](const Walk& walk, record::Inode& inode) {
    RequireOwner(caller, walk);
    if (!request.owner().empty() && request.owner() != inode.owner()) {
      if (!caller.is_superuser)
        walk.Throw(ErrorCode::kAccessDenied, "Permission denied: only a superuser may change an owner");
      inode.set_owner(Checked(walk, request.owner()));
    }
    if (!request.group().empty()) {
      if (!caller.is_superuser && !caller.IsInGroup(request.group())) {
        walk.Throw(ErrorCode::kAccessDenied, fmt::format("Permission denied: user {} does not belong to {}",
                                                         caller.user, Quoted(request.group())));
      }
      inode.set_group(Checked(walk, request.group()));
    }
  });
}

proto::Nothing SetTimes(Operation& operation, const proto::SetTimesRequest& request) {
  return Update(operation, request.path(), [&](const Walk& walk, record::Inode& inode) {
    RequireAccess(operation.caller, walk, kWrite);
    if (request.modification_time_ms() != kUnchangedTime)
      inode.set_modification_time_ms(request.modification_time_ms());
    if (request.access_time_ms() != kUnchangedTime) inode.set_access_time_ms(request.access_time_ms());
  });
}

proto::BoolResponse SetReplication(Operation& operation, const proto::SetReplicationRequest& request) {
  const Walk walk = Follow(operation, request.path());
  CheckReplication(operation.cluster.settings, walk, request.replication());
  if (!walk.exists()) return Answer(false);
  RequireAccess(operation.caller, walk, kWrite);
  if (walk.target().is_folder()) return Answer(false);
  record::Inode inode = walk.target().inode;
  if (inode.replication() == request.replication()) return Answer(true);
  inode.set_replication(request.replication());
  SaveFile(operation, walk, inode);
  AdoptBlocks(operation, inode, 0);
  return Answer(true);
}

void AdoptBlocks(Operation& operation, const record::Inode& file, int first) {
  for (int index = first; index < file.block_ids_size(); ++index) {
    StoredBlock block = LoadBlock(operation, file.block_ids(index));
    block.record.set_file_id(file.id());
    block.record.set_replication(file.replication());
    SaveBlock(operation, block);
  }
}

}  // namespace howdah::namenode
