#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "common/error.h"

namespace howdah::test {

// A new, empty folder that goes away with this object.
class ScratchFolder {
 public:
  ScratchFolder() : path_(std::filesystem::temp_directory_path() / "howdah-test-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) ThrowErrno("create", path_);
  }
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

}  // namespace howdah::test
