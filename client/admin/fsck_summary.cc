#include "client/admin/fsck_summary.h"

#include <fmt/core.h>

#include <set>

namespace howdah::admin {
namespace {

// As Java prints a float: "3.0", "33.333332".
std::string Ratio(uint64_t part, uint64_t whole) {
  const std::string text =
      fmt::format("{}", whole == 0 ? 0 : static_cast<float>(part) / static_cast<float>(whole));
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string Share(uint64_t part, uint64_t whole) {
  return whole == 0 ? std::to_string(part) : fmt::format("{} ({} %)", part, Ratio(100 * part, whole));
}

std::string Aside(std::string_view label, uint64_t number, std::string_view unit = "") {
  return number == 0 ? "" : fmt::format(" ({} {}{})", label, number, unit);
}

}  // namespace

void FsckSummary::Print(const proto::Overview& overview) const {
  size_t nodes = 0;
  std::set<std::string> racks;
  for (const auto& node : overview.nodes()) {
    if (!node.is_live()) continue;
    ++nodes;
    racks.insert(node.info().rack());
  }
  fmt::print("\nStatus: {}\n Number of data-nodes:\t{}\n Number of racks:\t\t{}\n Total dirs:\t\t\t{}\n",
             is_healthy() ? "HEALTHY" : "CORRUPT", nodes, racks.size(), folders);
  fmt::print(" Total symlinks:\t\t0\n\nReplicated Blocks:\n");
  fmt::print(" Total size:\t{} B{}\n", all.bytes, Aside("Total open files size:", open.bytes, " B"));
  fmt::print(" Total files:\t{}{}\n", files, Aside("Files currently being written:", open_files));
  fmt::print(" Total blocks (validated):\t{}{}{}\n", all.count,
             Aside("avg. block size", all.count == 0 ? 0 : all.bytes / all.count, " B"),
             Aside("Total open file blocks (not validated):", open.count));
  if (!is_healthy()) {
    fmt::print(
        "  {:*<32}\n  UNDER MIN REPL'D BLOCKS:\t{}\n  MINIMAL BLOCK REPLICATION:\t1\n  CORRUPT FILES:\t{}\n",
        "", Share(missing.count + corrupt.count, all.count), corrupt_files);
    if (missing.count != 0)
      fmt::print("  MISSING BLOCKS:\t{}\n  MISSING SIZE:\t\t{} B\n", missing.count, missing.bytes);
    if (corrupt.count != 0)
      fmt::print("  CORRUPT BLOCKS: \t{}\n  CORRUPT SIZE:\t\t{} B\n", corrupt.count, corrupt.bytes);
    fmt::print("  {:*<32}\n", "");
  }
  fmt::print(" Minimally replicated blocks:\t{}\n", Share(readable, all.count));
  fmt::print(" Over-replicated blocks:\t{}\n", Share(over_replicated, all.count));
  fmt::print(" Under-replicated blocks:\t{}\n", Share(under_replicated, all.count));
  fmt::print(" Mis-replicated blocks:\t\t{}\n", Share(on_one_rack, all.count));
  fmt::print(" Default replication factor:\t{}\n", overview.default_replication());
  fmt::print(" Average block replication:\t{}\n", Ratio(replicas, all.count));
  fmt::print(" Missing blocks:\t\t{}\n Corrupt blocks:\t\t{}\n", missing.count, corrupt.count);
  fmt::print(" Missing replicas:\t\t{}\n", Share(missing_replicas, replicas + missing_replicas));
}

}  // namespace howdah::admin
