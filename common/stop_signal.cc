#include "common/stop_signal.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>

#include "common/error.h"

namespace howdah {
namespace {

constexpr std::array kSignals = {SIGTERM, SIGINT, SIGPIPE};

std::atomic<int> watched_event = -1;
std::atomic<pid_t> watching_process = 0;

void OnSignal(int number) {
  const int saved = errno;
  if (getpid() != watching_process) {
    // A forked child shares the event with its parent, and must not raise it.
    std::signal(number, SIG_DFL);
    std::raise(number);
  } else if (number != SIGPIPE) {
    eventfd_write(watched_event, 1);
  }
  errno = saved;
}

}  // namespace

StopSignal::StopSignal() : event_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "the stop signal") {
  if (!event_.is_open()) ThrowErrno("create", event_.name());
  watched_event = descriptor();
  watching_process = getpid();
  struct sigaction action{};
  action.sa_handler = OnSignal;
  action.sa_flags = SA_RESTART;
  for (const int number : kSignals) sigaction(number, &action, nullptr);
}

StopSignal::~StopSignal() {
  for (const int number : kSignals) std::signal(number, SIG_DFL);
}

void StopSignal::Raise() const { eventfd_write(descriptor(), 1); }

void StopSignal::Wait() const {
  while (!WaitFor(std::chrono::hours(1))) continue;
}

bool StopSignal::WaitFor(std::chrono::milliseconds patience) const {
  return WaitReadable(descriptor(), patience);
}

}  // namespace howdah
