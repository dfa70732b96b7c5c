#include "namenode/tree/permissions.h"

#include <fmt/core.h>

#include <array>

#include "common/text.h"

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

void RequireAccess(const auth::Caller& caller, const Walk& walk, const SubtreeScan& scan, const Entry& child,
                   uint32_t access) {
  if (!Allows(caller, child.inode, access)) Deny(caller, scan.PathOf(walk, child), child, access);
}

void RequireOwner(const auth::Caller& caller, const Walk& walk) {
  if (caller.is_superuser || caller.user == walk.target().inode.owner()) return;
  throw Error(ErrorCode::kAccessDenied, fmt::format("Permission denied: user={} is not the owner of inode={}",
                                                    caller.user, Describe(walk.Path(), walk.target())));
}

void RequireAddable(const auth::Caller& caller, const Walk& walk) {
  if (!walk.is_root())
    RequireAccess(caller, walk, std::min(walk.entries.size(), walk.names.size()) - 1, kWrite);
}

void RequireRemovable(const auth::Caller& caller, const Walk& walk) {
  if (!walk.has_parent()) return;
  RequireAccess(caller, walk, walk.names.size() - 1, kWrite);
  if (walk.exists() && !StickyBitAllows(caller, walk.parent(), walk.target()))
    DenyByStickyBit(caller, walk.Path(), walk.target());
}

bool SubtreeCheck::Advance(Operation& operation, const Walk& walk) {
  const auth::Caller& caller = operation.caller;
  if (caller.is_superuser || walk.target().inode.child_count() == 0) return true;
  RequireAccess(caller, walk, kAll);
  return scan_.Advance(operation, walk, [&](const Entry& folder, const Entry& child) {
    if (!StickyBitAllows(caller, folder, child)) DenyByStickyBit(caller, scan_.PathOf(walk, child), child);
    if (child.inode.child_count() != 0) RequireAccess(caller, walk, scan_, child, kAll);
  });
}

}  // namespace howdah::namenode
