// Shows whether a daemon is alive, and which process it is. The kernel holds the fact, as a POSIX lock that
// ends with the process and that its children do not inherit. So it cannot be stale, as a pid file can.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "common/file.h"

namespace howdah::cli {

// Held until the file is closed. Throws kAlreadyExists if another process has it.
File TakePidLock(const std::string& path);

// Not for the holder itself, which would lose the lock.
std::optional<pid_t> PidLockHolder(const std::string& path);

}  // namespace howdah::cli
