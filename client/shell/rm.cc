#include <fmt/core.h>

#include <iostream>

#include "client/shell/command.h"
#include "common/text.h"

namespace howdah::shell {
namespace {

bool IsSmallOrConfirmed(Session& session, const Item& top) {
  const int64_t limit = session.config().GetInt("hadoop.shell.delete.limit.num.files", 100);
  int64_t files = 0;
  session.Walk(top, [&](const Item& item) { files += item.is_directory() ? 0 : 1; });
  if (limit <= 0 || files <= limit) return true;
  fmt::print(stderr, "Delete the {} files in {}? (Y or N) ", files, Printable(top.Shown()));
  std::string answer;
  std::getline(std::cin, answer);
  return answer == "y" || answer == "Y" || answer == "yes";
}

void Rm(Session& session, const Arguments& arguments) {
  const bool force = arguments.Has("f");
  const bool recursive = arguments.Has("r") || arguments.Has("R");
  if (session.config().Get("fs.trash.interval", "0") != "0" && !arguments.Has("skipTrash")) {
    throw Error(
        ErrorCode::kUnsupported,
        "fs.trash.interval is set, but the trash is not supported; add -skipTrash to delete for good");
  }
  session.ForEach(session.Expand(arguments.operands, {.may_be_none = force}), [&](const Item& item) {
    if (force && !item.status) return;
    item.RequireExisting();
    if (!recursive) item.RequireFile();
    if (item.path.is_root()) item.Fail("The root cannot be deleted");
    if (arguments.Has("safely") && !IsSmallOrConfirmed(session, item)) item.Fail("Not deleted");
    if (item.file_system->Delete(item.path, recursive)) {
      Session::Print(fmt::format("Deleted {}\n", item.Shown()));
    } else if (!force) {
      item.Fail(kNoSuchFile);
    }
  });
}

}  // namespace

const Command kRm = {.name = "rm",
                     .usage = "[-f] [-r|-R] [-skipTrash] [-safely] <src> ...",
                     .help = R"(
  Deletes files, for good: there is no trash.
    -f          A path that does not exist is no error.
    -r, -R      Also deletes folders, with all that they hold.
    -skipTrash  Needed if fs.trash.interval is set.
    -safely     Asks before deleting over hadoop.shell.delete.limit.num.files (100) files.)",
                     .flags = "f r R skipTrash safely",
                     .run = Rm};

}  // namespace howdah::shell
