// `howdah dfs`: Hadoop's file-system shell, with its flags, output and exit codes.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "common/config.h"

namespace howdah::shell {

// Returns 0, 1 if anything failed, or 255 for a wrong command line. Help needs no configuration.
int RunShell(std::span<const std::string> words, const std::function<Config()>& load_config);

}  // namespace howdah::shell
