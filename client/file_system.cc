#include "client/file_system.h"

#include "client/hdfs/hdfs_file_system.h"
#include "client/local_file_system.h"
#include "common/error.h"

namespace howdah {

std::unique_ptr<FileSystem> FileSystem::Connect(const Path& path, [[maybe_unused]] const Config& config) {
  if (path.scheme() == "file") return ConnectLocal();
#ifdef WITH_hdfs
  if (path.scheme() == "hdfs") return ConnectHdfs(path, config);
#endif
  throw Error(ErrorCode::kUnsupported, "the file system of " + path.ToString() + " is not supported");
}

void FileSystem::SetOwner(const Path& path, const std::string& /*owner*/, const std::string& /*group*/) {
  throw Error(ErrorCode::kUnsupported, "setting the owner of " + path.ToString() + " is not supported");
}

void FileSystem::SetTimes(const Path& path, int64_t /*modification_time_ms*/, int64_t /*access_time_ms*/) {
  throw Error(ErrorCode::kUnsupported, "setting the times of " + path.ToString() + " is not supported");
}

bool FileSystem::MayAccess(const Path& path, Access /*access*/) {
  throw Error(ErrorCode::kUnsupported, "checking access to " + path.ToString() + " is not supported");
}

}  // namespace howdah
