// HDFS's permission rules. A superuser passes every check; a refusal is kAccessDenied.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "namenode/tree/subtree.h"

namespace howdah::namenode {

inline constexpr uint32_t kExecute = 1;
inline constexpr uint32_t kWrite = 2;
inline constexpr uint32_t kRead = 4;
inline constexpr uint32_t kStickyBit = 01000;
inline constexpr uint32_t kPermissionBits = 01777;

// For the entry of `walk` at `depth`.
void RequireAccess(const auth::Caller& caller, const Walk& walk, size_t depth, uint32_t access);
// For the target.
inline void RequireAccess(const auth::Caller& caller, const Walk& walk, uint32_t access) {
  RequireAccess(caller, walk, walk.names.size(), access);
}
// For the child that `scan` is visiting.
void RequireAccess(const auth::Caller& caller, const Walk& walk, const SubtreeScan& scan, const Entry& child,
                   uint32_t access);
void RequireOwner(const auth::Caller& caller, const Walk& walk);
// Write access to the lowest folder above the target that exists.
void RequireAddable(const auth::Caller& caller, const Walk& walk);
// The right to take the target out of its folder: write access there, and the rule of the sticky bit. Each is
// checked as far as the path exists.
void RequireRemovable(const auth::Caller& caller, const Walk& walk);

// Checks, a slice at a time, that the caller could empty every folder of a tree.
class SubtreeCheck {
 public:
  // True once the whole of the target has passed. Otherwise the operation has more slices to go.
  bool Advance(Operation& operation, const Walk& walk);

 private:
  SubtreeScan scan_;
};

}  // namespace howdah::namenode
