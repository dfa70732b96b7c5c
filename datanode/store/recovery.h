#pragma once

#include "datanode/store/volume.h"

namespace howdah::datanode {

// Brings files and index into agreement after a crash. Files that no record accounts for are deleted. A
// replica that was being written keeps its durable length, and as much beyond it as matches its checksums.
void RecoverVolume(Volume& volume);

}  // namespace howdah::datanode
