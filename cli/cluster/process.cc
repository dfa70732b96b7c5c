#include "cli/cluster/process.h"

#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <filesystem>

#include "cli/pid_lock.h"
#include "common/error.h"
#include "common/options.h"

namespace howdah::cli {

// Debian 12's <sys/pidfd.h> does not link from C++, hence the raw system calls.
Process::Process(pid_t pid)
    : handle_(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)), fmt::format("process {}", pid)) {
  if (!handle_.is_open() && errno != ESRCH) ThrowErrno("follow", handle_.name());
}

Process Process::Spawn(std::vector<std::string> arguments, const File& log) {
  arguments.insert(arguments.begin(), std::filesystem::read_symlink("/proc/self/exe"));
  // A daemon that kept the caller's pipes or folder would keep its caller waiting, or a disk busy.
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, log.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, log.descriptor(), STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  posix_spawn_file_actions_addchdir_np(&actions, "/");
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);
  pid_t pid = 0;
  const int error =
      posix_spawn(&pid, arguments[0].c_str(), &actions, &attributes, ToArgv(arguments).data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error == 0) return Process(pid);
  errno = error;
  ThrowErrno("run", arguments[0]);
}

std::optional<Process> Process::Holding(const std::string& path) {
  const std::optional<pid_t> pid = PidLockHolder(path);
  if (!pid) return std::nullopt;
  Process process(*pid);
  // Asking again proves that the pid did not change hands before it was opened.
  if (!process.handle_.is_open() || PidLockHolder(path) != pid) return std::nullopt;
  return process;
}

bool Process::WaitForEnd(std::chrono::milliseconds patience) const {
  pollfd ended{.fd = handle_.descriptor(), .events = POLLIN};
  return poll(&ended, 1, static_cast<int>(patience.count())) > 0;
}

void Process::Signal(int signal) const {
  if (syscall(SYS_pidfd_send_signal, handle_.descriptor(), signal, nullptr, 0) != 0 && errno != ESRCH) {
    ThrowErrno("signal", handle_.name());
  }
}

std::string Process::Failure() const {
  siginfo_t end{};
  if (waitid(P_PIDFD, handle_.descriptor(), &end, WEXITED | WNOWAIT) != 0)
    ThrowErrno("wait for", handle_.name());
  if (end.si_code != CLD_EXITED) return fmt::format("was killed by signal {}", end.si_status);
  return end.si_status == 0 ? "" : fmt::format("exited with status {}", end.si_status);
}

}  // namespace howdah::cli
