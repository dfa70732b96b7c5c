// The two steps of lease recovery and truncation, as datanode_protocol.proto describes them.
#pragma once

#include "datanode/store/replica_store.h"

namespace howdah::datanode {

using RecoveryOutcome = proto::ReportRecoveriesRequest::Outcome;

// A failure is in the outcome.
RecoveryOutcome CarryOut(ReplicaStore& store, const proto::HeartbeatResponse::Fence& order);
RecoveryOutcome CarryOut(ReplicaStore& store, const proto::HeartbeatResponse::Finalization& order);

}  // namespace howdah::datanode
