// Settings, as Hadoop's *-site.xml files hold them. Copyable; threads may share a const one.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace howdah {

class Config {
 public:
  using Entries = std::map<std::string, std::string, std::less<>>;

  // Reads core-, hdfs-, mapred- and yarn-site.xml from `folder`, which must hold at least one of them.
  static Config Load(const std::string& folder);

  // Loads `folder` if it is not empty, else the first of HOWDAH_CONF_DIR, HADOOP_CONF_DIR, /etc/howdah and
  // the default local cluster's. With none of them, the error says how to start a cluster.
  static Config Find(const std::string& folder);

  // What `--local` means: local files and no daemons.
  static Config Local();

  void Set(std::string_view key, std::string_view value);
  // Takes the "key=value" of a -D option.
  void Define(std::string_view assignment);

  // Getters expand ${other.key}, ${env.NAME}, ${user.name} and ${user.home}. A value of the wrong form
  // throws kInvalidArgument and names the key.
  bool Has(std::string_view key) const { return entries_.contains(key); }
  std::string Get(std::string_view key, std::string_view fallback = "") const;
  std::string Require(std::string_view key) const;
  bool GetBool(std::string_view key, bool fallback) const;
  int64_t GetInt(std::string_view key, int64_t fallback, int64_t least = INT64_MIN,
                 int64_t most = INT64_MAX) const;
  // Bytes, with an optional suffix: k, m, g, t or p.
  uint64_t GetSize(std::string_view key, uint64_t fallback) const;
  // A number with a suffix (ms, s, m, h or d); a bare number counts in `unit`.
  std::chrono::milliseconds GetDuration(std::string_view key, std::chrono::milliseconds fallback,
                                        std::chrono::milliseconds unit) const;

  // Unexpanded.
  const Entries& entries() const { return entries_; }
  // The folder that this was loaded from; empty if none.
  const std::string& folder() const { return folder_; }
  // The text of a site file with these entries.
  std::string ToXml() const;

 private:
  void ReadSiteFile(const std::string& path);
  std::string Expand(std::string_view key, std::string text) const;
  std::optional<std::string> Variable(std::string_view name) const;

  Entries entries_;
  std::string folder_;
};

// Where `howdah cluster` keeps a cluster unless told otherwise.
std::string DefaultClusterFolder();

}  // namespace howdah
