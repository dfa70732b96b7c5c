// The calls that make folders and files.
#include <fmt/core.h>

#include "common/text.h"
#include "namenode/calls/calls.h"
#include "namenode/store/keys.h"
#include "namenode/tree/remains.h"

namespace howdah::namenode {
namespace {

using Request = proto::CreateRequest;

constexpr std::string_view kHomes = "user";
constexpr size_t kHomeDepth = 2;
constexpr uint32_t kOwnerMayAdd = 0300;
constexpr uint64_t kMaxBlockSize = uint64_t{1} << 40;

bool IsInOwnHome(const Operation& operation, const Walk& walk) {
  return walk.names.size() >= kHomeDepth && walk.names[0] == kHomes && walk.names[1] == operation.caller.user;
}

// Makes the folders that are missing among the first `depth` names. Those above the target get `parent_bits`.
void MakeFolders(Operation& operation, Walk& walk, size_t depth, uint32_t parent_bits,
                 uint32_t target_bits = 0) {
  if (walk.entries.size() > depth) return;
  const bool makes_home =
      depth >= kHomeDepth && walk.entries.size() <= kHomeDepth && IsInOwnHome(operation, walk);
  if (!makes_home) RequireAccess(operation.caller, walk, walk.entries.size() - 1, kWrite);
  for (size_t next = walk.entries.size(); next <= depth; ++next) {
    CheckNewName(walk, next);
    const Entry& parent = walk.entries.back();
    const uint32_t bits =
        next == walk.names.size() ? target_bits : (parent_bits & ~kStickyBit) | kOwnerMayAdd;
    record::Inode inode = NewInode(operation, record::Inode::FOLDER, bits, parent);
    // Whoever happens to come first does not get everybody's homes.
    if (makes_home && next < kHomeDepth) {
      inode.set_owner(parent.inode.owner());
      inode.set_permission(0755);
    }
    walk.entries.push_back(Link(operation, parent, walk.names[next - 1], std::move(inode)));
  }
}

void CheckArguments(const Settings& settings, const Walk& walk, const Request& request) {
  if (!request.erasure_coding_policy().empty() || !request.storage_policy().empty()) {
    walk.Throw(ErrorCode::kUnsupported, "erasure coding and storage policies are not supported");
  }
  if (request.replication() < 1 || request.replication() > settings.max_replication) {
    walk.Throw(ErrorCode::kInvalidArgument,
               fmt::format("replication {} is not between 1 and {} (dfs.replication.max)",
                           request.replication(), settings.max_replication));
  }
  const uint64_t least = std::max<uint64_t>(settings.min_block_size, 1);
  if (request.block_size() < least || request.block_size() > kMaxBlockSize) {
    walk.Throw(ErrorCode::kInvalidArgument,
               fmt::format("block size {} is not between {} (dfs.namenode.fs-limits.min-block-size) and {}",
                           request.block_size(), least, HumanBytes(kMaxBlockSize)));
  }
  if (request.client_name().empty() || request.client_name().size() > Leases::kMaxClientNameBytes) {
    walk.Throw(ErrorCode::kInvalidArgument,
               fmt::format("a client's name must have 1 to {} bytes", Leases::kMaxClientNameBytes));
  }
}

[[noreturn]] void RefuseExisting(Operation& operation, const Walk& walk) {
  const auto open =
      operation.transaction.Load<record::OpenFile>(keys::Of(keys::Table::kOpenFile, walk.target().id()));
  if (!open) walk.Throw(ErrorCode::kAlreadyExists, "the file already exists");
  if (operation.cluster.leases.IsLive(open->client_name())) {
    walk.Throw(ErrorCode::kBeingWritten,
               fmt::format("the file already exists, and {} is writing it", Quoted(open->client_name())));
  }
  walk.Throw(ErrorCode::kAlreadyExists,
             "the file already exists, left open by a writer that has gone; overwrite or delete it");
}

// Leaves `walk` at an existing parent, with no target.
void MakeRoomForFile(Operation& operation, Walk& walk, const Request& request) {
  const size_t parent_depth = walk.names.size() - 1;
  if (walk.has_parent()) RequireAccess(operation.caller, walk, parent_depth, kWrite);
  if (walk.exists()) {
    if ((request.flags() & Request::OVERWRITE) == 0) RefuseExisting(operation, walk);
    RequireAccess(operation.caller, walk, kWrite);
    Unlink(operation, walk.parent(), walk.target());
    Discard(operation, walk.target().inode);
    walk.entries.pop_back();
    return;
  }
  if ((request.flags() & Request::CREATE) == 0) walk.RequireExists();
  if (!request.create_parents()) walk.RequireParent();
  // Whoever may read the file may also reach it.
  const uint32_t bits = request.permission().bits();
  MakeFolders(operation, walk, parent_depth, bits | (bits & 0444) >> 2);
}

}  // namespace

proto::BoolResponse Mkdirs(Operation& operation, const proto::MkdirsRequest& request) {
  Walk walk = Follow(operation, request.path(), Intent::kCreate);
  if (walk.exists()) {
    if (!walk.target().is_folder())
      walk.Throw(ErrorCode::kAlreadyExists, "it already exists, and is not a directory");
    return Answer(true);
  }
  const bool is_home = walk.names.size() == kHomeDepth && IsInOwnHome(operation, walk);
  if (!request.create_parents() && !is_home) walk.RequireParent();
  MakeFolders(operation, walk, walk.names.size(), request.permission().bits(), request.permission().bits());
  return Answer(true);
}

proto::FileStatusResponse Create(Operation& operation, const Request& request) {
  Walk walk = Follow(operation, request.path(), Intent::kCreate);
  CheckArguments(operation.cluster.settings, walk, request);
  if (walk.exists() && walk.target().is_folder())
    walk.Throw(ErrorCode::kAlreadyExists, "it already exists as a directory");
  CheckNewName(walk, walk.names.size());
  MakeRoomForFile(operation, walk, request);

  record::Inode inode = NewInode(operation, record::Inode::FILE, request.permission().bits(), walk.parent());
  inode.set_access_time_ms(operation.now_ms);
  inode.set_replication(request.replication());
  inode.set_block_size(request.block_size());
  inode.set_being_written(true);
  record::OpenFile open;
  open.set_client_name(request.client_name());
  open.set_user(operation.caller.user);
  operation.transaction.Save(keys::Of(keys::Table::kOpenFile, inode.id()), open);
  operation.cluster.leases.Renew(request.client_name());

  proto::FileStatusResponse response;
  FillStatus(inode, *response.mutable_status());
  Link(operation, walk.parent(), walk.names.back(), std::move(inode));
  return response;
}

}  // namespace howdah::namenode
