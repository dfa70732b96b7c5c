#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "common/config.h"
#include "mapreduce/api/errors.h"

namespace howdah::mapreduce {

enum class Phase { kMap, kReduce };

// How one task divides its memory. What is left over is for the program, file buffers and the job's own data.
struct MemoryBudget {
  // From mapreduce.map.memory.mb or mapreduce.reduce.memory.mb.
  static MemoryBudget For(Phase phase, const Config& config);

  size_t total;
  size_t largest_record;  // Also the longest input line.
  size_t sort_buffer;
  size_t combining_table;
  size_t merge_buffers;  // Never in use together with the two above.
};

// Says that `what` is past `largest_record`, and how to allow it.
std::string TooLarge(std::string_view what, size_t largest_record);

}  // namespace howdah::mapreduce
