#include "client/file_system.h"

#include "client/hdfs/hdfs_file_system.h"
#include "client/local_file_system.h"

namespace howdah {

std::unique_ptr<FileSystem> FileSystem::Connect(const Path& path, const Config& config) {
  if (path.scheme() == "file") return ConnectLocal();
  return ConnectHdfs(path, config);
}

}  // namespace howdah
