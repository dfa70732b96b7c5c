#include "common/metrics/vitals.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>
#include <filesystem>
#include <system_error>

#include "common/clock.h"
#include "common/file.h"
#include "common/log_counts.h"
#include "common/metrics/memory.h"
#include "common/text.h"

namespace howdah::metrics {
namespace {

constexpr uint64_t kFewestDescriptors = 4096;
// With less, a log segment, a block or a task's output will not fit for long.
constexpr uint64_t kLeastFreeBytes = 64 << 20;
constexpr uint64_t kLowFreePercent = 5;

uint64_t CountEntries(const char* folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

void ExamineDescriptors(Report& report) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const uint64_t open = CountEntries("/proc/self/fd");
  report.Gauge("process_open_fds", "Open descriptors.", open);
  report.Gauge("process_max_fds", "The limit on open descriptors.", limit.rlim_cur);
  const bool is_near_limit = open >= limit.rlim_cur / 10 * 9;
  if (!is_near_limit && limit.rlim_cur >= kFewestDescriptors) return;
  report.Find(is_near_limit ? Finding::UNHEALTHY : Finding::FAULT,
              fmt::format("it may open only {} files and sockets, and has {} open", limit.rlim_cur, open),
              "raise the hard limit to 65536 or more (LimitNOFILE in its unit, or nofile in "
              "/etc/security/limits.conf), and restart it");
}

}  // namespace

void ExamineProcess(Report& report) {
  timespec used{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  report.Counter("process_cpu_seconds_total", "Processor time used.",
                 static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9);
  const std::string pages = ReadFile("/proc/self/statm");
  report.Gauge("process_resident_memory_bytes", "Resident memory.",
               ToInteger<int64_t>(Split(pages, ' ').at(1)).value_or(0) * sysconf(_SC_PAGESIZE));
  ExamineMemory(report);
  report.Gauge("process_threads", "Threads.", CountEntries("/proc/self/task"));
  ExamineDescriptors(report);
  report.Gauge("clock_seconds", "The daemon's clock, since 1970.",
               static_cast<double>(Clock::System().WallMs()) / 1e3);
  for (const log::Level level : {log::Level::kInfo, log::Level::kWarning, log::Level::kError}) {
    report.Counter("log_messages_total", "Log messages, with those left out as repeats.", log::Count(level),
                   {{"level", log::NameOf(level)}});
  }
}

void ExamineCalls(Report& report) {
  for (const auto& [method, calls] : ReadMethodTimers()) {
    if (calls.ended() + calls.under_way == 0) continue;
    const Labels labels = {{"method", method}};
    report.Histogram("rpc_call_duration_seconds", "From reading a call to answering it.", calls, labels);
    report.Counter("rpc_call_failures_total", "Calls answered with an error.", calls.failed, labels);
    report.Gauge("rpc_calls_waiting", "Calls that have yet to be answered.", calls.under_way, labels);
  }
}

bool ExamineDisk(Report& report, const std::string& folder, Finding::Severity when_full, uint64_t reserved) {
  report.checkup().add_folders(folder);
  struct statvfs disk{};
  if (statvfs(folder.c_str(), &disk) != 0) {
    const std::string cause = std::generic_category().message(errno);
    report.Find(when_full, fmt::format("the folder {} is out of reach: {}", folder, cause),
                "check that its disk is mounted and sound, and restart the daemon");
    return false;
  }
  const auto unreserved = [&](uint64_t blocks) {
    return std::max(blocks * disk.f_frsize, reserved) - reserved;
  };
  const uint64_t size = unreserved(disk.f_blocks);
  const uint64_t free = unreserved(disk.f_bavail);
  const Labels labels = {{"folder", folder}};
  report.Gauge("disk_size_bytes", "The size of a folder's disk, less what is reserved.", size, labels);
  report.Gauge("disk_free_bytes", "The free space on a folder's disk, less what is reserved.", free, labels);

  const bool lacks_inodes = disk.f_files != 0 && disk.f_favail == 0;
  const bool is_full = lacks_inodes || free < kLeastFreeBytes;
  if (!is_full && free >= size / 100 * kLowFreePercent) return true;
  report.Find(
      is_full ? when_full : Finding::WARNING,
      fmt::format("the disk of {} is {}: {}", folder, is_full ? "full" : "nearly full",
                  lacks_inodes ? "it has no inodes left"
                               : fmt::format("{} of {} are free", HumanBytes(free), HumanBytes(size))),
      fmt::format("free some space there or enlarge the disk{}; delete nothing inside that folder by hand",
                  reserved != 0 ? ", or lower dfs.datanode.du.reserved" : ""));
  return !is_full;
}

}  // namespace howdah::metrics
