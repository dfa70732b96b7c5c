// The log, on standard error. Each message is one line: control characters in it are escaped.
#pragma once

#include <fmt/core.h>

namespace howdah::log {

enum class Level { kInfo, kWarning, kError };

void Write(Level level, fmt::string_view format, fmt::format_args arguments);

template <typename... Arguments>
void Info(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  Write(Level::kInfo, format, fmt::make_format_args(arguments...));
}

template <typename... Arguments>
void Warning(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  Write(Level::kWarning, format, fmt::make_format_args(arguments...));
}

template <typename... Arguments>
void Failure(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  Write(Level::kError, format, fmt::make_format_args(arguments...));
}

}  // namespace howdah::log
