// Sends a replica to other DataNodes, for a repair or for a writer that mends its pipeline.
#pragma once

#include <functional>

#include "datanode/transfer/transfer_context.h"

namespace howdah::datanode {

// Returns once each target has it on disk, finalized if it is here. `pace` hears the size of each packet
// before it goes, and may wait or throw. Throws PipelineError if a target fails. A replica that turns out
// corrupt is marked so.
void CopyReplica(TransferContext& context, OpenSockets& sockets, OpenReplica& replica,
                 const proto::TransferBlockRequest& request, const std::function<void(uint64_t)>& pace);

// Operation 86.
proto::TransferResponse TransferBlock(TransferContext& context, const proto::TransferBlockRequest& request);

}  // namespace howdah::datanode
