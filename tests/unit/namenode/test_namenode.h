// A real NameNode in this process, with a clock that tests move, and the clients that call it.
#pragma once

#include <atomic>
#include <catch2/catch.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/proto/client_protocol.pb.h"
#include "common/proto/datanode_protocol.pb.h"
#include "common/rpc/client.h"
#include "namenode/server.h"
#include "tests/unit/expect_error.h"
#include "tests/unit/scratch_folder.h"

namespace howdah::test {

class MovableClock : public Clock {
 public:
  int64_t WallMs() const override { return Clock::WallMs() + ahead_ms_; }
  Instant Now() const override { return Clock::Now() + std::chrono::milliseconds(ahead_ms_); }
  void Advance(std::chrono::milliseconds time) { ahead_ms_ += time.count(); }

 private:
  std::atomic<int64_t> ahead_ms_ = 0;
};

// A file that is being written.
struct Writer {
  std::string path;
  uint64_t file_id = 0;
  std::string client_name = "writer";
  std::optional<proto::Block> last;
};

class TestClient {
 public:
  explicit TestClient(rpc::ClientOptions options) : rpc(std::move(options)) {}

  std::optional<proto::FileStatus> Stat(const std::string& path);
  // Every page.
  std::vector<proto::FileStatus> List(const std::string& path);
  proto::LocatedBlocks Locate(const std::string& path, uint64_t offset = 0, uint64_t length = INT64_MAX);
  void Mkdirs(const std::string& path, uint32_t permission = 0755, bool parents = true);
  bool Rename(const std::string& from, const std::string& to);
  void Rename2(const std::string& from, const std::string& to, bool overwrite = false, bool to_trash = false);
  bool Delete(const std::string& path, bool recursive = true);
  void Chmod(const std::string& path, uint32_t permission);
  void Chown(const std::string& path, const std::string& owner, const std::string& group = "");

  static proto::CreateRequest CreateRequest(const std::string& path, bool overwrite = false,
                                            bool parents = true);
  Writer Create(const proto::CreateRequest& request);
  Writer Create(const std::string& path, bool overwrite = false) {
    return Create(CreateRequest(path, overwrite));
  }
  // Notes the new block in `writer`.
  proto::LocatedBlock AddBlock(Writer& writer, const std::vector<std::string>& excluded = {});
  void Complete(const Writer& writer);

  rpc::Client rpc;
};

// Plays a DataNode's part of the protocol, and stores nothing.
class FakeDataNode {
 public:
  FakeDataNode(rpc::ClientOptions options, int number);

  proto::RegisterDataNodeRequest Registration() const;
  void Register() { rpc.Call<proto::RegisterDataNodeResponse>("registerDataNode", Registration()); }
  proto::HeartbeatResponse Heartbeat(std::chrono::milliseconds wait = {});
  // Waits for orders to delete this many replicas, and returns their ids in order.
  std::vector<uint64_t> AwaitDeletions(size_t count);
  void Report(const proto::Block& block, proto::ReplicaState state = proto::REPLICA_FINALIZED);
  void ReportAll(const std::vector<proto::Block>& blocks);

  const std::string uuid;
  const int port;
  uint64_t remaining = uint64_t{1} << 40;
  rpc::Client rpc;

 private:
  proto::StorageReport Storage() const;
};

class TestNameNode {
 public:
  TestNameNode();

  // On the same port, with `config` as it is now.
  void Restart();
  // Acts under that name, which the superuser who runs the test may do. Empty: as the superuser.
  rpc::ClientOptions OptionsFor(const std::string& user) const;
  TestClient As(const std::string& user) const { return TestClient(OptionsFor(user)); }
  // Registered, and numbered from 0.
  FakeDataNode& AddDataNode();
  // Writes blocks of these lengths, which the nodes of their pipelines report.
  std::vector<proto::Block> WriteFile(const std::string& path, const std::vector<uint64_t>& lengths,
                                      int replication = 3);

  ScratchFolder scratch;
  MovableClock clock;
  Config config;
  std::optional<namenode::Server> server;
  std::optional<TestClient> admin;
  std::vector<std::unique_ptr<FakeDataNode>> datanodes;
};

// The uuids of a block's nodes, sorted and run together: "012".
std::string NodesOf(const proto::LocatedBlock& block);

}  // namespace howdah::test
