// Named places at which a test can make a daemon die, as if by kill -9.
#pragma once

#include <string_view>

namespace howdah {

inline constexpr int kCrashPointExitCode = 86;

// Ends the process at once if HOWDAH_CRASH_AT is `name`, or is `name:N` and this is the Nth time here.
void CrashPoint(std::string_view name);

}  // namespace howdah
