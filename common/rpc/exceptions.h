// Errors cross RPC as the names of Java exception classes, which clients compare exactly.
#pragma once

#include <string_view>

#include "common/error.h"

namespace howdah::rpc {

std::string_view ExceptionClassOf(ErrorCode code);
// kIo for a class that has no code of its own.
ErrorCode ErrorCodeOf(std::string_view exception_class);

}  // namespace howdah::rpc
