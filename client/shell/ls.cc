#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "client/shell/command.h"
#include "client/shell/format.h"

namespace howdah::shell {
namespace {

class Lister {
 public:
  Lister(Session& session, const Arguments& arguments) : session_(session), arguments_(arguments) {}

  void List(const Item& item) {
    item.RequireExisting();
    if (item.is_directory() && !arguments_.Has("d")) return ListFolder(item);
    Widen(*item.status);
    PrintLine(item);
  }

 private:
  void ListFolder(const Item& folder) {
    std::vector<Item> children = folder.Children();
    const bool recursive = arguments_.Has("R");
    if (!recursive && !arguments_.Has("C") && !children.empty()) {
      Session::Print(fmt::format("Found {} items\n", children.size()));
    }
    Sort(children);
    for (const Item& child : children) Widen(*child.status);
    session_.ForEach(children, [&](const Item& child) {
      PrintLine(child);
      if (!recursive || !child.is_directory()) return;
      child.RequireNoLoop();
      ListFolder(child);
    });
  }

  // The items come in order of name, which also settles ties.
  void Sort(std::vector<Item>& items) const {
    const bool reverse = arguments_.Has("r");
    const bool by_time = arguments_.Has("t");
    if (by_time || arguments_.Has("S")) {
      std::ranges::stable_sort(items, {}, [&](const Item& item) {
        const int64_t key = by_time ? TimeOf(*item.status) : static_cast<int64_t>(item.status->length);
        return reverse ? key : -key;
      });
    } else if (reverse) {
      std::ranges::reverse(items);
    }
  }

  int64_t TimeOf(const FileStatus& status) const {
    return by_access_time_ ? status.access_time_ms : status.modification_time_ms;
  }

  // As in Hadoop, columns only ever grow.
  void Widen(const FileStatus& status) {
    owner_width_ = std::max(owner_width_, status.owner.size());
    group_width_ = std::max(group_width_, status.group.size());
    length_width_ = std::max(length_width_, std::to_string(status.length).size());
  }

  void PrintLine(const Item& item) const {
    std::string name = item.Shown();
    if (hide_controls_)
      std::ranges::replace_if(name, [](unsigned char c) { return c < ' ' || c == 127; }, '?');
    if (arguments_.Has("C")) return Session::Print(name + "\n");
    const FileStatus& status = *item.status;
    Session::Print(fmt::format("{}{} {:>3} {:<{}} {:<{}} {:>{}} {} {}\n", status.is_directory ? 'd' : '-',
                               PermissionLetters(status.permission),
                               status.is_directory ? "-" : std::to_string(status.replication), status.owner,
                               owner_width_, status.group, group_width_,
                               arguments_.Has("h") ? HumanSize(status.length) : std::to_string(status.length),
                               length_width_, LocalMinute(TimeOf(status)), name));
  }

  Session& session_;
  const Arguments& arguments_;
  const bool by_access_time_ = arguments_.Has("u");
  const bool hide_controls_ = arguments_.Has("q") || isatty(STDOUT_FILENO) != 0;
  size_t owner_width_ = 1;
  size_t group_width_ = 1;
  size_t length_width_ = 10;
};

void Ls(Session& session, const Arguments& arguments) {
  if (arguments.Has("e"))
    throw Error(ErrorCode::kUnsupported, "-e is not supported: there is no erasure coding");
  Lister lister(session, arguments);
  session.ForEach(arguments.operands.empty()
                      ? session.Expand(".")
                      : session.Expand(arguments.operands, {.if_ambiguous = IfAmbiguous::kTakePattern}),
                  [&](const Item& item) { lister.List(item); });
}

}  // namespace

const Command kLs = {.name = "ls",
                     .usage = "[-C] [-d] [-h] [-q] [-R] [-t] [-S] [-r] [-u] [<path> ...]",
                     .help = R"(
  Lists files and what folders hold; with no path, your home folder. The columns are permission,
  replication, owner, group, length, time of the last change, and path.
    -C  Prints only the paths.
    -d  Lists a folder itself.
    -h  Prints lengths like 1.5 M.
    -q  Prints ? for a control character, as it always does on a terminal.
    -R  Also lists the folders below.
    -t  Sorts by time, newest first.
    -S  Sorts by length, longest first.
    -r  Reverses the order.
    -u  Shows and sorts by the time of the last access.)",
                     .flags = "C d h q R t S r u e",
                     .least_operands = 0,
                     .run = Ls};

}  // namespace howdah::shell
