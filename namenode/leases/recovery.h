// Closes a file without its writer: lease recovery, and the cutting of a block for a truncation.
//
//   take the lease away -> fence the replicas with a new stamp -> choose a length -> finalize them -> close
//
// The first step is an edit, so a restart takes the recovery up again. Any step may be repeated.
#pragma once

#include "common/proto/datanode_protocol.pb.h"
#include "namenode/leases/open_file.h"

namespace howdah::namenode {

// Takes the lease away if that is still to do, and goes as far as the DataNodes' answers allow. Returns
// whether the file is closed.
bool Recover(Operation& operation, OpenFile& file);

// For a call that needs the target closed. Throws kBeingWritten within the soft limit; after it, recovers
// the file and returns false, and the operation gets another attempt once that is done.
bool EnsureClosed(Operation& operation, const Walk& walk);

proto::ReportResponse ReportRecoveries(Operation& operation, const proto::ReportRecoveriesRequest& request);

// Goes round the open files: recovers those past the hard limit, and moves stalled recoveries on.
class LeaseMonitor {
 public:
  bool IsDue(const Cluster& cluster) const;
  // One slice.
  void Check(Operation& operation);

 private:
  uint64_t after_id_ = 0;
  Clock::Instant next_round_;
};

}  // namespace howdah::namenode
