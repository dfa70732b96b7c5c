// Speaks the data transfer protocol by hand, with the habits of each stock client.
#include <catch2/catch.hpp>

#include <rapidcheck/catch.h>

#include "common/transfer/packet.h"
#include "tests/unit/datanode/fixtures.h"

namespace howdah::datanode {
namespace {

using namespace std::chrono_literals;
using namespace test;
using namespace transfer;
using Catch::Contains;
using Statuses = std::vector<int>;

proto::OperationHeader HeaderFor(BlockId id, BlockRight right) {
  proto::OperationHeader header;
  header.set_client_name("test");
  *header.mutable_access()->mutable_block() = BlockOf(id);
  *header.mutable_access()->mutable_token() = BlockTokens(Key()).Issue("alice", BlockOf(id), right);
  return header;
}

proto::ReadBlockRequest ReadRequest(BlockId id, uint64_t offset, uint64_t length) {
  proto::ReadBlockRequest request;
  *request.mutable_header() = HeaderFor(id, BlockRight::kRead);
  request.set_offset(offset);
  request.set_length(length);
  return request;
}

proto::WriteBlockRequest WriteRequest(BlockId id, const ChunkChecksums& kind = ChunkChecksums()) {
  proto::WriteBlockRequest request;
  *request.mutable_header() = HeaderFor(id, BlockRight::kWrite);
  request.set_stage(proto::WriteBlockRequest::CREATE);
  request.set_pipeline_size(0);
  request.set_least_received(0);
  request.set_most_received(0);
  request.set_new_stamp(0);
  *request.mutable_checksum() = kind.ToMessage();
  return request;
}

struct Peer {
  explicit Peer(const TestDataNode& node)
      : connection(Socket::Connect(Endpoint::Parse(node.address()), 20s)) {}

  template <typename Reply>
  Reply Receive() {
    Reply reply;
    connection.ReadMessage(reply, "reply");
    return reply;
  }

  proto::TransferResponse Ask(Operation operation, const Message& request) {
    QueueOperation(connection, operation, request);
    connection.Send();
    return Receive<proto::TransferResponse>();
  }

  void Send(PacketHeader header, std::string_view data = "") {
    header.length = data.size();
    std::string checksums(kind.SizeFor(data.size()), '\0');
    kind.Compute(data, checksums.data());
    connection.Send({EncodePacketHeader(header, checksums.size()), checksums, data});
  }

  Statuses Acknowledgement(int64_t sequence) {
    const auto ack = Receive<proto::PacketAck>();
    CHECK(ack.sequence() == sequence);
    return {ack.statuses().begin(), ack.statuses().end()};
  }

  // The verified bytes of a read's packets.
  std::string ReceivePackets(const proto::TransferResponse& response) {
    const ChunkChecksums sent_kind(response.read_start().checksum());
    std::string bytes;
    std::string checksums;
    for (int64_t sequence = 0;; ++sequence) {
      const PacketHeader header = ReadPacketStart(connection, sent_kind, checksums);
      REQUIRE(header.sequence == sequence);
      REQUIRE(header.last == (header.length == 0));
      if (header.last) return bytes;
      REQUIRE(header.offset == response.read_start().offset() + bytes.size());
      std::string data(header.length, '\0');
      connection.Read(data);
      REQUIRE(!sent_kind.FindMismatch(data, checksums.data()));
      bytes += data;
    }
  }

  Connection connection;
  ChunkChecksums kind;
};

TEST_CASE_METHOD(TestDataNode, "a token to write changes nothing once the file is closed") {
  using Request = proto::WriteBlockRequest;
  StoreReplica(store, 1, "closed");
  is_file_closed = true;
  Request request = WriteRequest(1);
  request.set_least_received(6);
  SECTION("by reopening or replacing its replica") {
    request.set_stage(GENERATE(Request::APPEND, Request::APPEND_RECOVERY, Request::STREAMING_RECOVERY,
                               Request::CLOSE_RECOVERY, Request::COPY_UNFINISHED, Request::COPY_FINALIZED));
    CHECK_THAT(Peer(*this).Ask(Operation::kWriteBlock, request).message(), Contains("is closed"));
    CHECK(StateOf(store, 1) == proto::REPLICA_FINALIZED);
    CHECK(ReadReplica(store, 1) == "closed");
  }
  SECTION("by writing it anew after it has moved away") {
    store.Delete(std::vector{DeletionOf(1)});
    CHECK_THAT(Peer(*this).Ask(Operation::kWriteBlock, request).message(), Contains("is closed"));
    // A new block needs no word from the NameNode.
    CHECK(Peer(*this).Ask(Operation::kWriteBlock, WriteRequest(2)).status() == proto::TRANSFER_OK);
  }
  SECTION("by having it sent elsewhere") {
    const TestDataNode other;
    proto::TransferBlockRequest transfer;
    *transfer.mutable_header() = request.header();
    *transfer.add_targets() = other.info;
    CHECK_THAT(Peer(*this).Ask(Operation::kTransferBlock, transfer).message(), Contains("is closed"));
  }
}

TEST_CASE_METHOD(TestDataNode, "a replica that cannot be read to its end is condemned") {
  constexpr size_t kMoreThanSocketsHold = 48 << 20;
  StoreReplica(store, 1, std::string(kMoreThanSocketsHold, 'x'));
  Peer reader(*this);
  const auto response = reader.Ask(Operation::kReadBlock, ReadRequest(1, 0, kMoreThanSocketsHold));
  File::Open(VolumeOf(store).DataPath(1), O_WRONLY).Truncate(kMoreThanSocketsHold - (1 << 20));
  CHECK_THROWS_AS(reader.ReceivePackets(response), Error);
  CHECK(StateOf(store, 1) == proto::REPLICA_CORRUPT);
}

struct PipelineFixture {
  proto::TransferResponse SetUp(const ChunkChecksums& kind = ChunkChecksums()) {
    proto::WriteBlockRequest request = WriteRequest(1, kind);
    *request.add_downstream() = nodes[1].info;
    *request.add_downstream() = nodes[2].info;
    peer.kind = kind;
    return peer.Ask(Operation::kWriteBlock, request);
  }

  // Over a new connection, while the old one stays open.
  proto::TransferResponse Reopen(proto::WriteBlockRequest::Stage stage, uint64_t length, uint64_t new_stamp) {
    proto::WriteBlockRequest request = WriteRequest(1);
    *request.add_downstream() = nodes[1].info;
    *request.add_downstream() = nodes[2].info;
    request.set_stage(stage);
    request.set_least_received(length);
    request.set_most_received(length);
    request.set_new_stamp(new_stamp);
    proto::Block granted = BlockOf(1);
    granted.set_stamp(kStamp + 1);
    *request.mutable_header()->mutable_access()->mutable_token() =
        BlockTokens(Key()).Issue("alice", granted, BlockRight::kWrite);
    earlier_peers.push_back(std::exchange(peer, Peer(nodes[0])));
    return peer.Ask(Operation::kWriteBlock, request);
  }

  void Deliver(PacketHeader header, std::string_view data = "") {
    peer.Send(header, data);
    REQUIRE(peer.Acknowledgement(header.sequence) == all_well);
  }

  void RequireEverywhere(std::string_view bytes, proto::ReplicaState state) {
    for (TestDataNode& node : nodes) {
      REQUIRE(StateOf(node.store, 1) == state);
      REQUIRE(node.store.VisibleLength(1, kStamp) == bytes.size());
      REQUIRE((ReadReplica(node.store, 1) == bytes));
    }
  }

  std::array<TestDataNode, 3> nodes;
  Peer peer{nodes[0]};
  std::vector<Peer> earlier_peers;
  const Statuses all_well = Statuses(3, proto::TRANSFER_OK);
};

TEST_CASE_METHOD(PipelineFixture, "a pipeline takes the packets that stock clients send") {
  const auto type = GENERATE(proto::CHECKSUM_CRC32C, proto::CHECKSUM_CRC32, proto::CHECKSUM_NONE);
  const size_t base = GENERATE(0, 1 << 20);
  const std::string bytes = RandomBytes(base + 2000);
  const proto::TransferResponse response = SetUp(ChunkChecksums(type));
  REQUIRE(response.status() == proto::TRANSFER_OK);
  CHECK(1 + response.ByteSizeLong() == 5);

  int64_t sequence = 41;
  size_t held = 0;
  const auto flush = [&](size_t from, size_t to, bool sync = false) {
    peer.Send({.offset = from, .sequence = ++sequence, .sync = sync}, bytes.substr(from, to - from));
    REQUIRE(peer.Acknowledgement(sequence) == all_well);
    held = std::max(held, to);
    RequireEverywhere(bytes.substr(0, held), proto::REPLICA_BEING_WRITTEN);
  };
  flush(0, base + 100);
  flush(base, base + 700);              // Java sends a flushed chunk again.
  flush(base + 700, base + 700, true);  // An hsync with nothing new.
  flush(base + 700, base + 1024);       // Go goes on from the middle of a chunk.
  flush(base, base + 512);              // Nothing but bytes that are held.
  peer.Send({.sequence = kHeartbeatSequence});
  CHECK(peer.Acknowledgement(kHeartbeatSequence) == all_well);
  flush(base + 1024, base + 2000, true);

  peer.Send({.offset = bytes.size(), .sequence = ++sequence, .last = true});
  CHECK(peer.Acknowledgement(sequence) == all_well);
  RequireEverywhere(bytes, proto::REPLICA_FINALIZED);
}

TEST_CASE_METHOD(PipelineFixture, "a pipeline is set up again in each stage that stock clients use") {
  using Request = proto::WriteBlockRequest;
  const size_t size = GENERATE(700, 100'000);
  const std::string bytes = RandomBytes(size + 10);
  SetUp();
  Deliver({}, bytes.substr(0, size));
  const auto finish_from = [&](size_t offset) {
    Deliver({.offset = offset}, bytes.substr(offset));
    Deliver({.offset = bytes.size(), .sequence = 1, .last = true});
    RequireEverywhere(bytes, proto::REPLICA_FINALIZED);
  };

  SECTION("streaming recovery stops the old writer, and skips bytes that come again") {
    CHECK_THAT(Reopen(Request::STREAMING_RECOVERY, 0, kStamp).message(), Contains("has a writer"));
    REQUIRE(Reopen(Request::STREAMING_RECOVERY, 512, kStamp + 1).status() == proto::TRANSFER_OK);
    finish_from(512);
    for (TestDataNode& node : nodes) CHECK(node.store.Open(1, kStamp + 1, 0).length == bytes.size());
  }
  SECTION("a replica that lacks acknowledged bytes is refused") {
    CHECK_THAT(Reopen(Request::STREAMING_RECOVERY, size + 1, kStamp + 1).message(), Contains("too short"));
  }
  SECTION("a stamp that the NameNode never gave out is refused") {
    CHECK(Reopen(Request::STREAMING_RECOVERY, size, kStamp + 2).status() == proto::TRANSFER_BAD_TOKEN);
    CHECK(VolumeOf(nodes[0].store).index().highest_stamp() == kStamp);
  }
  SECTION("close recovery needs no packet") {
    if (GENERATE(false, true)) Deliver({.offset = size, .sequence = 1, .last = true});
    REQUIRE(Reopen(Request::CLOSE_RECOVERY, size, kStamp + 1).status() == proto::TRANSFER_OK);
    RequireEverywhere(bytes.substr(0, size), proto::REPLICA_FINALIZED);
  }
  SECTION("a finalized replica") {
    Deliver({.offset = size, .sequence = 1, .last = true});
    CHECK_THAT(Reopen(Request::APPEND, size - 1, kStamp).message(), Contains("is longer"));
    // Go and Rust append under the old stamp, and Rust mends a close as it does a stream.
    const auto [stage, stamp] = GENERATE(
        std::pair(Request::APPEND, kStamp), std::pair(Request::APPEND, kStamp + 1),
        std::pair(Request::APPEND_RECOVERY, kStamp + 1), std::pair(Request::STREAMING_RECOVERY, kStamp + 1));
    REQUIRE(Reopen(stage, size, stamp).status() == proto::TRANSFER_OK);
    finish_from(size);
  }
}

TEST_CASE_METHOD(PipelineFixture, "a long run of packets is acknowledged in order") {
  const size_t packet = GENERATE(512, 64512);
  const int64_t count = 600;
  const std::string bytes = RandomBytes(packet * count);
  SetUp();
  for (int64_t index = 0; index < count; ++index) {
    peer.Send({.offset = index * packet, .sequence = index},
              std::string_view(bytes).substr(index * packet, packet));
  }
  peer.Send({.offset = bytes.size(), .sequence = count, .last = true});
  for (int64_t index = 0; index <= count; ++index) REQUIRE(peer.Acknowledgement(index) == all_well);
  RequireEverywhere(bytes, proto::REPLICA_FINALIZED);
}

TEST_CASE_METHOD(PipelineFixture, "a pipeline names the node that failed") {
  const size_t dead = GENERATE(1, 2);
  SECTION("at its set-up") {
    nodes[dead].server.reset();
    const proto::TransferResponse response = SetUp();
    CHECK(response.status() == proto::TRANSFER_ERROR);
    CHECK(response.first_bad_node() == nodes[dead].address());
    CHECK(peer.connection.AtEnd());
    CHECK(StateOf(nodes[0].store, 1) == proto::REPLICA_GONE);
  }
  SECTION("part-way") {
    SetUp();
    nodes[dead].server.reset();
    peer.Send({}, "bytes");
    const Statuses statuses = peer.Acknowledgement(kUnknownSequence);
    REQUIRE(statuses.size() == dead + 1);
    CHECK(statuses[dead - 1] == proto::TRANSFER_OK);
    CHECK(statuses[dead] != proto::TRANSFER_OK);
  }
}

TEST_CASE_METHOD(PipelineFixture, "a bad packet ends the write with a reason, and is stored nowhere") {
  SetUp();
  std::string reason;
  SECTION("a wrong checksum") {
    peer.kind = ChunkChecksums(proto::CHECKSUM_CRC32);
    peer.Send({}, "bytes");
    reason = "do not match their checksum";
  }
  SECTION("a gap") {
    peer.Send({.offset = 512}, "bytes");
    reason = "starts at 512";
  }
  SECTION("too large") {
    peer.connection.Send({EncodePacketHeader({.length = 1 << 30}, 0)});
    reason = "the limit is";
  }
  const auto ack = peer.Receive<proto::PacketAck>();
  CHECK(ack.statuses(0) != proto::TRANSFER_OK);
  CHECK_THAT(ack.message(), Contains(reason));
  for (TestDataNode& node : nodes) WaitUntil([&] { return StateOf(node.store, 1) == proto::REPLICA_GONE; });
}

TEST_CASE_METHOD(PipelineFixture, "a whole block may come with its request") {
  const std::string bytes(GENERATE(1, 100'000), 'w');
  proto::WriteBlockRequest request = WriteRequest(1);
  for (const size_t node : {1, 2}) *request.add_downstream() = nodes[node].info;
  proto::WriteBlockRequest::WholeBlock& block = *request.mutable_whole_block();
  block.set_data(bytes);
  block.mutable_checksums()->resize(peer.kind.SizeFor(bytes.size()));
  peer.kind.Compute(bytes, block.mutable_checksums()->data());
  const auto refusal = [&] {
    const proto::TransferResponse response = peer.Ask(Operation::kWriteBlock, request);
    CHECK(response.status() != proto::TRANSFER_OK);
    CHECK_FALSE(response.is_stored());
    return response;
  };

  SECTION("and is finalized everywhere by the answer") {
    CHECK(peer.Ask(Operation::kWriteBlock, request).is_stored());
    RequireEverywhere(bytes, proto::REPLICA_FINALIZED);
    CHECK(peer.ReceivePackets(peer.Ask(Operation::kReadBlock, ReadRequest(1, 0, bytes.size()))) == bytes);
  }
  SECTION("but not with a node down") {
    const size_t dead = GENERATE(1, 2);
    nodes[dead].server.reset();
    CHECK(refusal().first_bad_node() == nodes[dead].address());
  }
  SECTION("but not damaged") {
    block.mutable_data()->back() = 'x';
    CHECK_THAT(refusal().message(), Contains("do not match their checksum"));
    for (TestDataNode& node : nodes) CHECK(StateOf(node.store, 1) == proto::REPLICA_GONE);
  }
  SECTION("but not short of checksums") {
    block.mutable_checksums()->pop_back();
    CHECK_THAT(refusal().message(), Contains("a checksum for each chunk"));
  }
}

TEST_CASE_METHOD(PipelineFixture, "an idle write ends when its block is deleted") {
  SetUp();
  nodes[0].store.Delete(std::vector{DeletionOf(1)});
  CHECK_THAT(peer.Receive<proto::PacketAck>().message(), Contains("deleted"));
}

TEST_CASE("ranged reads") {
  TestDataNode node;
  const std::array replicas{RandomBytes(5000), RandomBytes(1'000'001)};
  for (const BlockId id : {0, 1}) StoreReplica(node.store, id, replicas[id]);
  Peer peer(node);
  rc::prop("cover whole chunks, one after another on a connection", [&] {
    const BlockId id = *rc::gen::element(0, 1);
    const std::string& bytes = replicas[id];
    const uint64_t offset = *rc::gen::resize(100, rc::gen::inRange<uint64_t>(0, bytes.size() + 1));
    const uint64_t rest = bytes.size() - offset;
    const uint64_t length = *rc::gen::oneOf(rc::gen::just(rest), rc::gen::inRange<uint64_t>(0, rest + 1));
    proto::ReadBlockRequest request = ReadRequest(id, offset, length);
    request.set_send_checksums(*rc::gen::arbitrary<bool>());
    const proto::TransferResponse response = peer.Ask(Operation::kReadBlock, request);
    const uint64_t start = offset / 512 * 512;
    RC_ASSERT(response.read_start().offset() == start);
    RC_ASSERT((response.read_start().checksum().type() != proto::CHECKSUM_NONE) == request.send_checksums());
    const uint64_t end = length == 0 ? start : (offset + length + 511) / 512 * 512;
    RC_ASSERT(peer.ReceivePackets(response) == bytes.substr(start, end - start));
    proto::ReadOutcome outcome;
    outcome.set_status(proto::TRANSFER_CHECKSUM_OK);
    peer.connection.QueueMessage(outcome);
  });
}

TEST_CASE("an operation that cannot be served gets a reason") {
  TestDataNode node;
  StoreReplica(node.store, 1, RandomBytes(100'000));
  const auto expect = [&](Operation operation, const Message& request, proto::TransferStatus status,
                          const std::string& words) {
    Peer peer(node);
    const proto::TransferResponse response = peer.Ask(operation, request);
    CHECK(response.status() == status);
    CHECK_THAT(response.message(), Contains(words));
    CHECK(peer.connection.AtEnd());
  };
  expect(Operation::kReadBlock, ReadRequest(2, 0, 1), proto::TRANSFER_ERROR, "no replica of block 2");
  expect(Operation::kReadBlock, ReadRequest(1, 1, 100'000), proto::TRANSFER_INVALID, "has only 100000");
  expect(Operation::kReadBlock, ReadRequest(1, 2, UINT64_MAX), proto::TRANSFER_INVALID, "has only 100000");
  expect(Operation::kReadLocalBlock, ReadRequest(1, 0, 1), proto::TRANSFER_UNSUPPORTED, "not supported");
  expect(Operation::kWriteBlock, WriteRequest(1), proto::TRANSFER_EXISTS, "already has");
  expect(Operation::kWriteBlock, ReadRequest(1, 0, 1), proto::TRANSFER_INVALID, "malformed");

  proto::WriteBlockRequest write = WriteRequest(2);
  write.set_stage(proto::WriteBlockRequest::APPEND);
  write.set_least_received(1);
  expect(Operation::kWriteBlock, write, proto::TRANSFER_ERROR, "no replica of block 2");
  write = WriteRequest(2);
  *write.mutable_header() = HeaderFor(2, BlockRight::kRead);
  expect(Operation::kWriteBlock, write, proto::TRANSFER_BAD_TOKEN, "does not allow writing");

  proto::ReadBlockRequest read = ReadRequest(1, 0, 1);
  read.mutable_header()->mutable_access()->clear_token();
  expect(Operation::kReadBlock, read, proto::TRANSFER_BAD_TOKEN, "no block token");
  ConnectionPool pool;
  const Exchange refused = pool.StartLocalRead(node.info.id(), read, 20s).value();
  CHECK(refused.response.status() == proto::TRANSFER_BAD_TOKEN);
  CHECK(refused.descriptors.empty());
  const Exchange granted = pool.StartLocalRead(node.info.id(), ReadRequest(1, 0, 1), 20s).value();
  REQUIRE(granted.descriptors.size() == 2);
  CHECK((fcntl(granted.descriptors[0].descriptor(), F_GETFL) & O_ACCMODE) == O_RDONLY);
}

TEST_CASE("every operation needs a current token for its block and its kind of access") {
  const TestDataNode node;
  const auto [operation, right] = GENERATE(std::pair(Operation::kReadBlock, BlockRight::kRead),
                                           std::pair(Operation::kReadLocalBlock, BlockRight::kRead),
                                           std::pair(Operation::kBlockChecksum, BlockRight::kRead),
                                           std::pair(Operation::kWriteBlock, BlockRight::kWrite),
                                           std::pair(Operation::kTransferBlock, BlockRight::kWrite));
  const BlockRight other_right = right == BlockRight::kRead ? BlockRight::kWrite : BlockRight::kRead;
  const std::pair<auth::Token, std::string> cases[] = {
      {auth::MakeToken("", "", ""), "no block token"},
      {BlockTokens(auth::ClusterKey("another")).Issue("alice", BlockOf(1), right), "not signed"},
      {BlockTokens(Key(), Clock::System(), -1s).Issue("alice", BlockOf(1), right), "expired"},
      {BlockTokens(Key()).Issue("alice", BlockOf(2), right), "not for block 1"},
      {BlockTokens(Key()).Issue("alice", BlockOf(1), other_right), "does not allow"}};
  for (const auto& [token, words] : cases) {
    CAPTURE(operation, words);
    proto::ReadBlockRequest read = ReadRequest(1, 0, 1);
    *read.mutable_header()->mutable_access()->mutable_token() = token;
    proto::WriteBlockRequest write = WriteRequest(1);
    proto::TransferBlockRequest copy;
    *write.mutable_header() = *copy.mutable_header() = read.header();
    proto::BlockChecksumRequest checksum;
    *checksum.mutable_access() = read.header().access();
    const std::map<Operation, const Message*> requests = {{Operation::kReadBlock, &read},
                                                          {Operation::kBlockChecksum, &checksum},
                                                          {Operation::kWriteBlock, &write},
                                                          {Operation::kTransferBlock, &copy}};
    const proto::TransferResponse response =
        operation == Operation::kReadLocalBlock
            ? ConnectionPool().StartLocalRead(node.info.id(), read, 20s).value().response
            : Peer(node).Ask(operation, *requests.at(operation));
    CHECK(response.status() == proto::TRANSFER_BAD_TOKEN);
    CHECK_THAT(response.message(), Contains(words));
  }
}

}  // namespace
}  // namespace howdah::datanode
