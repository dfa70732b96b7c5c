#pragma once

#include "client/hdfs/cluster.h"
#include "client/hdfs/hdfs_file_system.h"

namespace howdah::hdfs {

// Asks one DataNode for the checksum of each block, and sums those up as Hadoop's client does.
FileChecksum ChecksumFile(Cluster& cluster, const Path& path, ChecksumMode mode);

}  // namespace howdah::hdfs
