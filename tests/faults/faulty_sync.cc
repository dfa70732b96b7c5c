// A library for LD_PRELOAD, with which a test spoils the syncs of running processes. While the file that
// FAULTY_SYNC names exists, it holds "skip PATTERN", "fail PATTERN" or "full PATTERN". A sync of a path that
// matches the pattern then does nothing, and reports success, EIO or ENOSPC.
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <string>

namespace {

using Text = std::array<char, PATH_MAX>;

std::string ReadOrder() {
  const char* const path = std::getenv("FAULTY_SYNC");
  const int file = path == nullptr ? -1 : open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return "";
  Text order{};
  const bool was_read = read(file, order.data(), order.size() - 1) > 0;
  close(file);
  return was_read ? order.data() : "";
}

bool Matches(int descriptor, const std::string& pattern) {
  Text path{};
  const std::string link = "/proc/self/fd/" + std::to_string(descriptor);
  return readlink(link.c_str(), path.data(), path.size() - 1) > 0 &&
         fnmatch(pattern.c_str(), path.data(), FNM_EXTMATCH) == 0;
}

int Sync(int call, int descriptor) {
  const std::string order = ReadOrder();
  if (order.empty() || !Matches(descriptor, order.substr(order.find(' ') + 1)))
    return static_cast<int>(syscall(call, descriptor));
  if (order.starts_with("skip")) return 0;
  errno = order.starts_with("full") ? ENOSPC : EIO;
  return -1;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" int fsync(int descriptor) { return Sync(SYS_fsync, descriptor); }
extern "C" int fdatasync(int descriptor) { return Sync(SYS_fdatasync, descriptor); }
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
