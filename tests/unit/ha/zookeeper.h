// A real ZooKeeper server, and a relay through which tests cut and stall connections. All on loopback.
#pragma once

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <catch2/catch.hpp>
#include <csignal>
#include <list>
#include <mutex>
#include <thread>

#include "common/net.h"
#include "tests/unit/expect_error.h"
#include "tests/unit/private_address.h"
#include "tests/unit/scratch_folder.h"

namespace howdah::ha {

using test::PrivateAddress;

template <typename Condition>
bool Eventually(const Condition& condition) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(90);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

class ZooKeeper {
 public:
  ZooKeeper() { Start(); }
  // One server of an ensemble. It serves once most of them run.
  ZooKeeper(std::span<const Endpoint> ensemble, size_t own) : address(ensemble[own]) {
    ensemble_settings_ = "initLimit=100\nsyncLimit=20\n";
    for (size_t i = 0; i < ensemble.size(); ++i)
      ensemble_settings_ += fmt::format("server.{}={}:18486:18487\n", i + 1, ensemble[i].host);
    CreateFolders(scratch_ / "data");
    WriteFileDurably(scratch_ / "data/myid", std::to_string(own + 1));
    Start();
  }
  ~ZooKeeper() { Kill(); }

  void Start() {
    const std::string settings = scratch_ / "zoo.cfg";
    WriteFileDurably(settings, fmt::format("dataDir={}\nclientPortAddress={}\nclientPort={}\ntickTime=100\n"
                                           "maxClientCnxns=0\nadmin.enableServer=false\npreAllocSize=64\n",
                                           scratch_ / "data", address.host, address.port) +
                                   ensemble_settings_);
    const File output = File::Open(scratch_ / "output", O_WRONLY | O_CREAT);
    process_ = fork();
    if (process_ == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      dup2(output.descriptor(), STDERR_FILENO);
      execl("/usr/bin/java", "java", "-Xmx64m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1",
            "-XX:-UsePerfData", "-cp", "/usr/share/java/zookeeper.jar",
            "org.apache.zookeeper.server.quorum.QuorumPeerMain", settings.c_str(), nullptr);
      _exit(1);
    }
    INFO("ZooKeeper did not start; is the package zookeeper installed?");
    REQUIRE(Eventually([&] { return !test::ErrorFrom([&] { Socket::Connect(address, {}); }); }));
  }

  void Kill() {
    if (process_ <= 0) return;
    kill(process_, SIGKILL);
    waitpid(std::exchange(process_, 0), nullptr, 0);
  }

  void Freeze() const { kill(process_, SIGSTOP); }

  void LoseData() {
    Kill();
    std::filesystem::remove_all(scratch_ / "data");
    Start();
  }

  const Endpoint address = PrivateAddress();

 private:
  test::ScratchFolder scratch_;
  std::string ensemble_settings_;
  pid_t process_ = 0;
};

class Relay {
 public:
  enum Mode { kOpen, kBroken, kSilent, kNoReplies };

  explicit Relay(Endpoint target) : target_(std::move(target)) {}
  ~Relay() {
    listener_.Shutdown();
    acceptor_.join();
    Set(kBroken);
  }

  // A connection that has lost bytes is of no further use.
  void Set(Mode mode) {
    const std::lock_guard lock(mutex_);
    const Mode before = mode_.exchange(mode);
    if (mode == before || (before == kOpen && mode != kBroken)) return;
    for (const Pipe& pipe : pipes_) pipe.Close();
  }

  const Endpoint& address() const { return listener_.address(); }

 private:
  struct Pipe {
    void Close() const {
      near.Shutdown();
      far.Shutdown();
    }
    Socket near;
    Socket far;
    std::atomic<int> ended = 0;
    std::jthread out;
    std::jthread back;
  };

  void Accept() {
    while (auto socket = listener_.Accept()) {
      const std::lock_guard lock(mutex_);
      pipes_.remove_if([](const Pipe& pipe) { return pipe.ended == 2; });
      Socket far;
      if (mode_ == kBroken || test::ErrorFrom([&] { far = Socket::Connect(target_, {}); })) continue;
      Pipe& pipe = pipes_.emplace_back(std::move(*socket), std::move(far));
      pipe.out = std::jthread([this, &pipe] { Copy(pipe, pipe.near, pipe.far); });
      pipe.back = std::jthread([this, &pipe] { Copy(pipe, pipe.far, pipe.near); });
    }
  }

  void Copy(Pipe& pipe, const Socket& from, const Socket& to) {
    const auto drops = [&] { return mode_ == kSilent || (mode_ == kNoReplies && &from == &pipe.far); };
    std::array<char, 16 << 10> buffer{};
    test::ErrorFrom([&] {
      while (const size_t count = from.ReadSome(buffer)) {
        if (!drops()) to.Write({buffer.data(), count});
      }
    });
    if (!drops()) pipe.Close();
    ++pipe.ended;
  }

  const Endpoint target_;
  const Listener listener_{{"127.0.0.1", 0}, ""};
  std::atomic<Mode> mode_ = kOpen;
  std::mutex mutex_;
  std::list<Pipe> pipes_;
  std::jthread acceptor_{&Relay::Accept, this};
};

}  // namespace howdah::ha
