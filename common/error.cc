#include "common/error.h"

#include <fmt/core.h>

#include <cerrno>
#include <system_error>

namespace howdah {
namespace {

ErrorCode CodeOf(int number) {
  switch (number) {
    case ENOENT:
      return ErrorCode::kNotFound;
    case EEXIST:
      return ErrorCode::kAlreadyExists;
    case ENOTDIR:
      return ErrorCode::kNotADirectory;
    case ENOTEMPTY:
      return ErrorCode::kNotEmpty;
    case EACCES:
    case EPERM:
      return ErrorCode::kAccessDenied;
    case ENOSPC:
    case EDQUOT:
      return ErrorCode::kNoSpace;
    case ECONNREFUSED:
    case ECONNRESET:
    case EHOSTUNREACH:
    case ENETUNREACH:
    case ETIMEDOUT:
    case EPIPE:
      return ErrorCode::kUnavailable;
    default:
      return ErrorCode::kIo;
  }
}

}  // namespace

void ThrowErrno(std::string_view action, std::string_view subject) {
  const int number = errno;
  throw Error(CodeOf(number),
              fmt::format("cannot {} {}: {}", action, subject, std::generic_category().message(number)));
}

}  // namespace howdah
