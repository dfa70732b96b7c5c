#include "mapreduce/task/worker.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <iostream>

#include "common/rpc/client.h"
#include "common/text.h"
#include "mapreduce/node_manager/child_process.h"
#include "mapreduce/proto/protocols.h"
#include "mapreduce/resource_manager/attempt_token.h"
#include "mapreduce/task/job_files.h"
#include "mapreduce/task/task.h"

namespace howdah::mapreduce {
namespace {

constexpr int kReportIntervalMs = 250;

// A variable that forks of this process share with it.
std::atomic<float>& SharedProgress() {
  void* page = mmap(nullptr, sizeof(float), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) ThrowErrno("allocate", "a shared page");
  return *new (page) std::atomic<float>(0);
}

uint64_t Milliseconds(const timeval& time) { return time.tv_sec * 1000 + time.tv_usec / 1000; }

class Worker {
 public:
  explicit Worker(const Endpoint& master)
      : job_(ReadSpec()),
        master_(
            {.role = "AppMaster",
             .address = master,
             .protocol = kWorkerProtocol,
             .token = Environment(kNodeVariable).empty() ? std::nullopt : std::optional(OwnAttemptToken()),
             // A stopped AppMaster may wake; a dead one takes its containers with it.
             .timeout = std::chrono::hours(24)}),
        progress_(SharedProgress()) {
    report_.set_container(ToInteger<uint64_t>(Environment(kContainerVariable)).value_or(0));
    report_.set_place(Environment(kPlaceVariable));
  }

  void Run() {
    for (pb::WorkerOrder order = Report(); order.has_task(); order = Report()) {
      report_.set_attempt(order.task().attempt());
      report_.clear_result();
      *report_.mutable_result() = RunInChild(order.task());
    }
  }

 private:
  pb::WorkerOrder Report() {
    report_.set_progress(progress_);
    return master_.Call<pb::WorkerOrder>("report", report_);
  }

  pb::TaskResult RunInChild(const pb::Task& task) {
    progress_ = 0;
    const File outcome(memfd_create("result", MFD_CLOEXEC), "a task's result");
    std::array<int, 2> ends{};
    if (!outcome.is_open() || pipe2(ends.data(), O_CLOEXEC) != 0) ThrowErrno("prepare", "a task");
    const File lifeline(ends[0], "a task's pipe");
    const pid_t parent = getpid();
    const pid_t child = fork();
    if (child < 0) ThrowErrno("start", "a task");
    if (child == 0) RunAndExit(task, outcome, parent);
    close(ends[1]);

    // The pipe ends with the child, unless the job's code has handed it on to a process of its own.
    int status = 0;
    rusage usage{};
    for (pollfd ended{lifeline.descriptor(), POLLIN, 0};
         wait4(child, &status, poll(&ended, 1, kReportIntervalMs) > 0 ? 0 : WNOHANG, &usage) != child;) {
      if (Report().exit()) kill(child, SIGKILL);
    }

    std::string bytes(outcome.Size(), '\0');
    outcome.ReadAt(0, bytes);
    pb::TaskResult result;
    if (status != 0 || bytes.empty() || !result.ParseFromString(bytes)) {
      result.Clear();
      result.set_failure("its process " + DescribeExit(status) + " before the task was done");
    }
    result.set_peak_memory_bytes(usage.ru_maxrss * 1024);
    result.set_cpu_ms(Milliseconds(usage.ru_utime) + Milliseconds(usage.ru_stime));
    return result;
  }

  [[noreturn]] void RunAndExit(const pb::Task& task, const File& outcome, pid_t parent) noexcept {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
    pb::TaskResult result = RunTask(job_, task, progress_);
    result.set_cpu_ms(0);  // So that even the result of an empty task has bytes.
    outcome.Write(result.SerializeAsString());
    std::cout.flush();
    std::fflush(nullptr);
    _exit(0);
  }

  pb::JobSpec job_;
  rpc::Client master_;
  std::atomic<float>& progress_;
  pb::WorkerReport report_;
};

}  // namespace

void RunWorker(const Endpoint& master) { Worker(master).Run(); }

}  // namespace howdah::mapreduce
