// What this machine has for tasks.
#pragma once

#include <sched.h>
#include <unistd.h>

#include <cstdint>

namespace howdah::mapreduce {

inline uint32_t UsableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : sysconf(_SC_NPROCESSORS_ONLN);
}

// In bytes. The rest is for the page cache and the daemons.
inline uint64_t MemoryForTasks() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 4 * 3; }

}  // namespace howdah::mapreduce
