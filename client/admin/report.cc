#include "client/admin/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "common/text.h"

namespace howdah::admin {
namespace {

using Info = proto::DataNodeInfo;
using Node = proto::Overview::Node;

void PrintBytes(std::string_view label, uint64_t bytes) {
  fmt::print("{}: {} ({})\n", label, bytes, DescribeBytes(bytes));
}

std::string NameOf(const Info& node) {
  return fmt::format("{} ({})", AddressOf(node), Printable(node.id().host()));
}

std::vector<Node> SortedNodes(const proto::Overview& overview) {
  std::vector<Node> nodes(overview.nodes().begin(), overview.nodes().end());
  std::ranges::sort(nodes, {}, [](const Node& node) { return AddressOf(node.info()); });
  return nodes;
}

void PrintTotals(NameNode& namenode) {
  const auto space = namenode.hdfs.Call<proto::GetFsStatsResponse>("getFsStats", proto::Nothing());
  PrintBytes("Configured Capacity", space.capacity());
  PrintBytes("Present Capacity", space.used() + space.remaining());
  PrintBytes("DFS Remaining", space.remaining());
  PrintBytes("DFS Used", space.used());
  fmt::print("DFS Used%: {:.2f}%\n", Percentage(space.used(), space.used() + space.remaining()));

  const auto blocks = namenode.hdfs.Call<proto::GetFsReplicatedBlockStatsResponse>(
      "getFsReplicatedBlockStats", proto::Nothing());
  fmt::print(
      "Replicated Blocks:\n"
      "\tUnder replicated blocks: {}\n"
      "\tBlocks with corrupt replicas: {}\n"
      "\tMissing blocks: {}\n"
      "\tMissing blocks (with replication factor 1): {}\n"
      "\tBadly Distributed Blocks: {}\n"
      "\tLow redundancy blocks with highest priority to recover: {}\n"
      "\tPending deletion blocks: {}\n",
      blocks.under_replicated(), blocks.with_corrupt_replicas(), blocks.missing(),
      blocks.missing_unreplicated(), blocks.on_one_rack(), blocks.last_copies(), blocks.pending_deletions());
}

void PrintNode(const Node& node) {
  const Info& info = node.info();
  fmt::print("Name: {}\nHostname: {}\n", NameOf(info), Printable(info.id().host()));
  if (info.rack() != "/default-rack") fmt::print("Rack: {}\n", Printable(info.rack()));
  constexpr std::array kStates = {"Normal", "Decommission in progress", "Decommissioned"};
  fmt::print("Decommission Status : {}\n", kStates.at(info.service()));
  if (node.has_blocks_to_copy()) fmt::print("Blocks left to copy: {}\n", node.blocks_to_copy());
  if (node.is_stale()) fmt::print("Stale: yes\n");
  if (node.failed_volumes() != 0) fmt::print("Failed volumes: {}\n", node.failed_volumes());
  PrintBytes("Configured Capacity", info.capacity());
  PrintBytes("DFS Used", info.used());
  PrintBytes("Non DFS Used", info.used_by_others());
  PrintBytes("DFS Remaining", info.remaining());
  fmt::print("DFS Used%: {:.2f}%\nDFS Remaining%: {:.2f}%\n", Percentage(info.used(), info.capacity()),
             Percentage(info.remaining(), info.capacity()));
  const auto when = [](uint64_t time) {
    return time == 0 ? "Never" : DescribeTime(static_cast<int64_t>(time));
  };
  fmt::print("Xceivers: {}\nLast contact: {}\nLast Block Report: {}\nNum of Blocks: {}\n\n\n",
             info.transfer_count(), when(info.last_heard_ms()), when(info.last_report_ms()),
             info.replica_count());
}

}  // namespace

void PrintReport(NameNode& namenode, ReportedLists lists) {
  const proto::Overview overview = namenode.Overview();
  if (overview.has_safe_mode()) {
    fmt::print("Safe mode is ON\n");
    fmt::print(stderr, "Safe mode: {}\n", Printable(overview.safe_mode()));
  }
  PrintTotals(namenode);
  fmt::print("\n{:-<49}\n", "");
  const bool shows_all = !lists.live && !lists.dead && !lists.decommissioning;
  const auto print_list = [&](std::string_view title, bool is_asked, auto belongs) {
    std::vector<Node> nodes = SortedNodes(overview);
    std::erase_if(nodes, std::not_fn(belongs));
    if (!is_asked && (!shows_all || nodes.empty())) return;
    fmt::print("{} datanodes ({}):\n\n", title, nodes.size());
    std::ranges::for_each(nodes, PrintNode);
  };
  print_list("Live", lists.live, [](const Node& node) { return node.is_live(); });
  print_list("Dead", lists.dead, [](const Node& node) { return !node.is_live(); });
  print_list("Decommissioning", lists.decommissioning,
             [](const Node& node) { return node.info().service() == Info::DECOMMISSIONING; });
}

void PrintTopology(NameNode& namenode) {
  constexpr std::array kStates = {"In Service", "Decommission In Progress", "Decommissioned"};
  std::map<std::string, std::string> racks;
  for (const Node& node : SortedNodes(namenode.Overview()))
    racks[node.info().rack()] +=
        fmt::format("   {} {}\n", NameOf(node.info()), kStates.at(node.info().service()));
  for (const auto& [rack, lines] : racks) fmt::print("Rack: {}\n{}\n", Printable(rack), lines);
}

}  // namespace howdah::admin
