// A file beside a database's folder, which says that the database has failed a checksum. It stays until a
// repair begins.
#pragma once

#include <filesystem>
#include <mutex>
#include <string>

#include "common/error.h"
#include "common/file.h"
#include "common/log.h"

namespace howdah::namenode {

class DamageNote {
 public:
  explicit DamageNote(const std::string& database_folder) : path_(database_folder + ".repair") {}

  const std::filesystem::path& path() const { return path_; }
  bool exists() const { return std::filesystem::exists(path_); }
  std::string cause() const { return ReadFile(path_); }

  // The first cause stays.
  void Write(const std::string& cause) const {
    static std::mutex one_at_a_time;
    const std::lock_guard lock(one_at_a_time);
    try {
      if (!exists()) WriteFileDurably(path_, cause);
    } catch (const Error& error) {
      log::Warning("{}; the damaged store cannot be repaired until that file can be written", error.what());
    }
  }

  void Remove() const {
    std::filesystem::remove(path_);
    SyncFolder(path_.parent_path());
  }

 private:
  std::filesystem::path path_;
};

}  // namespace howdah::namenode
