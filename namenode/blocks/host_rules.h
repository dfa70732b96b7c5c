// What the operator's files say about DataNodes: which may join, which are to leave, and their racks.
//
// An entry is HOST or HOST:PORT, with a name or a numeric address and the DataNode's transfer port. `#`
// starts a comment.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "common/config.h"
#include "common/proto/hdfs.pb.h"

namespace howdah::namenode {

inline constexpr std::string_view kDefaultRack = "/default-rack";

class HostRules {
 public:
  HostRules() = default;
  // Reads the files and looks up the names in them, which may take long. Throws if one cannot be read.
  explicit HostRules(const Config& config);

  bool Admits(const proto::DataNodeId& node) const { return included_.empty() || Find(included_, node); }
  bool Excludes(const proto::DataNodeId& node) const { return Find(excluded_, node).has_value(); }
  std::optional<std::string> RackOf(const proto::DataNodeId& node) const { return Find(racks_, node); }

 private:
  // By host and port, which is 0 for any.
  using Table = std::map<std::pair<std::string, uint32_t>, std::string>;

  static Table Read(const Config& config, std::string_view setting, bool has_racks);
  static std::optional<std::string> Find(const Table& table, const proto::DataNodeId& node);

  Table included_;
  Table excluded_;
  Table racks_;
};

// With a slash in front, as racks are shown.
std::string RackNamed(std::string_view name);

}  // namespace howdah::namenode
