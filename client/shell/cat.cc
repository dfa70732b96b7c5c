#include "client/shell/command.h"

namespace howdah::shell {
namespace {

void Cat(Session& session, const Arguments& arguments) {
  session.ForEach(session.Expand(arguments.operands), [](const Item& item) {
    item.RequireFile();
    item.Read(Session::Print);
  });
}

}  // namespace

const Command kCat = {.name = "cat",
                      .usage = "[-ignoreCrc] <src> ...",
                      .help = R"(
  Writes the files to standard output.
    -ignoreCrc  Has no effect: damaged bytes are never returned.)",
                      .flags = "ignoreCrc",
                      .run = Cat};

}  // namespace howdah::shell
