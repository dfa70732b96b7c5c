#pragma once

#include <memory>

#include "client/file_system.h"
#include "client/hdfs/cluster.h"

namespace howdah::hdfs {

// The reader keeps to the blocks that the file has now, even if its name is later given to another.
std::unique_ptr<InputFile> OpenFile(Cluster& cluster, const Path& path);

}  // namespace howdah::hdfs
