#include "cli/pid_lock.h"

#include <cerrno>

#include "common/error.h"

namespace howdah::cli {

File TakePidLock(const std::string& path) {
  File file = File::Open(path, O_RDWR | O_CREAT);
  struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (fcntl(file.descriptor(), F_SETLK, &whole) == 0) return file;
  if (errno != EAGAIN && errno != EACCES) ThrowErrno("lock", path);
  throw Error(ErrorCode::kAlreadyExists,
              "this daemon is running already: another process has locked " + path);
}

std::optional<pid_t> PidLockHolder(const std::string& path) {
  const File file(open(path.c_str(), O_RDONLY | O_CLOEXEC), path);
  if (!file.is_open() && errno == ENOENT) return std::nullopt;
  struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (!file.is_open() || fcntl(file.descriptor(), F_GETLK, &whole) != 0) ThrowErrno("examine", path);
  return whole.l_type == F_UNLCK ? std::nullopt : std::optional(whole.l_pid);
}

}  // namespace howdah::cli
