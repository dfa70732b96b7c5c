#include <fmt/core.h>

#include "client/shell/command.h"
#include "client/shell/mode.h"
#include "common/text.h"

namespace howdah::shell {
namespace {

void Chmod(Session& session, const Arguments& arguments) {
  const std::optional<Mode> mode = Mode::Parse(arguments.operands[0]);
  if (!mode) {
    throw UsageError(
        fmt::format("{} is not a mode such as 644, 1777 or u+x,go-w", Quoted(arguments.operands[0])));
  }
  const auto change_one = [&](const Item& item) {
    const FileStatus& status = item.RequireExisting();
    const uint32_t permission = mode->Apply(status.permission, status.is_directory);
    if (permission != status.permission) item.file_system->SetPermission(item.path, permission);
  };
  session.ForEach(session.Expand(arguments.operands.subspan(1)), [&](const Item& item) {
    arguments.Has("R") ? session.Walk(item, change_one) : change_one(item);
  });
}

}  // namespace

const Command kChmod = {.name = "chmod",
                        .usage = "[-R] <MODE[,MODE]... | OCTALMODE> PATH...",
                        .help = R"(
  Sets permissions. A mode is three or four octal digits (644, 1777), or changes such as u+x,go-w
  in the letters rwxXt. A change that names nobody is for all, whatever the umask.
    -R  Also changes all that a folder holds.)",
                        .flags = "R",
                        .least_operands = 2,
                        .operand_may_start_with_dash = true,
                        .run = Chmod};

}  // namespace howdah::shell
