#include "common/crash_point.h"

#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <string>

#include "common/log.h"
#include "common/text.h"

namespace howdah {
namespace {

struct Trigger {
  Trigger() {
    const char* setting = std::getenv("HOWDAH_CRASH_AT");
    if (setting == nullptr) return;
    const auto parts = Split(setting, ':');
    name = parts.front();
    if (parts.size() > 1) passes_left = ToInteger<int64_t>(parts[1]).value_or(1);
  }

  std::string name;
  std::atomic<int64_t> passes_left = 1;
};

}  // namespace

void CrashPoint(std::string_view name) {
  static Trigger trigger;
  if (name != trigger.name || --trigger.passes_left > 0) return;
  log::Failure("crashing at {}, as HOWDAH_CRASH_AT asks", name);
  _exit(kCrashPointExitCode);
}

}  // namespace howdah
