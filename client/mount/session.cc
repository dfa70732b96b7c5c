#include "client/mount/session.h"

#include <fmt/core.h>
#include <linux/fuse.h>
#include <poll.h>
#include <sched.h>
#include <syslog.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <filesystem>
#include <system_error>

#include "client/mount/local_copy.h"
#include "client/mount/requests.h"
#include "common/error.h"
#include "common/options.h"
#include "common/text.h"

namespace howdah::mount {
namespace {

constexpr unsigned kMostThreads = 64;
constexpr size_t kShortestStreamedPiece = 64 << 10;
constexpr std::chrono::microseconds kStreamPatience(100);
// FUSE_DIRECT_IO_ALLOW_MMAP, as a bit of flags2. Kernels before 6.6 ignore it.
constexpr uint32_t kAllowSharedMaps = 1U << (36 - 32);

void RequireDevice() {
  if (const int device = open("/dev/fuse", O_RDWR | O_CLOEXEC); device >= 0) {
    close(device);
    return;
  }
  const int number = errno;
  throw Error(
      ErrorCode::kUnsupported,
      fmt::format("cannot mount without /dev/fuse ({}); {}", std::generic_category().message(number),
                  number == EACCES ? "have root give you access to it, as its usual mode of 0666 does"
                                   : "have root run `modprobe fuse`, or start the container with `--device "
                                     "/dev/fuse --cap-add SYS_ADMIN`. `howdah dfs` works without it"));
}

std::string CheckedMountPoint(const std::string& typed) {
  struct stat status{};
  if (stat(typed.c_str(), &status) != 0) {
    if (errno != ENOTCONN) ThrowErrno("mount at", Printable(typed));
    throw Error(ErrorCode::kIo,
                fmt::format("the process of the mount at {0} has died; run `fusermount3 -u {0}` first",
                            Printable(typed)));
  }
  if (!S_ISDIR(status.st_mode)) {
    throw Error(ErrorCode::kNotAFolder,
                fmt::format("cannot mount at {}: it is not a folder", Printable(typed)));
  }
  return std::filesystem::canonical(typed);
}

// On a connection of its own, since none may cross the fork.
uint64_t CheckedTopId(const Path& top, const Config& config) {
  if (top.scheme() != "hdfs") {
    throw Error(ErrorCode::kInvalidPath,
                fmt::format("cannot mount {}: it is not on a cluster", Printable(top.ToString())));
  }
  const Inodes inodes(top, config);
  NewLocalFile(inodes);
  const std::optional<FileStatus> status = inodes.cluster().Stat(top);
  if (status && status->is_directory) return status->id;
  throw Error(ErrorCode::kNotFound, fmt::format("cannot mount {}: {}", Printable(top.ToString()),
                                                status ? "it is not a folder" : "No such file or directory"));
}

fuse_session* NewSession(const Path& top, Mounted& mounted) {
  // With no allow_other, the kernel turns every other user away.
  std::string options = "-osubtype=howdah,fsname=";
  for (const char c : top.ToString()) {
    if (c == ',' || c == '\\') options += '\\';
    options += c;
  }
  std::vector<std::string> words{"howdah", options};
  std::vector<char*> argv = ToArgv(words);
  fuse_args arguments = FUSE_ARGS_INIT(static_cast<int>(words.size()), argv.data());
  const fuse_lowlevel_ops operations = Operations();
  fuse_session* const session = fuse_session_new(&arguments, &operations, sizeof operations, &mounted);
  fuse_opt_free_args(&arguments);
  if (session == nullptr) throw Error(ErrorCode::kIo, "libfuse cannot start a session");
  return session;
}

// Whether this thread's last reply was a piece of a long read.
thread_local bool has_streamed = false;

// The next piece is asked for sooner than a thread that has gone to sleep could be woken.
ssize_t ReadRequest(int device, void* buffer, size_t size, void*) {
  if (has_streamed) {
    const auto deadline = std::chrono::steady_clock::now() + kStreamPatience;
    pollfd request{.fd = device, .events = POLLIN};
    while (poll(&request, 1, 0) == 0 && std::chrono::steady_clock::now() < deadline) sched_yield();
    has_streamed = false;
  }
  return read(device, buffer, size);
}

// Files that bypass the page cache can be mapped as shared only if the first reply, to FUSE_INIT, says so.
// libfuse has no flag for that before 3.16.
ssize_t WriteReply(int device, iovec* parts, int count, void*) {
  static std::atomic<bool> has_replied = false;
  if (!has_replied.exchange(true) && count == 2 && parts[1].iov_len == sizeof(fuse_init_out)) {
    auto& reply = *static_cast<fuse_init_out*>(parts[1].iov_base);
    reply.flags |= FUSE_INIT_EXT;
    reply.flags2 |= kAllowSharedMaps;
  }
  has_streamed = count == 2 && parts[1].iov_len >= kShortestStreamedPiece;
  return writev(device, parts, count);
}

// Negative after a failure.
int ServeRequests(fuse_session* session) {
  const std::unique_ptr<fuse_loop_config, void (*)(fuse_loop_config*)> loop(fuse_loop_cfg_create(),
                                                                            fuse_loop_cfg_destroy);
  fuse_loop_cfg_set_max_threads(loop.get(), kMostThreads);
  return fuse_session_loop_mt(session, loop.get());
}

}  // namespace

void RunSession(const Path& top, const Config& config, const std::string& mount_point, bool in_foreground) {
  RequireDevice();
  const std::string place = CheckedMountPoint(mount_point);
  const uint64_t top_id = CheckedTopId(top, config);
  Mounted mounted{Volume(top, config), top_id};
  const std::unique_ptr<fuse_session, void (*)(fuse_session*)> session(NewSession(top, mounted),
                                                                       fuse_session_destroy);
  fuse_set_signal_handlers(session.get());
  if (fuse_session_mount(session.get(), place.c_str()) != 0) {
    throw Error(
        ErrorCode::kIo,
        fmt::format("cannot mount at {}; that needs write access to it, and fusermount3 of the package "
                    "fuse3",
                    Printable(place)));
  }
  const fuse_custom_io io{.writev = WriteReply, .read = ReadRequest};
  fuse_session_custom_io(session.get(), &io, fuse_session_fd(session.get()));
  openlog("howdah-mount", LOG_PID | LOG_PERROR, LOG_USER);
  const bool has_failed = fuse_daemonize(in_foreground ? 1 : 0) != 0 || ServeRequests(session.get()) < 0;
  fuse_session_unmount(session.get());
  fuse_remove_signal_handlers(session.get());
  if (has_failed) throw Error(ErrorCode::kIo, fmt::format("the mount at {} has failed", Printable(place)));
}

}  // namespace howdah::mount
