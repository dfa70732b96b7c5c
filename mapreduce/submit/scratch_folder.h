#pragma once

#include <functional>
#include <string>

#include "common/file.h"

namespace howdah::mapreduce {

// A private folder for the map output of a local job. It goes with this object or, if the process is
// killed, when the same user next makes one.
class ScratchFolder {
 public:
  // Called with the path of an abandoned folder, before it goes.
  using OnAbandoned = std::function<void(const std::string& path)>;

  ScratchFolder(const std::string& parent, const OnAbandoned& on_abandoned);
  ~ScratchFolder();

  // Its name is the path.
  const File& folder() const { return folder_; }

 private:
  File folder_;  // Locked, which tells others that it is in use.
};

}  // namespace howdah::mapreduce
