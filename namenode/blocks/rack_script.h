// Asks the program in net.topology.script.file.name for hosts' racks, without making a caller wait. Threads
// may share it.
#pragma once

#include <future>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "common/clock.h"

namespace howdah::namenode {

class RackScript {
 public:
  // There is no script if `path` is empty. Throws if it cannot be run.
  RackScript(std::string path, const Clock& clock);

  // Nothing while the script runs: ask again. Empty if there is no script, or it failed.
  std::optional<std::string> RackOf(const std::string& ip);

 private:
  struct Answer {
    Clock::Instant asked;
    std::shared_future<std::string> rack;
  };

  const std::string path_;
  const Clock& clock_;
  std::mutex mutex_;
  std::map<std::string, Answer> answers_;
};

}  // namespace howdah::namenode
