// `howdah dfs`: Hadoop's file-system shell, with its flags, output and exit codes.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "common/config.h"

namespace howdah::shell {

// A configuration is not required of one who names the file system with -fs.
using ConfigLoader = std::function<Config(bool required)>;

// Returns 0, 1 if anything failed, or 255 for a wrong command line. Help needs no configuration.
int RunShell(std::span<const std::string> words, const ConfigLoader& load_config);

}  // namespace howdah::shell
