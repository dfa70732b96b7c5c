// Visits everything below a folder, a slice at a time. A change between two slices may or may not be seen.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "namenode/tree/tree.h"

namespace howdah::namenode {

class SubtreeScan {
 public:
  using Visitor = std::function<void(const Entry& folder, const Entry& child)>;

  // Whether Advance would start from the top: at first, and when the path has come to mean another folder.
  bool IsNew(const Walk& walk) const { return root_id_ != walk.target().id(); }
  // True once all of the target has been visited. Otherwise the operation has more slices to go.
  bool Advance(Operation& operation, const Walk& walk, const Visitor& visitor);
  // For the child that is being visited.
  std::string PathOf(const Walk& walk, const Entry& child) const;

 private:
  struct Level {
    Entry folder;
    std::string after_key;
  };

  uint64_t root_id_ = 0;
  std::vector<Level> levels_;
};

}  // namespace howdah::namenode
