// -put and -get
#include <unistd.h>

#include <filesystem>

#include "client/shell/copier.h"
#include "client/shell/destination.h"

namespace howdah::shell {
namespace {

using Words = std::span<const std::string>;

bool IsStream(const Item& item) {
  std::error_code ignored;
  return item.is_local() && std::filesystem::is_other(item.path.location(), ignored);
}

void Copy(Session& session, const Arguments& arguments, bool upload) {
  Copier copier(session, arguments);
  const bool has_destination = arguments.operands.size() > 1;
  const Words names = arguments.operands.first(arguments.operands.size() - (has_destination ? 1 : 0));
  const std::string last = has_destination ? arguments.operands.back() : ".";
  if (upload && names.size() == 1 && names[0] == "-") {
    const Destination destination(session, last, 1);
    if (destination.item().is_directory()) destination.item().Fail("Is a directory; name the new file");
    return copier.CopyStream(File(dup(STDIN_FILENO), "standard input"), destination.item());
  }

  // The user's own shell has expanded local patterns already.
  const std::vector<Item> sources = session.Expand(
      names, upload ? Lookup{.if_ambiguous = IfAmbiguous::kTakeName, .local = true} : Lookup{});
  const Destination destination(session, last, std::max(sources.size(), names.size()), /*local=*/!upload);
  session.ForEach(sources, [&](const Item& source) {
    const Item target = destination.TargetFor(source);
    if (IsStream(source)) return copier.CopyStream(File::Open(source.path.location(), O_RDONLY), target);
    copier.Add(source, target);
  });
  copier.Drain();
}

void Put(Session& session, const Arguments& arguments) { Copy(session, arguments, /*upload=*/true); }

void Get(Session& session, const Arguments& arguments) {
  if (arguments.Has("crc")) {
    throw Error(ErrorCode::kUnsupported, "-crc is not supported; every byte is verified as it is read");
  }
  Copy(session, arguments, /*upload=*/false);
}

}  // namespace

const Command kPut = {.name = "put",
                      .usage = "[-f] [-p] [-l] [-d] [-t <threads>] [-q <queue size>] <localsrc> ... <dst>",
                      .help = R"(
  Copies local files and folders, or standard input for -. Each file appears whole or not at all.
    -f  Replaces a file that exists, atomically.
    -p  Keeps times, permission, owner and group.
    -l  Stores one replica only.
    -d  Writes straight to the final name, where readers may see part of the file.
    -t  Files to copy at once (8).
    -q  Files to queue (1024).)",
                      .flags = "f p l d t= q=",
                      .run = Put};

const Command kGet = {.name = "get",
                      .usage = "[-f] [-p] [-ignoreCrc] [-t <threads>] [-q <queue size>] <src> ... <localdst>",
                      .help = R"(
  Copies files and folders to this machine. Each file appears whole or not at all.
    -f, -p, -t, -q  As for -put.
    -ignoreCrc      Has no effect: damaged bytes are never returned.)",
                      .flags = "f p crc ignoreCrc t= q=",
                      .run = Get};

}  // namespace howdah::shell
