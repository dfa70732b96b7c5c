#include "namenode/tree/permissions.h"

#include <fmt/core.h>

#include <array>

#include "common/text.h"
#include "namenode/store/keys.h"

namespace howdah::namenode {
namespace {

constexpr uint32_t kAll = kRead | kWrite | kExecute;

bool Allows(const auth::Caller& caller, const record::Inode& inode, uint32_t access) {
  if (caller.is_superuser) return true;
  const int shift = caller.user == inode.owner() ? 6 : caller.IsInGroup(inode.group()) ? 3 : 0;
  return (inode.permission() >> shift & access) == access;
}

bool StickyBitAllows(const auth::Caller& caller, const Entry& folder, const Entry& child) {
  return caller.is_superuser || (folder.inode.permission() & kStickyBit) == 0 ||
         caller.user == folder.inode.owner() || caller.user == child.inode.owner();
}

// "/path":owner:group:drwxr-xr-x, the form that scripts written for HDFS look for.
std::string Describe(const std::string& path, const Entry& entry) {
  std::string mode = entry.is_folder() ? "drwxrwxrwx" : "-rwxrwxrwx";
  for (int bit = 0; bit < 9; ++bit) {
    if ((entry.inode.permission() >> bit & 1) == 0) mode[9 - bit] = '-';
  }
  if ((entry.inode.permission() & kStickyBit) != 0) mode[9] = mode[9] == 'x' ? 't' : 'T';
  return fmt::format("{}:{}:{}:{}", Quoted(path), entry.inode.owner(), entry.inode.group(), mode);
}

[[noreturn]] void Deny(const auth::Caller& caller, const std::string& path, const Entry& entry,
                       uint32_t access) {
  constexpr std::array kNames = {"NONE", "EXECUTE",      "WRITE",      "WRITE_EXECUTE",
                                 "READ", "READ_EXECUTE", "READ_WRITE", "ALL"};
  throw Error(ErrorCode::kAccessDenied, fmt::format("Permission denied: user={}, access={}, inode={}",
                                                    caller.user, kNames[access], Describe(path, entry)));
}

[[noreturn]] void DenyByStickyBit(const auth::Caller& caller, const std::string& path, const Entry& entry) {
  throw Error(ErrorCode::kAccessDenied,
              fmt::format("Permission denied by sticky bit: user={} owns neither {} nor its folder",
                          caller.user, Describe(path, entry)));
}

}  // namespace

void RequireAccess(const auth::Caller& caller, const Walk& walk, size_t depth, uint32_t access) {
  if (!Allows(caller, walk.entries[depth].inode, access))
    Deny(caller, walk.PathAt(depth), walk.entries[depth], access);
}

void RequireOwner(const auth::Caller& caller, const Walk& walk) {
  if (caller.is_superuser || caller.user == walk.target().inode.owner()) return;
  throw Error(ErrorCode::kAccessDenied, fmt::format("Permission denied: user={} is not the owner of inode={}",
                                                    caller.user, Describe(walk.Path(), walk.target())));
}

void RequireRemovable(const auth::Caller& caller, const Walk& walk) {
  RequireAccess(caller, walk, walk.names.size() - 1, kWrite);
  if (!StickyBitAllows(caller, walk.parent(), walk.target()))
    DenyByStickyBit(caller, walk.Path(), walk.target());
}

bool SubtreeCheck::Advance(Operation& operation, const Walk& walk) {
  const auth::Caller& caller = operation.caller;
  if (caller.is_superuser || walk.target().inode.child_count() == 0) return true;
  if (std::exchange(root_id_, walk.target().id()) != walk.target().id()) levels_ = {{walk.target()}};

  for (int budget = Operation::kSliceSize; !levels_.empty() && budget > 0; --budget) {
    Level& level = levels_.back();
    if (!Allows(caller, level.folder.inode, kAll)) Deny(caller, PathOf(walk), level.folder, kAll);
    std::optional<Entry> stopped_at;
    ScanFolder(operation, level.folder.id(), level.after_key, [&](const Entry& child) {
      if (!StickyBitAllows(caller, level.folder, child))
        DenyByStickyBit(caller, PathOf(walk) + "/" + child.name, child);
      if (--budget <= 0 || child.inode.child_count() != 0) stopped_at = child;
      return !stopped_at;
    });
    if (!stopped_at) {
      levels_.pop_back();
      continue;
    }
    level.after_key = keys::Entry(stopped_at->parent_id, stopped_at->name);
    if (stopped_at->inode.child_count() != 0) levels_.push_back({std::move(*stopped_at)});
  }
  operation.has_more_slices = !levels_.empty();
  return levels_.empty();
}

std::string SubtreeCheck::PathOf(const Walk& walk) const {
  std::string path = walk.Path();
  for (size_t i = 1; i < levels_.size(); ++i) path += "/" + levels_[i].folder.name;
  return path;
}

}  // namespace howdah::namenode
