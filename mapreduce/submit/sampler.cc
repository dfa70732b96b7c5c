#include "mapreduce/submit/sampler.h"

#include <algorithm>
#include <random>

namespace howdah::mapreduce {
namespace {

constexpr uint64_t kWindow = 4096;
constexpr size_t kMostKeys = 200'000;
// Any bytes make a valid bound, and these many nearly always make a good one.
constexpr size_t kLongestBound = 256;

// Keeps an even sample of the keys of the records that it is given.
class Reservoir final : public RecordBuffer {
 public:
  explicit Reservoir(TaskContext& task, TaskCode& code)
      : RecordBuffer(task.memory.sort_buffer, task.memory.largest_record, 1), code_(code) {}

  std::vector<std::string> TakeSorted() {
    Close();
    std::ranges::sort(keys_);
    return std::move(keys_);
  }

 private:
  void Drain(const char* records, std::span<SortEntry> entries) override {
    for (const SortEntry& entry : entries) {
      const uint64_t place = ++seen_ <= kMostKeys ? keys_.size() : random_() % seen_;
      if (place >= kMostKeys) continue;
      if (place == keys_.size()) keys_.emplace_back();
      keys_[place] = code_.RangeBytes(Record::At(records + entry.offset).key()).substr(0, kLongestBound);
    }
  }

  TaskCode& code_;
  std::vector<std::string> keys_;
  uint64_t seen_ = 0;
  std::mt19937_64 random_;  // Unseeded, so that a job divides its input the same way each time.
};

std::vector<InputSplit> Windows(const std::vector<InputSplit>& splits, uint64_t count) {
  uint64_t total = 0;
  for (const InputSplit& split : splits) total += split.length;
  const uint64_t stride = std::max(kWindow, total / count);
  std::vector<InputSplit> windows;
  uint64_t start = 0;  // Of the split, with all of them laid end to end.
  for (const InputSplit& split : splits) {
    const uint64_t end = start + split.length;
    for (uint64_t window = start / stride * stride; window < end; window += stride) {
      const uint64_t from = std::max(window, start);
      const uint64_t to = std::min(window + kWindow, end);
      if (from < to) windows.push_back({split.file, split.offset + from - start, to - from});
    }
    start = end;
  }
  return windows;
}

}  // namespace

std::vector<std::string> SampleKeyBounds(const JobCode& code, const SplitRequest& request,
                                         const std::vector<InputSplit>& splits, uint32_t reducers) {
  TaskContext task{.config = request.config, .file_systems = request.file_systems};
  const std::unique_ptr<TaskCode> mapper = code.start_task(task);
  Reservoir reservoir(task, *mapper);
  KeyRanges one_range;
  for (InputSplit& window : Windows(splits, std::clamp<uint64_t>(32 * uint64_t{reducers}, 128, 8192))) {
    task.split = std::move(window);
    mapper->MapTo(reservoir, one_range);
  }

  const std::vector<std::string> keys = reservoir.TakeSorted();
  std::vector<std::string> bounds;
  for (uint64_t reducer = 1; reducer < reducers && !keys.empty(); ++reducer) {
    bounds.push_back(keys[reducer * keys.size() / reducers]);
  }
  return bounds;
}

}  // namespace howdah::mapreduce
