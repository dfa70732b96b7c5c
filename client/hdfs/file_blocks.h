#pragma once

#include <vector>

#include "client/hdfs/cluster.h"
#include "client/path.h"

namespace howdah::hdfs {

// A file's blocks in order, none of them empty. One that is being written has the length that its writer has
// flushed. Takes the right to read the file.
std::vector<proto::LocatedBlock> ListBlocks(Cluster& cluster, const Path& path);

}  // namespace howdah::hdfs
