#include "cli/cluster/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/json.hpp>
#include <filesystem>

#include "common/error.h"
#include "common/text.h"

namespace howdah::cli {
namespace {

namespace json = boost::json;

constexpr int kVersion = 1;
constexpr uint16_t kUsualHttpPort = 9870;
constexpr std::array<std::string_view, 6> kCommands = {"zookeeper", "namenode",        "secondarynamenode",
                                                       "datanode",  "resourcemanager", "nodemanager"};

std::string FileIn(const std::string& folder) { return folder + "/cluster.json"; }

Node ToNode(const json::value& entry) {
  const auto* command = std::ranges::find(kCommands, std::string_view(entry.at("role").as_string()));
  if (command == kCommands.end()) throw std::invalid_argument("unknown role");
  return {static_cast<Role>(command - kCommands.begin()), entry.at("number").to_number<int>(),
          entry.at("rpc_port").to_number<uint16_t>(), entry.at("data_port").to_number<uint16_t>(),
          entry.at("http_port").to_number<uint16_t>()};
}

}  // namespace

std::string Node::command() const { return std::string(kCommands[static_cast<size_t>(role)]); }

std::optional<Plan> Plan::Load(const std::string& folder) {
  if (!std::filesystem::exists(FileIn(folder))) return std::nullopt;
  const std::string text = ReadFile(FileIn(folder));
  try {
    const json::value root = json::parse(text);
    if (root.at("version") != kVersion) throw std::invalid_argument("unknown version");
    Plan plan{.folder = folder, .formatted = root.at("formatted").as_bool()};
    for (const json::value& entry : root.at("nodes").as_array()) plan.nodes.push_back(ToNode(entry));
    return plan;
  } catch (const std::exception&) {
    throw Error(
        ErrorCode::kCorrupt,
        fmt::format("{} is damaged, or not from this version of Howdah; restore it, or choose another "
                    "--dir",
                    FileIn(folder)));
  }
}

void Plan::Save() const {
  json::array entries;
  for (const Node& node : nodes) {
    entries.push_back({{"role", node.command()},
                       {"number", node.number},
                       {"rpc_port", node.rpc_port},
                       {"data_port", node.data_port},
                       {"http_port", node.http_port}});
  }
  const json::object root = {{"version", kVersion}, {"formatted", formatted}, {"nodes", entries}};
  WriteFileDurably(FileIn(folder), json::serialize(root) + "\n");
}

void Plan::Grow(int workers, uint16_t namenode_port, bool with_ha, PortPicker& ports) {
  ports.Avoid(namenode_port);
  for (const Node& node : nodes) {
    for (const uint16_t port : {node.rpc_port, node.data_port, node.http_port}) ports.Avoid(port);
  }
  if (nodes.empty()) nodes.push_back({.rpc_port = namenode_port != 0 ? namenode_port : ports.Pick()});
  const auto fill = [&](Role role, int count) {
    while (Count(role) < count) nodes.push_back({role, Count(role) + 1, ports.Pick()});
  };
  fill(Role::kZooKeeper, with_ha ? 1 : 0);
  fill(Role::kNameNode, with_ha ? 2 : 1);
  fill(Role::kSecondary, 1);
  fill(Role::kDataNode, workers);
  fill(Role::kResourceManager, with_ha ? 2 : 1);
  fill(Role::kNodeManager, workers);
  for (Node& node : nodes) {
    const bool needs_two =
        node.role == Role::kNameNode || node.role == Role::kSecondary || node.role == Role::kDataNode;
    if (needs_two && node.data_port == 0) node.data_port = ports.Pick();
    if (node.role == Role::kZooKeeper || node.http_port != 0) continue;
    // The NameNode at the usual address gets the port where HTTP clients look first.
    node.http_port = node.rpc_port == kDefaultPort ? ports.Prefer(kUsualHttpPort) : ports.Pick();
  }
  std::ranges::stable_sort(nodes, {}, &Node::role);
}

int Plan::Count(Role role) const { return static_cast<int>(std::ranges::count(nodes, role, &Node::role)); }

const Node& Plan::Find(Role role, int number) const {
  for (const Node& node : nodes) {
    if (node.role == role && node.number == number) return node;
  }
  throw Error(ErrorCode::kCorrupt, fmt::format("{} lacks {}", FileIn(folder), Node{role, number}.name()));
}

std::vector<Node> Plan::Select(const std::vector<std::string>& names) const {
  std::vector<std::string> known;
  std::vector<Node> selected;
  for (const Node& node : nodes) {
    known.push_back(node.name());
    if (names.empty() || std::ranges::count(names, node.name()) > 0) selected.push_back(node);
  }
  for (const std::string& name : names) {
    if (std::ranges::count(known, name) == 0) {
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("this cluster has no {}; it has {}", Quoted(name), fmt::join(known, ", ")));
    }
  }
  return selected;
}

}  // namespace howdah::cli
