#include "mapreduce/api/task_context.h"

namespace howdah::mapreduce {

FileSystem& FileSystems::For(const Path& path) {
  std::unique_ptr<FileSystem>& file_system = connected_[{path.scheme(), path.authority()}];
  if (!file_system) file_system = FileSystem::Connect(path, config_);
  return *file_system;
}

}  // namespace howdah::mapreduce
