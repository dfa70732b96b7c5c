#include "common/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>

#include "common/text.h"

namespace howdah::log {

void Write(Level level, fmt::string_view format, fmt::format_args arguments) {
  // Never destroyed, so threads may log while the process exits.
  static spdlog::logger* const logger = [] {
    auto* made = new spdlog::logger("howdah", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made->set_pattern("%Y-%m-%d %H:%M:%S.%e %l: %v");
    return made;
  }();
  constexpr std::array kLevels = {spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  logger->log(kLevels[static_cast<size_t>(level)], Printable(fmt::vformat(format, arguments)));
}

}  // namespace howdah::log
