// A job's code, as the engine sees it: no types, and one virtual call for a whole task.
#pragma once

#include <memory>
#include <vector>

#include "mapreduce/api/key_ranges.h"
#include "mapreduce/api/output.h"
#include "mapreduce/api/record_buffer.h"
#include "mapreduce/api/task_context.h"
#include "mapreduce/formats/splits.h"

namespace howdah::mapreduce {

// A job's own order of encoded keys.
class KeyOrder {
 public:
  virtual bool Less(std::string_view left, std::string_view right) = 0;

 protected:
  ~KeyOrder() = default;
};

// A job's combiner, on encoded values.
class Combiner {
 public:
  virtual void Combine(PaddedBytes& total, std::string_view next) = 0;

 protected:
  ~Combiner() = default;
};

// Null where the job has none.
struct RecordRules {
  KeyOrder* order = nullptr;
  Combiner* combiner = nullptr;
};

class TaskCode {
 public:
  virtual ~TaskCode() = default;

  // Each maps the task's split: the first in a map-only job, the second in one that shuffles.
  virtual void MapTo(Output&) {}
  virtual void MapTo(RecordBuffer&, KeyRanges&) {}
  virtual void Reduce(RecordStream&, Output&) {}

  virtual RecordRules rules() { return {}; }
  // The leading bytes of an encoded key that choose its range.
  virtual std::string_view RangeBytes(std::string_view key) { return key; }
};

struct JobCode {
  bool shuffles;
  bool needs_key_ranges;
  std::vector<InputSplit> (*plan_splits)(const SplitRequest& request);
  std::unique_ptr<TaskCode> (*start_task)(TaskContext& task);
};

// Every job of this program, numbered before main starts. A worker is the same executable, so it finds a
// job by its number without running any of the driver's code.
uint32_t RegisterJobCode(const JobCode& code);
const JobCode& FindJobCode(uint32_t number);

}  // namespace howdah::mapreduce
