#include "mapreduce/submit/submission_janitor.h"

#include <thread>

#include "mapreduce/app_master/app_master.h"
#include "mapreduce/node_manager/descriptors.h"
#include "mapreduce/submit/job_settings.h"
#include "mapreduce/task/job_files.h"

namespace howdah::mapreduce {
namespace {

File InMemory(const pb::JobSpec& job) {
  File spec = MakeMemoryFile("a copy of the job");
  spec.WriteAt(0, job.SerializeAsString());
  return spec;
}

pb::JobSpec GuardedSpec() {
  return ParseSpec(File(Janitor::kKeptDescriptor, "a copy of the job").ReadToEnd());
}

}  // namespace

Janitor GuardSubmission(const pb::JobSpec& job) { return {{kOwnProgram, kClearUpFlag}, InMemory(job)}; }

void ClearUpSubmission() {
  const pb::JobSpec job = GuardedSpec();
  IgnoreErrors([&] { AbortJob(job, /*masters=*/0); });
  const Config config = ConfigOf(job);
  const Path folder = StagingFolder(job, config);
  FileSystem::Connect(folder, config)->Delete(folder, true);
}

std::unique_ptr<Janitor> GuardFolder(const Path& folder, const Config& config) {
  pb::JobSpec spec;
  spec.set_version(kJobFormat);
  spec.set_output(folder.ToString());
  ExportSettings(config, spec);
  return std::make_unique<Janitor>(std::vector<std::string>{kOwnProgram, kDeleteFlag}, InMemory(spec));
}

void DeleteGuardedFolder() {
  const pb::JobSpec spec = GuardedSpec();
  const Config config = ConfigOf(spec);
  const Path folder = Path::Resolve(spec.output(), config);
  // On a local disk, a dying job and its own janitor may still be changing it.
  for (int tries = folder.scheme() == "hdfs" ? 1 : 10; tries > 0;
       --tries, std::this_thread::sleep_for(std::chrono::milliseconds(200))) {
    if (IgnoreErrors([&] { FileSystem::Connect(folder, config)->Delete(folder, true); })) return;
  }
}

}  // namespace howdah::mapreduce
