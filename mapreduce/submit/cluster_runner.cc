// Stores a job's files, settings and splits in the file system, and hands them to the ResourceManager.
#include <fmt/core.h>

#include <cerrno>
#include <set>
#include <thread>

#include "client/hdfs/hdfs_file_system.h"
#include "common/clock.h"
#include "common/text.h"

#include "mapreduce/api/errors.h"
#include "mapreduce/app_master/app_master.h"
#include "mapreduce/app_master/port_range.h"
#include "mapreduce/cache/shipping.h"
#include "mapreduce/proto/containers.pb.h"
#include "mapreduce/proto/protocols.h"
#include "mapreduce/resource_manager/attempt_token.h"
#include "mapreduce/submit/manager_client.h"
#include "mapreduce/submit/runner.h"
#include "mapreduce/submit/submission_janitor.h"
#include "mapreduce/task/job_files.h"
#include "mapreduce/task/patience.h"

namespace howdah::mapreduce {
namespace {

using namespace std::chrono_literals;

// A ResourceManager that has just become active does not know yet what the cluster has.
pb::ClusterCapacity AskCapacity(ManagerClient& manager, uint64_t task_memory) {
  for (;; std::this_thread::sleep_for(20ms)) {
    auto capacity = manager.Call<pb::ClusterCapacity>("capacity", pb::Empty());
    if (!capacity.expects_more() || task_memory >> 20 <= capacity.largest_container_mb()) return capacity;
  }
}

class ClusterRunner final : public Runner {
 public:
  ClusterRunner(const Config& config, uint64_t task_memory)
      : config_(config),
        manager_(config),
        capacity_(AskCapacity(manager_, task_memory)),
        issued_(manager_.Call<pb::NewApplicationResponse>("newApplication", pb::Empty())) {
    MasterPortsOf(config);  // A wrong setting is best found here.
    if (capacity_.nodes() == 0) {
      throw Error(ErrorCode::kUnavailable,
                  "no NodeManager is running; see `howdah cluster status`, and start them with `howdah "
                  "cluster start`");
    }
    if (capacity_.slots() == 0) {
      throw Error(
          ErrorCode::kAccessDenied,
          fmt::format("no NodeManager can run a job as {}: one that does not run as root accepts only "
                      "its own user's jobs",
                      issued_.user()));
    }
    if (task_memory >> 20 > capacity_.largest_container_mb()) {
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("a task asks for {} MiB, but the largest that a node can run is {} MiB; lower "
                              "mapreduce.map.memory.mb and mapreduce.reduce.memory.mb",
                              task_memory >> 20, capacity_.largest_container_mb()));
    }
  }

  std::string job_id() const override { return JobOf(issued_.application()); }
  std::string page() const override { return issued_.pages() + "#/jobs/" + job_id(); }
  std::string user() const override { return issued_.user(); }
  uint32_t slots() const override { return capacity_.slots(); }

  pb::JobReport Run(const pb::JobSpec& job, pb::SplitList splits, const Watcher& watcher) override {
    const Path folder = StagingFolder(job, config_);
    if (folder.scheme() != "hdfs") {
      throw Error(
          ErrorCode::kInvalidArgument,
          "a job on a cluster needs fs.defaultFS to be that cluster; for local files alone, use --local");
    }
    const std::unique_ptr<HdfsFileSystem> file_system = ConnectHdfs(folder, WithPatience(config_));
    IgnoreErrors([&] { ClearUpLostJobs(*file_system, folder.parent()); });
    try {
      const pb::Submission submission = [&] {
        const Janitor janitor = GuardSubmission(job);
        StoreJob(*file_system, folder, job, splits);
        return Describe(*file_system, folder, job);
      }();
      pb::JobReport report = Submit(submission, watcher);
      // The ResourceManager does this too, but in its own time.
      IgnoreErrors([&] { file_system->Delete(folder, true); });
      return report;
    } catch (const JobGoesOn&) {
      throw;
    } catch (...) {
      IgnoreErrors([&] { file_system->Delete(folder, true); });
      throw;
    }
  }

 private:
  // Those whose submitters died before the ResourceManager heard of them.
  void ClearUpLostJobs(FileSystem& file_system, const Path& staging) {
    constexpr std::chrono::milliseconds kLongestSubmission = 24h;
    const int64_t cutoff_ms = Clock::System().WallMs() - kLongestSubmission.count();
    std::vector<FileStatus> folders = file_system.List(staging);
    std::erase_if(folders, [&](const FileStatus& folder) { return folder.modification_time_ms > cutoff_ms; });
    if (folders.empty()) return;
    const auto active = manager_.Call<pb::ApplicationList>("list", pb::ListQuery());
    std::set<std::string, std::less<>> alive;
    for (const pb::ApplicationStatus& job : active.applications()) alive.insert(JobOf(job.application()));
    for (const FileStatus& folder : folders) {
      if (alive.contains(folder.path.name())) continue;
      // Hadoop's jobs keep other files here, and are left alone.
      IgnoreErrors([&] {
        const std::unique_ptr<InputFile> file = file_system.Open(folder.path / kSpecFile);
        std::string bytes(file->size(), '\0');
        file->ReadAt(0, bytes);
        AbortJob(ParseSpec(bytes), kMostMasterAttempts);
        file_system.Delete(folder.path, true);
      });
    }
  }

  static void StoreJob(FileSystem& file_system, const Path& folder, const pb::JobSpec& job,
                       const pb::SplitList& splits) {
    // The home folder keeps the usual permission.
    file_system.CreateFolders(folder.parent().parent());
    file_system.CreateFolders(folder, 0700);
    const auto store = [&](const char* name, std::string_view bytes) {
      const std::unique_ptr<OutputFile> file = file_system.Create(folder / name, {.permission = 0600});
      file->Write(bytes);
      file->Close();
    };
    store(kSpecFile, job.SerializeAsString());
    store(kSplitsFile, splits.SerializeAsString());
  }

  pb::Submission Describe(FileSystem& file_system, const Path& folder, const pb::JobSpec& job) const {
    pb::Submission submission;
    submission.set_application(issued_.application());
    submission.set_ticket(issued_.ticket());
    submission.set_name(
        config_.Get("mapreduce.job.name", program_invocation_short_name).substr(0, kLongestJobName));
    submission.set_most_failures(config_.GetInt("mapreduce.am.max-attempts", 4, 1, kMostMasterAttempts));
    submission.set_size(std::max(job.maps(), job.reducers()));
    submission.add_master_arguments(kMasterFlag);
    const Path output = Path::Resolve(job.output(), config_);
    if (output.scheme() == folder.scheme() && output.authority() == folder.authority()) {
      submission.set_scratch_prefix((output.parent() / fmt::format(".howdah-{}.", job.id())).location());
    }
    pb::Launch& launch = *submission.mutable_launch();
    launch.set_folder(folder.location());
    ShipFiles(config_, file_system, folder, launch);
    return submission;
  }

  pb::JobReport Submit(const pb::Submission& submission, const Watcher& watcher) {
    manager_.CallPatiently<pb::Empty>("submit", submission, [&](const std::string& cause) {
      NoteAbsence(cause);
      watcher({});
    });
    try {
      return Follow(watcher);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kInvalidToken && error.code() != ErrorCode::kAccessDenied) throw;
      throw JobGoesOn(error.code(), fmt::format("{0} goes on, but cannot be followed: {1}. With new "
                                                "credentials, see `howdah job -status {0}`",
                                                job_id(), error.what()));
    }
  }

  pb::JobReport Follow(const Watcher& watcher) {
    pb::ApplicationQuery query;
    query.set_application(issued_.application());
    pb::JobReport report;
    const auto on_absence = [&](const std::string& cause) {
      NoteAbsence(cause);
      watcher(report);
    };
    while (true) {
      const auto status = manager_.CallPatiently<pb::ApplicationStatus>("watch", query, on_absence);
      is_waiting_ = false;
      if (status.has_report()) report.ParseFromString(status.report());
      if (status.has_cause()) report.set_failure(status.cause());
      if (status.has_masters()) report.set_masters(status.masters());
      if (status.has_ended_ms()) return report;
      try {
        watcher(report);
      } catch (const std::exception& error) {
        report.set_masters(manager_.Call<pb::ApplicationStatus>("kill", query).masters());
        report.set_failure(error.what());
        return report;
      }
    }
  }

  void NoteAbsence(const std::string& cause) {
    if (!std::exchange(is_waiting_, true)) {
      Tell(fmt::format("Waiting for a ResourceManager: {}\n", Printable(cause)));
    }
  }

  const Config& config_;
  ManagerClient manager_;
  pb::ClusterCapacity capacity_;
  pb::NewApplicationResponse issued_;
  bool is_waiting_ = false;
};

}  // namespace

std::unique_ptr<Runner> MakeClusterRunner(const Config& config, uint64_t task_memory) {
  return std::make_unique<ClusterRunner>(config, task_memory);
}

}  // namespace howdah::mapreduce
