#include <fmt/core.h>
#include <sys/stat.h>

#include "client/shell/command.h"
#include "common/text.h"

namespace howdah::shell {
namespace {

constexpr uint32_t kAllBits = 01777;
constexpr uint32_t kExecuteBits = 0111;

// One part of a mode, such as "go-w".
struct Change {
  uint32_t who = 0;
  char operation = '=';
  uint32_t bits = 0;
  bool execute_if_searchable = false;  // X

  uint32_t Apply(uint32_t permission, const FileStatus& status) const {
    const bool searchable = status.is_directory || (status.permission & kExecuteBits) != 0;
    const uint32_t named = bits | (execute_if_searchable && searchable ? who & kExecuteBits : 0);
    if (operation == '+') return permission | named;
    return operation == '-' ? permission & ~named : (permission & ~who) | named;
  }
};

std::optional<Change> ParseLetters(std::string_view text) {
  const size_t operation = text.find_first_not_of("ugoa");
  if (operation == std::string_view::npos || operation != text.find_first_of("+-=")) return std::nullopt;
  const std::string_view who = text.substr(0, operation);
  const std::string_view what = text.substr(operation + 1);
  if (what.find_first_not_of("rwxXt") != std::string_view::npos) return std::nullopt;
  const auto bits_if = [](std::string_view letters, char letter, uint32_t bits) {
    return letters.find(letter) == std::string_view::npos ? 0 : bits;
  };
  Change change{.operation = text[operation], .execute_if_searchable = bits_if(what, 'X', 1) != 0};
  change.who = who.empty() ? kAllBits
                           : bits_if(who, 'u', S_IRWXU) | bits_if(who, 'g', S_IRWXG) |
                                 bits_if(who, 'o', S_IRWXO | S_ISVTX) | bits_if(who, 'a', kAllBits);
  change.bits = change.who & (bits_if(what, 'r', 0444) | bits_if(what, 'w', 0222) |
                              bits_if(what, 'x', kExecuteBits) | bits_if(what, 't', S_ISVTX));
  return change;
}

std::vector<Change> ParseMode(std::string_view mode) {
  if (const auto octal = ToInteger<uint32_t>(mode, 8); octal && *octal <= kAllBits && mode.size() >= 3) {
    return {{.who = kAllBits, .bits = *octal}};
  }
  std::vector<Change> changes;
  for (const std::string_view part : Split(mode, ',')) {
    const auto change = ParseLetters(Trim(part));
    if (!change)
      throw UsageError(fmt::format("{} is not a mode such as 644, 1777 or u+x,go-w", Quoted(mode)));
    changes.push_back(*change);
  }
  return changes;
}

void Chmod(Session& session, const Arguments& arguments) {
  const std::vector<Change> changes = ParseMode(arguments.operands[0]);
  const auto change_one = [&](const Item& item) {
    const FileStatus& status = item.RequireExisting();
    uint32_t permission = status.permission;
    for (const Change& change : changes) permission = change.Apply(permission, status);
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
