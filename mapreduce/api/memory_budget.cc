#include "mapreduce/api/memory_budget.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/text.h"

namespace howdah::mapreduce {
namespace {

constexpr size_t kMiB = 1 << 20;

size_t TaskMemory(Phase phase, const Config& config) {
  const char* key = phase == Phase::kMap ? "mapreduce.map.memory.mb" : "mapreduce.reduce.memory.mb";
  // Hadoop's files say -1 for "the default".
  return (config.GetInt(key, -1) == -1 ? 512 : config.GetInt(key, 0, 64, 1 << 20)) * kMiB;
}

}  // namespace

MemoryBudget MemoryBudget::For(Phase phase, const Config& config) {
  const size_t total = TaskMemory(phase, config);
  // Whatever a map emits, a reducer has to hold.
  const size_t smaller_task = std::min(TaskMemory(Phase::kMap, config), TaskMemory(Phase::kReduce, config));
  // Offsets in the sort buffer have 32 bits, which bounds both of these.
  const size_t largest_record = std::min(smaller_task / 32, 256 * kMiB);
  const size_t asked_for = config.GetInt("mapreduce.task.io.sort.mb", 2047, 1, 2047) * kMiB;
  const size_t sort_buffer = std::min(total * 3 / 8, asked_for);
  return {.total = total,
          .largest_record = std::min(largest_record, sort_buffer / 3),
          .sort_buffer = sort_buffer,
          .combining_table = total * 5 / 16,
          .merge_buffers = total / 2};
}

std::string TooLarge(std::string_view what, size_t largest_record) {
  return fmt::format(
      "{} is larger than {}, the limit of 1/32 of a task's memory and 1/3 of its sort buffer; raise "
      "mapreduce.map.memory.mb and mapreduce.reduce.memory.mb (and mapreduce.task.io.sort.mb, if it is set)",
      what, HumanBytes(largest_record));
}

}  // namespace howdah::mapreduce
