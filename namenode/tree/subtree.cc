#include "namenode/tree/subtree.h"

#include "namenode/store/keys.h"

namespace howdah::namenode {

bool SubtreeScan::Advance(Operation& operation, const Walk& walk, const Visitor& visitor) {
  if (IsNew(walk)) {
    root_id_ = walk.target().id();
    levels_.clear();
    if (walk.target().inode.child_count() != 0) levels_.push_back({walk.target()});
  }
  for (int budget = Operation::kSliceSize; !levels_.empty() && budget > 0; --budget) {
    Level& level = levels_.back();
    std::optional<Entry> stopped_at;
    ScanFolder(operation, level.folder.id(), level.after_key, [&](const Entry& child) {
      visitor(level.folder, child);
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

std::string SubtreeScan::PathOf(const Walk& walk, const Entry& child) const {
  std::string path = walk.is_root() ? "" : walk.Path();
  for (size_t i = 1; i < levels_.size(); ++i) path += "/" + levels_[i].folder.name;
  return path + "/" + child.name;
}

}  // namespace howdah::namenode
