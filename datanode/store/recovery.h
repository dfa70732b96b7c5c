#pragma once

#include "datanode/store/volume.h"

namespace howdah::datanode {

// Brings an unsettled replica's files and record into agreement. Files that no record accounts for are
// deleted, and so is a copy that was not whole. A replica that was being written keeps its durable length,
// and as much beyond it as matches its checksums. Any other is cut to the length in its record.
void Settle(Volume& volume, BlockId id);

// What Settle would keep of a replica that was being written. Changes nothing.
Extent FindIntactExtent(const Volume& volume, BlockId id, const ReplicaRecord& record);

// Settles all that a crash has left unsettled, as far as the disk has room.
void RecoverVolume(Volume& volume);

}  // namespace howdah::datanode
