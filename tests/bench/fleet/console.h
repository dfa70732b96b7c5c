// What the two simulated fleets share: commands in lines, a watch on the clients' latency, and threads that
// end the program when they fail.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <iostream>
#include <sstream>
#include <thread>
#include <vector>

#include "common/error.h"

namespace howdah::bench {

using Seconds = std::chrono::duration<double>;

inline void Require(bool holds, const std::string& problem) {
  if (!holds) throw Error(ErrorCode::kCorrupt, problem);
}

// The other threads are in calls, so nothing is unwound.
inline void OrExit(const std::function<void()>& work) try { work(); } catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  std::_Exit(1);
}

class Console {
 public:
  // Runs until standard input ends. A command is a word and a number, and `run` returns how much it did. The
  // answer has that, the seconds, and the 99th percentile and the longest of the probes' seconds.
  [[noreturn]] void Serve(const std::function<uint64_t(const std::string&, uint64_t)>& run) {
    for (std::string line; std::getline(std::cin, line);) {
      std::string command;
      uint64_t number = 0;
      std::istringstream(line) >> command >> number;
      latencies_ = {0};
      uint64_t amount = 0;
      const double seconds = Time([&] { OrExit([&] { amount = run(command, number); }); });
      std::ranges::sort(latencies_);
      fmt::print("{} {} {} {}\n", amount, seconds, latencies_[latencies_.size() * 99 / 100],
                 latencies_.back());
      std::fflush(stdout);
    }
    std::_Exit(0);
  }

  // `probe` is a client's call, which is timed again and again meanwhile.
  void Await(const std::function<bool()>& is_done, const std::function<void()>& probe = {}) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::hours(1);
    do {
      if (probe) latencies_.push_back(Time(probe));
      Require(std::chrono::steady_clock::now() < deadline, "a command has taken an hour");
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    } while (!is_done());
  }

 private:
  static double Time(const std::function<void()>& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return Seconds(std::chrono::steady_clock::now() - start).count();
  }

  std::vector<double> latencies_;
};

}  // namespace howdah::bench
