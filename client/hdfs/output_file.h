#pragma once

#include <memory>

#include "client/hdfs/cluster.h"
#include "client/hdfs/hdfs_file_system.h"

namespace howdah::hdfs {

// These open the file at the NameNode, and return its writer.
std::unique_ptr<HdfsOutputFile> CreateFile(Cluster& cluster, const Path& path, const CreateOptions& options);
std::unique_ptr<HdfsOutputFile> AppendToFile(Cluster& cluster, const Path& path);

}  // namespace howdah::hdfs
