#pragma once

#include <memory>

#include "client/file_system.h"
#include "client/hdfs/cluster.h"

namespace howdah::hdfs {

// Creates the file at the NameNode, and returns its writer.
std::unique_ptr<OutputFile> CreateFile(Cluster& cluster, const Path& path, const CreateOptions& options);

}  // namespace howdah::hdfs
