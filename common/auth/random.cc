#include "common/auth/random.h"

#include <fmt/core.h>
#include <sys/random.h>

#include <cerrno>
#include <cstring>

#include "common/error.h"

namespace howdah::auth {

std::string RandomBytes(size_t count) {
  std::string bytes(count, '\0');
  for (size_t done = 0; done < count;) {
    const ssize_t result = getrandom(&bytes[done], count - done, 0);
    if (result < 0 && errno != EINTR) ThrowErrno("get", "random bytes");
    if (result > 0) done += result;
  }
  return bytes;
}

uint64_t RandomNumber() {
  uint64_t number = 0;
  std::memcpy(&number, RandomBytes(sizeof number).data(), sizeof number);
  return number;
}

std::string RandomId() { return fmt::format("{:016x}{:016x}", RandomNumber(), RandomNumber()); }

}  // namespace howdah::auth
