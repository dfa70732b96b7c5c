#include "client/file_system.h"

#include "client/local_file_system.h"
#include "common/error.h"

namespace howdah {

std::unique_ptr<FileSystem> FileSystem::Connect(const Path& path, const Config& /*config*/) {
  if (path.scheme() == "file") return ConnectLocal();
  throw Error(ErrorCode::kUnsupported, "the file system of " + path.ToString() + " is not supported");
}

}  // namespace howdah
