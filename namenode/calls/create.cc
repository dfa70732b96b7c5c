// The calls that make folders and files.
#include <fmt/core.h>

#include "common/text.h"
#include "namenode/calls/calls.h"
#include "namenode/leases/recovery.h"
#include "namenode/tree/remains.h"

namespace howdah::namenode {
namespace {

using Request = proto::CreateRequest;

constexpr std::string_view kHomes = "user";
constexpr size_t kHomeDepth = 2;
constexpr uint32_t kOwnerMayAdd = 0300;
constexpr uint64_t kMaxBlockSize = uint64_t{1} << 40;

// Whether the first `depth` names lead to or through the caller's own home, which is still to be made.
bool MakesHome(const Operation& operation, const Walk& walk, size_t depth) {
  return depth >= kHomeDepth && walk.entries.size() <= kHomeDepth && walk.names[0] == kHomes &&
         walk.names[1] == operation.caller.user;
}

// Makes the folders that are missing among the first `depth` names. Those above the target get `parent_bits`.
void MakeFolders(Operation& operation, Walk& walk, size_t depth, uint32_t parent_bits,
                 uint32_t target_bits = 0) {
  const bool makes_home = MakesHome(operation, walk, depth);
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
    Charge(operation, walk.entries, walk.names[next - 1], {.names = 1});
    walk.entries.push_back(Link(operation, parent, walk.names[next - 1], std::move(inode)));
  }
}

void CheckArguments(const Settings& settings, const Walk& walk, const Request& request) {
  if (!request.erasure_coding_policy().empty() || !request.storage_policy().empty()) {
    walk.Throw(ErrorCode::kUnsupported, "erasure coding and storage policies are not supported");
  }
  CheckReplication(settings, walk, request.replication());
  const uint64_t least = std::max<uint64_t>(settings.min_block_size, 1);
  if (request.block_size() < least || request.block_size() > kMaxBlockSize) {
    walk.Throw(ErrorCode::kIo,
               fmt::format("block size {} is not between {} (dfs.namenode.fs-limits.min-block-size) and {}",
                           request.block_size(), least, HumanBytes(kMaxBlockSize)));
  }
}

// Leaves `walk` at an existing parent, with no target. Returns false if the operation has to wait.
bool MakeRoomForFile(Operation& operation, Walk& walk, const Request& request) {
  const size_t parent_depth = walk.names.size() - 1;
  if (walk.exists()) {
    if ((request.flags() & Request::OVERWRITE) == 0) {
      if (!EnsureClosed(operation, walk)) return false;
      walk.Throw(ErrorCode::kAlreadyExists, "the file already exists");
    }
    RequireAccess(operation.caller, walk, kWrite);
    Charges().Add(walk, {.space = -SpaceOf(walk.target().inode)}).Apply(operation);
    Unlink(operation, walk.parent(), walk.target());
    Discard(operation, walk.target().inode);
    walk.entries.pop_back();
    return true;
  }
  if ((request.flags() & Request::CREATE) == 0) walk.RequireExists();
  if (!request.create_parents()) walk.RequireParent();
  MakeFolders(operation, walk, parent_depth, walk.entries.back().inode.permission());
  Charges().Add(walk, {.names = 1}).Apply(operation);
  return true;
}

}  // namespace

void CheckReplication(const Settings& settings, const Walk& walk, uint32_t replication) {
  if (replication >= 1 && replication <= settings.max_replication) return;
  walk.Throw(ErrorCode::kIo, fmt::format("replication {} is not between 1 and {} (dfs.replication.max)",
                                         replication, settings.max_replication));
}

proto::BoolResponse Mkdirs(Operation& operation, const proto::MkdirsRequest& request) {
  Walk walk = Follow(operation, request.path(), Intent::kCreate);
  if (walk.exists()) {
    if (!walk.target().is_folder())
      walk.Throw(ErrorCode::kAlreadyExists, "it already exists, and is not a directory");
    return Answer(true);
  }
  const bool makes_home = MakesHome(operation, walk, walk.names.size());
  if (!makes_home) RequireAddable(operation.caller, walk);
  const bool is_home = makes_home && walk.names.size() == kHomeDepth;
  if (!request.create_parents() && !is_home) walk.RequireParent();
  MakeFolders(operation, walk, walk.names.size(), request.permission().bits(), request.permission().bits());
  return Answer(true);
}

proto::FileStatusResponse Create(Operation& operation, const Request& request) {
  Walk walk = Follow(operation, request.path(), Intent::kCreate);
  if (!walk.is_root() && !MakesHome(operation, walk, walk.names.size() - 1))
    RequireAddable(operation.caller, walk);
  CheckArguments(operation.cluster.settings, walk, request);
  if (walk.exists() && walk.target().is_folder())
    walk.Throw(ErrorCode::kAlreadyExists, "it already exists as a directory");
  CheckNewName(walk, walk.names.size());
  if (!MakeRoomForFile(operation, walk, request)) return {};

  record::Inode inode = NewInode(operation, record::Inode::FILE, request.permission().bits(), walk.parent());
  inode.set_access_time_ms(operation.now_ms);
  inode.set_replication(request.replication());
  inode.set_block_size(request.block_size());
  inode.set_being_written(true);
  GrantLease(operation, walk, inode.id(), request.client_name());

  proto::FileStatusResponse response;
  FillStatus(inode, *response.mutable_status());
  Link(operation, walk.parent(), walk.names.back(), std::move(inode));
  return response;
}

}  // namespace howdah::namenode
