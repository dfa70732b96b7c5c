#pragma once

#include <sys/types.h>

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "common/file.h"
#include "common/users.h"

namespace howdah::mapreduce {

struct ProcessOptions {
  // Open files rather than paths, as another user could not reach them through a daemon's private folders.
  const File& program;
  const File& working_folder;
  std::vector<std::string> arguments;    // From the program's name on.
  std::vector<std::string> environment;  // NAME=value
  const File* log = nullptr;             // For standard output and error. Null: our own.
  std::optional<Account> account;        // Whom to run as, which takes root.
};

// One run of a program, in a session of its own. It dies with the thread that runs it.
class ChildProcess {
 public:
  // Starts the program and waits for it, then ends whatever it left running. Returns its wait status.
  int Run(ProcessOptions options);
  // From any thread, before, during or after Run.
  void Kill();

 private:
  std::mutex mutex_;
  pid_t pid_ = 0;  // Set while the id cannot be anybody else's.
  bool killed_ = false;
};

// "exited with status 3", "was ended by signal 11 (Segmentation fault)"
std::string DescribeExit(int wait_status);

// ", after printing: " and the end of what `log` holds from `start` on; empty if that is nothing.
std::string LastWords(const File& log, uint64_t start);

}  // namespace howdah::mapreduce
