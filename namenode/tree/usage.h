// What trees use of names and space, and the quotas on that.
//
// A folder with a quota, and a large one that has been counted, keeps a tally of its tree. Every change
// updates the tallies above it, so a namespace without quotas pays nothing. A tally is built in slices: it
// covers the folder's entries up to a cursor, and changes behind the cursor update it. So it is exact however
// the tree changes meanwhile, and the work is kept across restarts.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "namenode/tree/tree.h"

namespace howdah::namenode {

struct Usage {
  int64_t names = 0;
  int64_t space = 0;  // In bytes, over all replicas.

  Usage operator-() const { return {-names, -space}; }
  bool operator==(const Usage&) const = default;
};

uint64_t LengthOf(const record::Inode& file);
// A last block that may still grow counts in full.
int64_t SpaceOf(const record::Inode& file);
// Nothing for a folder that would have to be counted.
std::optional<Usage> KnownUsage(const record::Inode& inode);
inline bool HasQuota(const record::Inode& inode) { return inode.has_name_quota() || inode.has_space_quota(); }

// Changes of usage, of which only the sum is held against each quota.
class Charges {
 public:
  // For the entry `name` of the last of `folders`, which start at the root and must outlive this.
  Charges& Add(std::span<const Entry> folders, std::string_view name, Usage change);
  Charges& Add(const Walk& walk, Usage change) { return Add(walk.folders(), walk.names.back(), change); }
  // Whether any tally would change.
  bool HasEffect() const;
  // Throws if a usage grows and then exceeds its quota.
  void Apply(Operation& operation) const;

 private:
  struct Item {
    std::span<const Entry> folders;  // Down to the one with the tally.
    Usage change;
  };

  std::vector<Item> items_;
};

inline void Charge(Operation& operation, std::span<const Entry> folders, std::string_view name,
                   Usage change) {
  Charges().Add(folders, name, change).Apply(operation);
}

// Saves a changed inode of the target, a file, and charges for the difference.
void SaveFile(Operation& operation, const Walk& walk, const record::Inode& inode);

// Finds the usage of a tree, a slice at a time.
class SubtreeCount {
 public:
  // Nothing while the operation has more slices to go. It must come before the operation changes any folder's
  // entries, and it updates the target in `walk`.
  std::optional<Usage> Advance(Operation& operation, Walk& walk);

 private:
  std::vector<uint64_t> folder_ids_;  // The target, and the folders below it that it waits for.
};

}  // namespace howdah::namenode
