#pragma once

#include "common/error.h"

namespace howdah::mapreduce {

// Throw this from Map for input that cannot be read. The job fails at once, as another attempt would fare
// no better, and its message adds the file, the position and the record's text.
class BadRecord : public Error {
 public:
  explicit BadRecord(const std::string& reason) : Error(ErrorCode::kInvalidArgument, reason) {}
};

// Called while handling an exception: throws it again, with `place` before its message.
[[noreturn]] void RethrowAt(const std::string& place);

// The exception being handled, whatever its type, as an Error.
Error CurrentError();

// Writes to standard error. If nobody is reading it, that is no reason for a job to fail.
void Tell(const std::string& text);

// For clearing up, where a second error would only hide the first. Returns whether `action` succeeded.
template <typename Action>
bool IgnoreErrors(Action action) {
  try {
    action();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace howdah::mapreduce
