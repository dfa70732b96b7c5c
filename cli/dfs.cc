#include "cli/command.h"
#include "client/shell/shell.h"

namespace howdah::cli {

int RunDfs(const Invocation& invocation) {
  return shell::RunShell(invocation.arguments, [&] { return invocation.LoadConfig(); });
}

}  // namespace howdah::cli
