// Empties the users' trash, in Hadoop's layout. Clients move what they delete below
// /user/NAME/.Trash/Current. Each round renames that folder to a checkpoint named by the time, and deletes
// the checkpoints that are older than fs.trash.interval.
#pragma once

#include <string>

#include "namenode/calls/calls.h"

namespace howdah::namenode {

class TrashEmptier {
 public:
  explicit TrashEmptier(const Cluster& cluster) : cluster_(cluster) { Schedule(); }

  bool IsDue() const;
  // One slice of a round, as a superuser.
  void Advance(Operation& operation);

 private:
  void Schedule();
  bool FindNextTrash(Operation& operation, const Entry& homes);
  // Returns whether that trash is done for this round.
  bool Tend(Operation& operation, const Walk& trash);

  const Cluster& cluster_;
  int64_t next_round_ms_ = 0;
  std::string user_;  // The last one that this round has come to.
  bool is_tending_ = false;
  std::string after_key_;  // In that user's trash.
  Delete delete_;
  Rename rename_;
};

}  // namespace howdah::namenode
