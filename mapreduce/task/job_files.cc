#include "mapreduce/task/job_files.h"

#include <fmt/core.h>

#include <cstdlib>

#include "common/file.h"
#include "mapreduce/task/patience.h"

namespace howdah::mapreduce {
namespace {

template <typename Message>
Message ParseJobFile(const std::string& bytes, const char* name) {
  Message message;
  if (!message.ParseFromString(bytes) || message.version() != kJobFormat) {
    throw Error(ErrorCode::kCorrupt,
                fmt::format("the job's file \"{}\" is damaged or not of format {}; submit the job again",
                            name, kJobFormat));
  }
  return message;
}

}  // namespace

pb::JobSpec ParseSpec(const std::string& bytes) { return ParseJobFile<pb::JobSpec>(bytes, kSpecFile); }

pb::JobSpec ReadSpec(const std::string& folder) { return ParseSpec(ReadFile(folder + "/" + kSpecFile)); }

pb::SplitList ReadSplits() { return ParseJobFile<pb::SplitList>(ReadFile(kSplitsFile), kSplitsFile); }

Config ConfigOf(const pb::JobSpec& job) {
  Config config;
  for (const pb::JobSpec::Setting& setting : job.settings()) config.Set(setting.key(), setting.value());
  return WithPatience(std::move(config));
}

std::chrono::milliseconds TaskTimeout(const Config& config) {
  return config.GetDuration(kTaskTimeoutKey, std::chrono::minutes(10), std::chrono::milliseconds(1));
}

size_t TaskLogLimit(const Config& config) {
  // Hadoop's files say 0 for no limit, which there always is here.
  const size_t kib = config.GetInt("mapreduce.task.userlog.limit.kb", 0, 0, 8192);
  return (kib == 0 ? 1024 : kib) << 10;
}

Path StagingFolder(const pb::JobSpec& job, const Config& config) {
  return Path::Resolve("/user", config) / job.user() / kStagingName / job.id();
}

Path LogFolder(const std::string& user, const std::string& job_id, const Config& config) {
  return Path::Resolve("/user", config) / user / ".howdah" / "logs" / job_id;
}

void Export(const Counters& counters, CounterList& list) {
  for (const auto& [name, value] : counters.all()) {
    pb::Counter& counter = *list.Add();
    counter.set_group(name.first);
    counter.set_name(name.second);
    counter.set_value(value);
  }
}

void AddTo(Counters& counters, const CounterList& list) {
  for (const pb::Counter& counter : list) {
    int64_t& total = counters(counter.group(), counter.name());
    total = static_cast<int64_t>(static_cast<uint64_t>(total) + static_cast<uint64_t>(counter.value()));
  }
}

std::string Environment(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

}  // namespace howdah::mapreduce
