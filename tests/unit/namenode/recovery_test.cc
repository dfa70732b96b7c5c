// Appends, new pipelines, leases and the recovery of blocks, against DataNodes that say what a test wants.
#include <filesystem>
#include <future>

#include "common/proto/take_back.pb.h"
#include "tests/unit/namenode/file_calls.h"

namespace howdah::test {
namespace {

using namespace std::chrono_literals;
using enum ErrorCode;
using Outcome = proto::ReportRecoveriesRequest::Outcome;

constexpr auto kOpen = proto::REPLICA_BEING_WRITTEN;
constexpr auto kRestarted = proto::REPLICA_AWAITING_RECOVERY;
constexpr auto kFinalized = proto::REPLICA_FINALIZED;
constexpr auto kGone = proto::REPLICA_GONE;

struct Replica {
  proto::ReplicaState state;
  uint64_t length = 0;
  int stamps_ahead = 0;  // Of the block's.
};

void Answer(FakeDataNode& node, Outcome::Step step, uint64_t recovery_stamp, const proto::Block& block,
            proto::ReplicaState state) {
  proto::ReportRecoveriesRequest request;
  request.set_uuid(node.uuid);
  Outcome& outcome = *request.add_outcomes();
  outcome.set_step(step);
  outcome.set_block_id(block.id());
  outcome.set_recovery_stamp(recovery_stamp);
  outcome.set_storage_id("disk-" + node.uuid);
  outcome.mutable_replica()->set_block_id(block.id());
  outcome.mutable_replica()->set_stamp(block.stamp());
  outcome.mutable_replica()->set_length(block.length());
  outcome.mutable_replica()->set_state(state);
  node.rpc.Call<proto::ReportResponse>("reportRecoveries", request);
}

proto::HeartbeatResponse AwaitStep(FakeDataNode& node) {
  proto::HeartbeatResponse orders;
  REQUIRE(Eventually([&] {
    orders = node.Heartbeat(1s);
    return orders.fences_size() + orders.finalizations_size() != 0;
  }));
  return orders;
}

// Returns the recovery's stamp.
uint64_t Fence(FakeDataNode& node, proto::Block block, const Replica& replica) {
  const uint64_t stamp = AwaitStep(node).fences().at(0).recovery_stamp();
  block.set_stamp(block.stamp() + replica.stamps_ahead);
  block.set_length(replica.length);
  Answer(node, Outcome::FENCE, stamp, block, replica.state);
  return stamp;
}

void Finalize(FakeDataNode& node, proto::Block block) {
  const auto order = AwaitStep(node).finalizations().at(0);
  block.set_stamp(order.recovery_stamp());
  block.set_length(order.length());
  node.Report(block);
  Answer(node, Outcome::FINALIZATION, block.stamp(), block, kFinalized);
}

struct Recovery : TestNameNode {
  Recovery() {
    for (int i = 0; i < 3; ++i) AddDataNode();
  }

  Writer StartWriting() {
    Writer writer = admin->Create("/f");
    admin->AddBlock(writer);
    return writer;
  }

  bool RecoverLease() {
    auto request = RequestFor<proto::RecoverLeaseRequest>("/f");
    request.set_client_name("recoverer");
    return admin->rpc.Call<proto::BoolResponse>("recoverLease", request).result();
  }

  void RecoverEverywhere(const proto::Block& block, const Replica& replica) {
    for (const auto& node : datanodes) Fence(*node, block, replica);
    for (const auto& node : datanodes) Finalize(*node, block);
  }

  proto::Block NewStamp(const Writer& writer) {
    proto::UpdateBlockForPipelineRequest request;
    *request.mutable_block() = *writer.last;
    request.set_client_name(writer.client_name);
    return admin->rpc.Call<proto::LocatedBlockResponse>("updateBlockForPipeline", request).block().block();
  }

  void UpdatePipeline(Writer& writer, const proto::Block& block, const std::vector<int>& nodes) {
    proto::UpdatePipelineRequest request;
    request.set_client_name(writer.client_name);
    *request.mutable_old_block() = *writer.last;
    *request.mutable_new_block() = block;
    for (const int node : nodes) {
      *request.add_nodes() = datanodes.at(node)->Registration().node();
      request.add_storage_ids("disk-" + std::to_string(node));
    }
    admin->rpc.Call<proto::Nothing>("updatePipeline", request);
    writer.last = block;
  }

  // Goes on from what is on disk now, which lacks the latest hints.
  void Crash() {
    std::filesystem::copy(scratch / "name", scratch / "crashed", std::filesystem::copy_options::recursive);
    config.Set("dfs.namenode.name.dir", scratch / "crashed");
    Restart();
  }

  std::string LastNodes() { return NodesOf(admin->Locate("/f").last_block()); }
};

TEST_CASE_METHOD(Recovery, "a recovery keeps every byte that may have been acknowledged") {
  struct Case {
    std::array<Replica, 3> replicas;
    uint64_t length;
    std::string nodes;
  };
  const Case row =
      GENERATE(Case{{{{kOpen, 30}, {kOpen, 20}, {kOpen, 25}}}, 20, "012"},
               Case{{{{kOpen, 30}, {kFinalized, 30}, {kOpen, 25}}}, 30, "01"},
               Case{{{{kRestarted, 5}, {kOpen, 20}, {kRestarted, 25}}}, 20, "12"},
               Case{{{{kRestarted, 5}, {kRestarted, 20}, {kGone}}}, 20, "1"},
               Case{{{{kOpen, 5}, {kOpen, 20, 1}, {kOpen, 99, -1}}}, 20, "1"},
               Case{{{{kGone}, {kGone}, {kGone}}}, 0, ""}, Case{{{{kOpen, 0}, {kGone}, {kOpen, 9}}}, 0, ""});
  const Writer writer = StartWriting();
  NewStamp(writer);
  CHECK_FALSE(RecoverLease());
  ExpectError(kLeaseExpired, "taken away", [&] { NewStamp(writer); });
  for (int i = 0; i < 3; ++i) Fence(*datanodes[i], *writer.last, row.replicas.at(i));
  for (const char node : row.nodes) {
    CHECK_FALSE(RecoverLease());
    Finalize(*datanodes.at(node - '0'), *writer.last);
  }
  CHECK(RecoverLease());
  CHECK(admin->Stat("/f")->length() == row.length);
  CHECK(LastNodes() == row.nodes);
  ExpectError(kLeaseExpired, "not open", [&] { admin->Complete(writer); });
}

TEST_CASE_METHOD(Recovery, "a block is not dropped while a silent DataNode may hold it") {
  const Writer writer = StartWriting();
  RecoverLease();
  const uint64_t first_stamp = Fence(*datanodes[0], *writer.last, {kGone});
  Fence(*datanodes[1], *writer.last, {kGone});
  AwaitStep(*datanodes[2]);
  clock.Advance(6s);
  CHECK_FALSE(RecoverLease());
  // An answer to the attempt that was given up counts for nothing.
  Answer(*datanodes[2], Outcome::FENCE, first_stamp, *writer.last, kGone);
  for (int i = 0; i < 2; ++i) CHECK(Fence(*datanodes[i], *writer.last, {kGone}) > first_stamp);
  Fence(*datanodes[2], *writer.last, {kOpen, 7});
  Finalize(*datanodes[2], *writer.last);
  CHECK(IsClosed(*admin, "/f"));
  CHECK(admin->Stat("/f")->length() == 7);
}

TEST_CASE_METHOD(Recovery, "a replica on a full disk is awaited, if the others may have lost flushed bytes") {
  const Writer writer = StartWriting();
  RecoverLease();
  for (int i = 0; i < 2; ++i) Fence(*datanodes[i], *writer.last, {kRestarted, 3});
  proto::ReportRecoveriesRequest refusal;
  refusal.set_uuid(datanodes[2]->uuid);
  Outcome& outcome = *refusal.add_outcomes();
  outcome.set_step(Outcome::FENCE);
  outcome.set_block_id(writer.last->id());
  outcome.set_recovery_stamp(AwaitStep(*datanodes[2]).fences().at(0).recovery_stamp());
  outcome.set_failure("no space");
  proto::ReplicaReport& unknown = *outcome.mutable_replica();
  unknown.set_block_id(writer.last->id());
  unknown.set_stamp(0);
  unknown.set_length(0);
  unknown.set_state(kRestarted);
  datanodes[2]->rpc.Call<proto::ReportResponse>("reportRecoveries", refusal);
  CHECK_FALSE(RecoverLease());

  clock.Advance(6s);
  CHECK_FALSE(RecoverLease());
  for (int i = 0; i < 2; ++i) Fence(*datanodes[i], *writer.last, {kRestarted, 3});
  Fence(*datanodes[2], *writer.last, {kOpen, 7});
  Finalize(*datanodes[2], *writer.last);
  CHECK(IsClosed(*admin, "/f"));
  CHECK(admin->Stat("/f")->length() == 7);
}

TEST_CASE_METHOD(Recovery, "a lease can be taken after a minute, and ends after twenty") {
  const Writer writer = StartWriting();
  clock.Advance(50s);
  ExpectError(kBeingWritten, "is writing it", [&] { Append(*admin, "/f"); });
  ExpectError(kBeingWritten, "is writing it", [&] { Truncate(*admin, "/f", 0); });
  SECTION("the soft limit") {
    clock.Advance(11s);
    for (const auto& node : datanodes) node->Heartbeat();
    auto appending = std::async([&] { return Append(*admin, "/f"); });
    RecoverEverywhere(*writer.last, {kOpen, 6});
    CHECK(appending.get().last->length() == 6);
    ExpectError(kLeaseExpired, "another client", [&] { admin->Complete(writer); });
  }
  SECTION("the hard limit, from a restart") {
    Restart();
    for (int minutes = 0; minutes <= 20; minutes += 5) {
      CHECK_FALSE(IsClosed(*admin, "/f"));
      for (const auto& node : datanodes) node->Register();
      clock.Advance(minutes < 20 ? 299s : 5s);
    }
    RecoverEverywhere(*writer.last, {kOpen, 6});
    CHECK(IsClosed(*admin, "/f"));
  }
}

TEST_CASE_METHOD(Recovery, "a truncation inside a block is finished after a restart") {
  const auto blocks = WriteFile("/f", {100, 50, 7});
  ExpectError(kInvalidArgument, "larger", [&] { Truncate(*admin, "/f", 158); });
  CHECK(Truncate(*admin, "/f", 150));
  CHECK(datanodes[0]->AwaitDeletions(1) == std::vector{blocks[2].id()});
  CHECK_FALSE(Truncate(*admin, "/f", 120));
  CHECK_FALSE(Truncate(*admin, "/f", 120));
  CHECK(admin->Stat("/f")->length() == 120);
  Restart();
  for (const auto& node : datanodes) node->Register();
  RecoverEverywhere(blocks[1], {kFinalized, 50});
  CHECK(IsClosed(*admin, "/f"));
  const proto::Block last = admin->Locate("/f").last_block().block();
  CHECK(last.length() == 20);
  CHECK(last.stamp() > blocks[1].stamp());
}

TEST_CASE_METHOD(Recovery, "an append is taken back only if nobody has touched the file since") {
  WriteFile("/f", {100, 50});
  const auto take_back = [&](uint64_t file_id, uint64_t length) {
    proto::TakeBackAppendRequest request;
    request.set_file_id(file_id);
    request.set_length(length);
    request.mutable_truncate()->set_path("/f");
    request.mutable_truncate()->set_length(100);
    request.mutable_truncate()->set_client_name("taker");
    admin->rpc.Call<proto::BoolResponse>("takeBackAppend", request);
    return admin->Stat("/f")->length();
  };
  const uint64_t id = admin->Stat("/f")->id();
  CHECK(take_back(id, 140) == 150);
  CHECK(take_back(id + 1, 150) == 150);
  SECTION("untouched") { CHECK(take_back(id, 150) == 100); }
  SECTION("open again") {
    Append(*admin, "/f");
    CHECK(take_back(id, 150) == 150);
  }
}

TEST_CASE_METHOD(Recovery, "an append with the same stamp is not ended by a report from before it") {
  const proto::Block old = WriteFile("/f", {10}).at(0);
  admin->Complete(Append(*admin, "/f"));
  Writer writer = Append(*admin, "/f");
  datanodes[0]->Report(old);
  writer.last->set_length(15);
  auto closing = std::async([&] { admin->Complete(writer); });
  CHECK(closing.wait_for(50ms) == std::future_status::timeout);
  datanodes[1]->Report(*writer.last);
  closing.get();
  CHECK(admin->Stat("/f")->length() == 15);
}

TEST_CASE_METHOD(Recovery, "a replica that misses an append is not read, even with the same stamp") {
  const proto::Block old = WriteFile("/f", {10}).at(0);
  // With this, the store has hints that name all three.
  if (GENERATE(false, true)) {
    datanodes[2]->Report(old, kGone);
    datanodes[2]->Report(old);
  }
  Restart();
  for (const int node : {0, 1}) datanodes[node]->Register();
  clock.Advance(6s);
  Append(*admin, "/f");
  SECTION("while the NameNode runs") {}
  SECTION("after a crash") {
    Crash();
    CHECK(LastNodes() == "01");
  }
  datanodes[2]->Register();
  datanodes[2]->Report(old);
  CHECK(LastNodes() == "01");
}

TEST_CASE_METHOD(Recovery, "a replica with an old stamp does not count again after a crash") {
  Writer writer = StartWriting();
  const proto::Block old = *writer.last;
  for (const auto state : {kGone, kOpen}) datanodes[2]->Report(old, state);
  Restart();
  proto::Block renewed = NewStamp(writer);
  renewed.set_length(8);
  UpdatePipeline(writer, renewed, {0, 1});
  Crash();
  for (const auto& node : datanodes) node->Register();
  datanodes[2]->Report(old, kOpen);
  datanodes[0]->Report(renewed);
  admin->Complete(writer);
  CHECK(LastNodes() == "01");
}

TEST_CASE_METHOD(Recovery, "a DataNode is told who may still change a block") {
  TestClient alice = As("alice");
  admin->Chmod("/", 0777);
  Writer writer = alice.Create("/f");
  alice.AddBlock(writer);
  const auto check = [&](rpc::Client& asker, const std::string& user) {
    proto::CheckWriterRequest request;
    request.set_block_id(writer.last->id());
    request.set_user(user);
    asker.Call<proto::Nothing>("checkWriter", request);
  };
  rpc::Client& node = datanodes[0]->rpc;
  check(node, "alice");
  ExpectError(kLeaseExpired, "is not writing", [&] { check(node, "bob"); });
  SECTION("it is closed") {
    writer.last->set_length(1);
    datanodes[0]->Report(*writer.last);
    alice.Complete(writer);
    SECTION("for good") {}
    SECTION("and another user appends") { Append(*admin, "/f"); }
  }
  SECTION("it is being recovered") { RecoverLease(); }
  SECTION("it is deleted") { admin->Delete("/f"); }
  ExpectError(kLeaseExpired, "is not writing", [&] { check(node, "alice"); });

  rpc::ClientOptions without_key = node.options();
  without_key.token.reset();
  rpc::Client impostor(without_key);
  ExpectError(kAccessDenied, "cluster key", [&] { check(impostor, "alice"); });
}

TEST_CASE_METHOD(Recovery, "what a client wrote outside the pipeline does not count") {
  const proto::Block block = WriteFile("/f", {10}).at(0);
  const bool is_from_client = GENERATE(false, true);
  AddDataNode();
  for (const auto& node : datanodes) {
    proto::ReportChangesRequest report;
    report.set_uuid(node->uuid);
    report.set_storage_id("disk-" + node->uuid);
    proto::ReplicaReport& replica = *report.add_replicas();
    replica.set_block_id(block.id());
    replica.set_stamp(block.stamp());
    replica.set_length(block.length());
    replica.set_state(kFinalized);
    replica.set_is_from_client(is_from_client);
    node->rpc.Call<proto::ReportResponse>("reportChanges", report);
  }
  CHECK(LastNodes() == (is_from_client ? "012" : "0123"));
}

TEST_CASE_METHOD(Recovery, "an append to a full block, or with NEW_BLOCK, starts another") {
  const bool is_full = GENERATE(false, true);
  const uint64_t length = is_full ? kBlockSize : 10;
  WriteFile("/f", {length});
  Writer writer = Append(*admin, "/f", is_full ? 0 : proto::CreateRequest::NEW_BLOCK);
  CHECK(writer.last.has_value() != is_full);
  Writer repeated = writer;
  CHECK(admin->AddBlock(writer).offset() == length);
  CHECK(admin->AddBlock(repeated).block().id() == writer.last->id());
}

TEST_CASE_METHOD(Recovery, "a new pipeline leaves the failed node behind") {
  Writer writer = StartWriting();
  AddDataNode();
  AddDataNode();
  auto request = RequestFor<proto::GetAdditionalDatanodeRequest>("/f");
  request.set_client_name(writer.client_name);
  *request.mutable_block() = *writer.last;
  request.set_wanted(1);
  for (const int node : {0, 1}) request.add_existing_storage_ids("disk-" + std::to_string(node));
  for (const int node : {2, 3})
    *request.add_excluded()->mutable_id() = datanodes[node]->Registration().node();
  CHECK(NodesOf(admin->rpc.Call<proto::LocatedBlockResponse>("getAdditionalDatanode", request).block()) ==
        "014");

  ExpectError(kIo, "new stamp", [&] { UpdatePipeline(writer, *writer.last, {0, 1}); });
  proto::Block renewed = NewStamp(writer);
  renewed.set_length(8);
  ExpectError(kInvalidArgument, "twice", [&] { UpdatePipeline(writer, renewed, {0, 0}); });
  // A pipeline that is only mended in order to close is finalized before the NameNode hears of it.
  datanodes[0]->Report(renewed);
  UpdatePipeline(writer, renewed, {0, 1, 4});
  admin->Complete(writer);
  CHECK(LastNodes() == "014");
  CHECK(admin->Locate("/f").last_block().block().stamp() == renewed.stamp());
}

TEST_CASE_METHOD(Recovery, "open files are listed by where they are now") {
  for (int i = 0; i < 300; ++i) admin->Create("/other/" + std::to_string(i));
  admin->Create("/a/open");
  admin->Complete(admin->Create("/a/closed"));
  admin->Rename("/a", "/b");
  auto request = RequestFor<proto::ListOpenFilesRequest>("/b");
  request.set_after_id(0);
  const auto files = admin->rpc.Call<proto::ListOpenFilesResponse>("listOpenFiles", request).files();
  REQUIRE(files.size() == 1);
  CHECK(files[0].path() == "/b/open");
  ExpectError(kAccessDenied, "superuser",
              [&] { As("bob").rpc.Call<proto::Nothing>("listOpenFiles", request); });
}

}  // namespace
}  // namespace howdah::test
