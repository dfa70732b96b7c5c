// The submitter's part in a job: checks it, plans it, has it run, and clears up after it.
#include <fmt/core.h>

#include <algorithm>

#include "common/stop_signal.h"
#include "common/text.h"
#include "mapreduce/api/job.h"
#include "mapreduce/app_master/output_committer.h"
#include "mapreduce/submit/driver.h"
#include "mapreduce/submit/progress.h"
#include "mapreduce/submit/runner.h"
#include "mapreduce/submit/sampler.h"
#include "mapreduce/task/job_files.h"

namespace howdah::mapreduce {
namespace {

constexpr const char* kReducersKey = "mapreduce.job.reduces";
constexpr int64_t kMostReducers = 20'000;

std::unique_ptr<Runner> MakeRunner(const Config& config, const JobCode& code) {
  uint64_t task_memory = MemoryBudget::For(Phase::kMap, config).total;
  if (code.shuffles) task_memory = std::max(task_memory, MemoryBudget::For(Phase::kReduce, config).total);
  const std::string framework = config.Get("mapreduce.framework.name", "local");
  if (framework == "local") return MakeLocalRunner(config, task_memory);
  if (framework == "yarn") return MakeClusterRunner(config, task_memory);
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("the setting mapreduce.framework.name is {}, but must be yarn or local",
                          Quoted(framework)));
}

uint32_t ChooseReducers(const SplitRequest& request, const std::vector<InputSplit>& splits) {
  constexpr uint64_t kWorthAReducer = 128 << 20;
  uint64_t input = 0;
  for (const InputSplit& split : splits) input += split.length;
  const uint64_t fitting = std::min<uint64_t>({input / kWorthAReducer + 1, request.slots, kMostReducers});
  return request.config.GetInt(kReducersKey, static_cast<int64_t>(fitting), 1, kMostReducers);
}

// A reducer keeps about 1 KiB for each map, and may spend a quarter of its memory on that.
void RequireRoomToTrack(size_t maps, const Config& config) {
  const size_t needed = maps * 4096;
  if (needed <= MemoryBudget::For(Phase::kReduce, config).total) return;
  throw Error(
      ErrorCode::kInvalidArgument,
      fmt::format("the input makes {} maps; for so many, set mapreduce.reduce.memory.mb to at least {}", maps,
                  (needed >> 20) + 1));
}

pb::SplitList Export(const std::vector<InputSplit>& splits) {
  pb::SplitList list;
  list.set_version(kJobFormat);
  for (const InputSplit& split : splits) {
    pb::Split& exported = *list.add_splits();
    exported.set_file(split.file);
    exported.set_offset(split.offset);
    exported.set_length(split.length);
    exported.mutable_places()->Assign(split.places.begin(), split.places.end());
  }
  return list;
}

// Fills in all that follows from the input.
pb::SplitList Plan(const JobCode& code, const SplitRequest& request, pb::JobSpec& spec) {
  const std::vector<InputSplit> splits = code.plan_splits(request);
  if (code.shuffles) {
    RequireRoomToTrack(splits.size(), request.config);
    spec.set_reducers(ChooseReducers(request, splits));
  }
  if (code.needs_key_ranges && spec.reducers() > 1) {
    const std::vector<std::string> bounds = SampleKeyBounds(code, request, splits, spec.reducers());
    spec.mutable_key_bounds()->Assign(bounds.begin(), bounds.end());
  }
  return Export(splits);
}

pb::JobSpec Describe(uint32_t code_number, const Config& config, const std::string& id, const Path& output) {
  pb::JobSpec spec;
  spec.set_version(kJobFormat);
  spec.set_id(id);
  spec.set_code_number(code_number);
  spec.set_output(output.ToString());
  for (const auto& [key, unexpanded] : config.entries()) {
    pb::JobSpec::Setting& setting = *spec.add_settings();
    setting.set_key(key);
    setting.set_value(config.Get(key));
  }
  return spec;
}

}  // namespace

Counters RunJobCode(uint32_t code_number, const Job& job) {
  RequireDriver();
  const JobCode& code = FindJobCode(code_number);
  const Path output = Path::Resolve(job.output, job.config);
  const std::unique_ptr<Runner> runner = MakeRunner(job.config, code);
  FileSystems file_systems(job.config);
  OutputCommitter committer(file_systems.For(output), output, runner->job_id());
  committer.RequireAbsent();

  pb::JobSpec spec = Describe(code_number, job.config, runner->job_id(), output);
  pb::SplitList splits = Plan(code, {job.config, file_systems, job.inputs, runner->slots()}, spec);

  // From here on there is something to clear up, so Ctrl-C must not end the process at once.
  const StopSignal interruption;
  spec.set_staging_id(committer.Stage());
  ProgressDisplay display(spec.id(), splits.splits_size(), spec.reducers());
  pb::JobReport report;
  try {
    report = runner->Run(spec, std::move(splits), [&](const pb::JobReport& progress) {
      if (interruption.WaitFor({})) throw Error(ErrorCode::kIo, "it was interrupted");
      display.Show(progress);
    });
  } catch (const std::exception& error) {
    report.set_failure(error.what());
  }

  if (!report.succeeded()) {
    // Deleting the hidden folder fences the AppMaster, so after it the answer cannot change.
    bool published = false;
    IgnoreErrors([&] {
      committer.AbortAll();
      published = committer.IsPublished(spec.staging_id());
    });
    if (!published) throw Error(ErrorCode::kIo, fmt::format("{} failed: {}", spec.id(), report.failure()));
  }
  Counters counters;
  AddTo(counters, report.counters());
  display.ShowSuccess(counters);
  return counters;
}

}  // namespace howdah::mapreduce
