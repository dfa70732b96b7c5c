// A daemon's process. It is held by a descriptor, so no signal can reach another that has taken its pid.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "common/file.h"

namespace howdah::cli {

class Process {
 public:
  // Runs this program with `arguments`, in a session of its own, appending all that it prints to `log`.
  static Process Spawn(std::vector<std::string> arguments, const File& log);
  // The process that has the pid lock `path`, if any.
  static std::optional<Process> Holding(const std::string& path);

  // Whether it has ended, after waiting at most `patience` for that.
  bool WaitForEnd(std::chrono::milliseconds patience) const;
  void Signal(int signal) const;
  // Only for a spawned process; waits for it. Empty for status 0, else such as "exited with status 1".
  std::string Failure() const;

 private:
  explicit Process(pid_t pid);

  File handle_;
};

}  // namespace howdah::cli
