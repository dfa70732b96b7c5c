#include "cli/command.h"
#include "client/shell/shell.h"
#include "common/error.h"

namespace howdah::cli {

int RunDfs(const Invocation& invocation) {
  return shell::RunShell(invocation.arguments, [&](bool required) {
    try {
      return invocation.LoadConfig();
    } catch (const Error& error) {
      if (required || error.code() != ErrorCode::kNotFound || !invocation.config_folder.empty()) throw;
      return Config();
    }
  });
}

}  // namespace howdah::cli
