#include "mapreduce/node_manager/child_process.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <tuple>

#include "common/error.h"
#include "common/options.h"
#include "common/text.h"

namespace howdah::mapreduce {
namespace {

// Between fork and exec in a threaded process, only plain system calls are safe.
void Require(bool succeeded, const char* action) {
  if (succeeded) return;
  for (const char* piece : {"cannot ", action, ": ", strerrordesc_np(errno), "\n"}) {
    std::ignore = write(STDERR_FILENO, piece, std::strlen(piece));
  }
  _exit(127);
}

[[noreturn]] void Become(const ProcessOptions& options, const std::vector<gid_t>& groups,
                         char* const* arguments, char* const* environment, pid_t parent) {
  if (options.log != nullptr) {
    dup2(options.log->descriptor(), STDOUT_FILENO);
    dup2(options.log->descriptor(), STDERR_FILENO);
  }
  Require(setsid() >= 0 && dup2(open("/dev/null", O_RDONLY), STDIN_FILENO) >= 0, "detach");
  Require(close_range(3, ~0U, CLOSE_RANGE_CLOEXEC) == 0, "close descriptors");
  Require(fchdir(options.working_folder.descriptor()) == 0, "enter the working folder");
  if (const std::optional<Account>& account = options.account) {
    Require(syscall(SYS_setgroups, groups.size(), groups.data()) == 0 &&
                syscall(SYS_setgid, account->gid) == 0 && syscall(SYS_setuid, account->uid) == 0,
            "switch users");
  }
  // After the switch, which would clear it.
  Require(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent, "outlive the parent");
  // Another fork may hold the freshly written program open until its own exec.
  for (int tries = 0; tries < 1000; ++tries, usleep(1000)) {
    fexecve(options.program.descriptor(), arguments, environment);
    if (errno != ETXTBSY) break;
  }
  Require(false, "run the job's program");
  __builtin_unreachable();
}

}  // namespace

int ChildProcess::Run(ProcessOptions options) {
  const std::vector<char*> arguments = ToArgv(options.arguments);
  const std::vector<char*> environment = ToArgv(options.environment);
  const std::vector<gid_t> groups = options.account ? GroupsOf(*options.account) : std::vector<gid_t>();
  const pid_t parent = getpid();

  std::unique_lock lock(mutex_);
  if (killed_) return SIGKILL;
  const pid_t child = fork();
  if (child < 0) ThrowErrno("start", options.arguments[0]);
  if (child == 0) Become(options, groups, arguments.data(), environment.data(), parent);
  pid_ = child;
  lock.unlock();

  // Unreaped, it keeps its id, and so the id of its process group.
  siginfo_t unused{};
  while (waitid(P_PID, child, &unused, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
  }
  lock.lock();
  kill(-child, SIGKILL);
  pid_ = 0;
  int status = 0;
  waitpid(child, &status, 0);
  return status;
}

void ChildProcess::Kill() {
  const std::lock_guard lock(mutex_);
  killed_ = true;
  if (pid_ != 0) kill(pid_, SIGKILL);
}

std::string LastWords(const File& log, uint64_t start) {
  constexpr uint64_t kMostBytes = 2048;
  const uint64_t size = std::max(start, log.Size());
  std::string tail(std::min(size - start, kMostBytes), '\0');
  tail.resize(log.ReadAt(size - tail.size(), tail));
  return Trim(tail).empty() ? "" : fmt::format(", after printing: {}", Trim(tail));
}

std::string DescribeExit(int wait_status) {
  if (!WIFSIGNALED(wait_status)) return fmt::format("exited with status {}", WEXITSTATUS(wait_status));
  return fmt::format("was ended by signal {} ({})", WTERMSIG(wait_status), strsignal(WTERMSIG(wait_status)));
}

}  // namespace howdah::mapreduce
