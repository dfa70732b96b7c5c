// The daemons of a cluster on one machine, their ports and their folders, as DIR/cluster.json records them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/cluster/ports.h"
#include "common/net.h"

namespace howdah::cli {

inline constexpr std::string_view kNameservice = "howdah";
inline constexpr uint16_t kDefaultPort = 9000;

// In the order of starting.
enum class Role { kZooKeeper, kNameNode, kSecondary, kDataNode, kResourceManager, kNodeManager };

struct Node {
  Role role = Role::kNameNode;
  int number = 1;
  uint16_t rpc_port = 0;
  uint16_t data_port = 0;  // For a DataNode's blocks, or for the log of a NameNode or the secondary.
  uint16_t http_port = 0;  // Of all but ZooKeeper.

  std::string command() const;  // "datanode"
  std::string name() const { return command() + std::to_string(number); }
  Endpoint rpc() const { return {"127.0.0.1", rpc_port}; }
  Endpoint data() const { return {"127.0.0.1", data_port}; }
  Endpoint http() const { return {"127.0.0.1", http_port}; }
};

struct Plan {
  std::string folder;  // Absolute.
  std::vector<Node> nodes;
  bool formatted = false;

  // Nothing if the folder holds no cluster.
  static std::optional<Plan> Load(const std::string& folder);
  void Save() const;

  // Adds the missing daemons of a cluster with this many workers. Port 0 means a free one.
  void Grow(int workers, uint16_t namenode_port, bool with_ha, PortPicker& ports);

  bool is_ha() const { return Count(Role::kZooKeeper) > 0; }

  int Count(Role role) const;
  const Node& Find(Role role, int number = 1) const;
  // The nodes with these names, or all for none; in the order of starting.
  std::vector<Node> Select(const std::vector<std::string>& names) const;

  std::string file_system() const {
    return "hdfs://" + (is_ha() ? std::string(kNameservice) : Find(Role::kNameNode).rpc().ToString());
  }
  std::string conf_folder() const { return folder + "/conf"; }
  std::string log_folder() const { return folder + "/logs"; }
  std::string lock_folder() const { return folder + "/locks"; }
  std::string FolderOf(const Node& node) const { return folder + "/" + node.name(); }
  std::string LogOf(const Node& node) const { return log_folder() + "/" + node.name() + ".log"; }
  std::string LockOf(const Node& node) const { return lock_folder() + "/" + node.name(); }
};

}  // namespace howdah::cli
