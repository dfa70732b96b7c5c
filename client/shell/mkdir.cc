#include "client/shell/command.h"

namespace howdah::shell {
namespace {

void Mkdir(Session& session, const Arguments& arguments) {
  const bool with_parents = arguments.Has("p");
  session.ForEach(session.Expand(arguments.operands), [&](const Item& item) {
    if (item.status) {
      item.RequireDirectory();
      if (!with_parents) item.Fail(kFileExists);
      return;
    }
    if (!with_parents) item.At(item.path.parent()).RequireDirectory();
    item.file_system->CreateFolders(item.path);
  });
}

}  // namespace

const Command kMkdir = {.name = "mkdir",
                        .usage = "[-p] <path> ...",
                        .help = R"(
  Creates folders.
    -p  Also creates missing parents, and accepts a folder that exists.)",
                        .flags = "p",
                        .run = Mkdir};

}  // namespace howdah::shell
