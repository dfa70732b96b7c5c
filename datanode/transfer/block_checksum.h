#pragma once

#include "datanode/transfer/transfer_context.h"

namespace howdah::datanode {

// Operation 85. It works from the stored checksums, and reads no more of the bytes than the last chunk.
proto::TransferResponse ChecksumBlock(TransferContext& context, const proto::BlockChecksumRequest& request);

}  // namespace howdah::datanode
