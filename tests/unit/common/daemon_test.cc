// What every daemon stands on: its address, its data folder and its stop signal.
#include <sys/wait.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <csignal>
#include <filesystem>
#include <future>

#include "common/data_folder.h"
#include "common/net.h"
#include "common/stop_signal.h"
#include "tests/unit/expect_error.h"
#include "tests/unit/scratch_folder.h"

namespace howdah {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using test::ExpectError;

TEST_CASE("addresses") {
  CHECK(Endpoint::Parse("host:80") == Endpoint{"host", 80});
  CHECK(Endpoint::Parse("[::1]", 7) == Endpoint{"::1", 7});
  CHECK(Endpoint::Parse("[::1]:9").ToString() == "[::1]:9");
  for (const char* bad : {"", "host", ":80", "host:", "host:65536", "host:-1", "::1:80", "hdfs://host:80"}) {
    ExpectError(ErrorCode::kInvalidArgument, "HOST:PORT", [&] { Endpoint::Parse(bad); });
  }
}

TEST_CASE("sockets carry gathered writes, time out, and can be woken") {
  const Listener listener({"127.0.0.1", 0}, "test.address");
  ExpectError(ErrorCode::kIo, "change test.address", [&] { Listener(listener.address(), "test.address"); });
  const Socket client = Socket::Connect(listener.address(), 20s);
  const Socket server = listener.Accept().value();

  std::vector<std::string> pieces;
  std::string whole;
  for (int i = 0; i < 200; ++i) whole += pieces.emplace_back(i % 3 * 50'000, static_cast<char>(i));
  auto writer =
      std::async([&] { client.Write(std::vector<std::string_view>(pieces.begin(), pieces.end())); });
  std::string received(whole.size(), '\0');
  server.ReadFully(received);
  writer.get();
  CHECK((received == whole));

  server.SetTimeout(20ms);
  ExpectError(ErrorCode::kUnavailable, "timed out", [&] { server.ReadFully(received); });
  auto reader = std::async([&] { client.ReadFully(received); });
  auto acceptor = std::async([&] { return listener.Accept().has_value(); });
  client.Shutdown();
  listener.Shutdown();
  ExpectError(ErrorCode::kUnavailable, "closed the connection", [&] { reader.get(); });
  CHECK_FALSE(acceptor.get());
}

struct Folder {
  DataFolder Claim(const std::string& role = "datanode", int layout = 1) const {
    return DataFolder({.path = "file://" + path, .role = role, .setting = "the.dir", .layout = layout});
  }

  test::ScratchFolder scratch;
  std::string path = scratch / "a/data";
};

TEST_CASE_METHOD(Folder, "a data folder keeps its identity and admits one daemon") {
  std::string storage_id;
  {
    DataFolder folder = Claim();
    storage_id = folder.storage_id();
    folder.JoinCluster("first");
    CHECK(fs::status(path).permissions() == fs::perms::owner_all);
    ExpectError(ErrorCode::kAlreadyExists, "in use by another daemon", [&] { Claim(); });
  }
  ExpectError(ErrorCode::kNotEmpty, "belongs to a datanode", [&] { Claim("namenode"); });
  DataFolder folder = Claim();
  CHECK(folder.storage_id() == storage_id);
  ExpectError(ErrorCode::kInvalidArgument, "belongs to cluster first", [&] { folder.JoinCluster("second"); });
  CreateFolders(path + "/old/data");
  folder.Erase();
  folder.JoinCluster("second");
  CHECK(folder.storage_id() != storage_id);
  CHECK_FALSE(fs::exists(path + "/old"));
}

TEST_CASE_METHOD(Folder, "a folder that is not ours is refused untouched") {
  const auto [name, text, code, words] = GENERATE(table<std::string, std::string, ErrorCode, std::string>({
      {".notes", "", ErrorCode::kNotEmpty, "it holds \".notes\""},
      {"current/VERSION", "", ErrorCode::kNotEmpty, "Hadoop's data"},
      {"HOWDAH", "version=2\n", ErrorCode::kUnsupported, "newer version"},
      {"HOWDAH", "version=1\nrole=datanode\nlayout=2\ncluster=\nstorage=s\n", ErrorCode::kUnsupported,
       "newer version"},
      {"HOWDAH", "a howdah is a seat on an elephant", ErrorCode::kCorrupt, "damaged"},
  }));
  const fs::path file = fs::path(path) / name;
  CreateFolders(file.parent_path());
  WriteFileDurably(file, text);
  const auto state = [&] {
    return std::tuple(fs::last_write_time(path), fs::status(path).permissions(), ReadFile(file));
  };
  const auto before = state();
  ExpectError(code, words, [&] { Claim(); });
  CHECK((state() == before));
}

TEST_CASE_METHOD(Folder, "a new disk, or a claim that a crash cut short, counts as empty") {
  CreateFolders(path + "/lost+found");
  WriteFileDurably(path + "/HOWDAH.new", "vers");
  CHECK(Claim().storage_id().size() == 32);
}

TEST_CASE("SIGTERM raises the stop signal of its own process only") {
  const StopSignal stop;
  const pid_t child = fork();
  if (child == 0) _exit(std::raise(SIGTERM));
  int status = 0;
  waitpid(child, &status, 0);
  CHECK(WIFSIGNALED(status));
  std::raise(SIGPIPE);
  CHECK_FALSE(stop.WaitFor(0ms));
  std::raise(SIGTERM);
  CHECK(stop.WaitFor(0ms));
}

}  // namespace
}  // namespace howdah
