// Frees what has been deleted. A small file goes at once; a folder with entries, or a file with many blocks,
// leaves a record in the store and is freed in slices, across restarts if need be.
#pragma once

#include <string>

#include "namenode/tree/tree.h"

namespace howdah::namenode {

// Frees an inode whose entry is gone. Returns the work done, in records.
int Discard(Operation& operation, const record::Inode& inode);
// Takes the block at `index`, and those after it, out of the file, and frees them.
void DiscardBlocksFrom(Operation& operation, record::Inode& file, int index);

class Sweeper {
 public:
  // Frees one slice. Returns false if nothing was left.
  bool Sweep(Operation& operation);

 private:
  // Going on from here avoids reading again over the records that earlier slices deleted.
  std::string after_key_;
};

}  // namespace howdah::namenode
