#include "namenode/namenode.h"

#include <sys/resource.h>

#include <atomic>

#include "common/log.h"
#include "common/stop_signal.h"
#include "namenode/server.h"

namespace howdah {
namespace {

// Each connection takes a descriptor, and the usual soft limit is only 1024.
void AllowManyDescriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

void FormatNameNode(const Config& config, bool force) { namenode::Server::Format(config, force); }

int RunNameNode(const Config& config) {
  AllowManyDescriptors();
  const StopSignal stop;
  std::atomic<bool> failed = false;
  {
    const namenode::Server server(config, Clock::System(), [&](const std::exception& error) {
      log::Failure("the NameNode stops, since it cannot keep changes safe: {}", error.what());
      failed = true;
      stop.Raise();
    });
    stop.Wait();
  }
  log::Info("the NameNode has stopped");
  return failed ? 1 : 0;
}

}  // namespace howdah
