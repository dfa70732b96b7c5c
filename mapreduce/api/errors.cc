#include "mapreduce/api/errors.h"

#include <cstdio>

namespace howdah::mapreduce {

void Tell(const std::string& text) { std::fputs(text.c_str(), stderr); }

Error CurrentError() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::exception& error) {
    return {ErrorCode::kIo, error.what()};
  } catch (...) {
    return {ErrorCode::kIo, "the job's code threw something that is not a std::exception"};
  }
}

void RethrowAt(const std::string& place) {
  const Error error = CurrentError();
  throw Error(error.code(), place + ": " + error.what());
}

}  // namespace howdah::mapreduce
