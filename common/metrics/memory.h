// What a daemon's memory is used for. Resident memory alone cannot tell a leak from a cache that is filling.
#pragma once

#include <cstdint>
#include <functional>

namespace howdah::metrics {

class Report;

// While this lives, any thread may call `bytes`, and the answer counts as memory that a store holds.
class StoreMemory {
 public:
  explicit StoreMemory(std::function<uint64_t()> bytes);
  StoreMemory(const StoreMemory&) = delete;
  ~StoreMemory();

  static uint64_t Total();

 private:
  std::function<uint64_t()> bytes_;
};

void ExamineMemory(Report& report);

}  // namespace howdah::metrics
