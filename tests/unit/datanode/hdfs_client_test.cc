// The client library against real DataNodes and a NameNode that knows one file.
#include <catch2/catch.hpp>

#include <rapidcheck/catch.h>

#include "client/hdfs/hdfs_file_system.h"
#include "common/proto/client_protocol.pb.h"
#include "common/proto/protocols.h"
#include "common/rpc/server.h"
#include "tests/unit/datanode/fixtures.h"

namespace howdah {
namespace {

using namespace std::chrono_literals;
using namespace test;

constexpr uint64_t kBlockSize = 1 << 20;

class OneFileCluster {
 public:
  OneFileCluster() {
    Handle<proto::CreateRequest>("create", [this](const auto&) {
      blocks_.clear();
      return Status(BlockTokens(Key()));
    });
    Handle<proto::AddBlockRequest>("addBlock", [this](const auto& request) { return AddBlock(request); });
    Handle<proto::AbandonBlockRequest>("abandonBlock", [this](const auto&) {
      blocks_.pop_back();
      return proto::Nothing();
    });
    Handle<proto::UpdateBlockForPipelineRequest>("updateBlockForPipeline", [this](const auto&) {
      proto::LocatedBlockResponse response;
      *response.mutable_block() = blocks_.back();
      response.mutable_block()->mutable_block()->set_stamp(++last_stamp_);
      *response.mutable_block()->mutable_token() =
          BlockTokens(Key()).Issue("alice", response.block().block(), BlockRight::kWrite);
      return response;
    });
    Handle<proto::UpdatePipelineRequest>("updatePipeline", [this](const auto& request) {
      blocks_.back().clear_nodes();
      for (const auto& node : request.nodes()) *blocks_.back().add_nodes()->mutable_id() = node;
      return proto::Nothing();
    });
    Handle<proto::CompleteRequest>("complete", [this](const auto& request) {
      if (request.has_last()) *blocks_.back().mutable_block() = request.last();
      proto::BoolResponse response;
      response.set_result(true);
      return response;
    });
    Handle<proto::GetLocatedFileInfoRequest>("getLocatedFileInfo", [this](const auto&) {
      return Status(BlockTokens(Key(), Clock::System(), opens_with_expired_tokens ? -1h : 1h));
    });
    Handle<proto::GetBlockLocationsRequest>("getBlockLocations", [this](const auto&) {
      proto::GetBlockLocationsResponse response;
      *response.mutable_locations() = Status(BlockTokens(Key())).status().locations();
      return response;
    });
    Handle<proto::ReportBadBlocksRequest>("reportBadBlocks", [this](const auto& request) {
      reported_port = request.blocks(0).nodes(0).id().transfer_port();
      return proto::Nothing();
    });
    server_.Start();
  }

  std::unique_ptr<FileSystem> Connect(bool read_locally = true) const {
    Config config;
    config.Set("dfs.blocksize", std::to_string(kBlockSize));
    config.Set("howdah.client.read.local", read_locally ? "true" : "false");
    return ConnectHdfs(path(), config);
  }

  Path path() const { return {"hdfs", server_.address().ToString(), "/file"}; }

  void Write(FileSystem& files, std::string_view bytes) const {
    const auto file = files.Create(path());
    file->Write(bytes);
    file->Close();
  }

  std::string Read(FileSystem& files) const {
    const auto file = files.Open(path());
    std::string bytes(file->size(), '\0');
    bytes.resize(file->ReadAt(0, bytes));
    return bytes;
  }

  std::array<TestDataNode, 3> nodes;
  std::atomic<bool> opens_with_expired_tokens = false;
  std::atomic<uint32_t> reported_port = 0;

 private:
  template <typename Request, typename Handler>
  void Handle(std::string_view method, Handler handler) {
    server_.Handle<Request>(proto::kClientProtocol, method,
                            [handler](const rpc::Call&, Request& request) { return handler(request); });
  }

  proto::LocatedBlockResponse AddBlock(const proto::AddBlockRequest& request) {
    if (request.has_previous()) *blocks_.back().mutable_block() = request.previous();
    proto::LocatedBlockResponse response;
    proto::LocatedBlock& block = *response.mutable_block();
    *block.mutable_block() = BlockOf(++last_id_);
    block.set_offset(blocks_.size() * kBlockSize);
    block.set_corrupt(false);
    *block.mutable_token() = BlockTokens(Key()).Issue("alice", block.block(), BlockRight::kWrite);
    for (const TestDataNode& node : nodes) {
      const auto is_this = [&](const auto& other) { return other.id().uuid() == node.info.id().uuid(); };
      if (std::ranges::none_of(request.excluded(), is_this)) *block.add_nodes() = node.info;
    }
    if (block.nodes().empty()) throw Error(ErrorCode::kIo, "no DataNode is left");
    blocks_.push_back(block);
    return response;
  }

  proto::FileStatusResponse Status(const BlockTokens& tokens) const {
    proto::FileStatusResponse response;
    proto::FileStatus& status = *response.mutable_status();
    status.set_type(proto::FileStatus::FILE);
    status.set_name("");
    status.set_length(0);
    status.mutable_permission()->set_bits(0644);
    status.set_owner("alice");
    status.set_group("alice");
    status.set_modification_time_ms(0);
    status.set_access_time_ms(0);
    proto::LocatedBlocks& located = *status.mutable_locations();
    located.set_file_length(0);
    located.set_being_written(false);
    located.set_last_block_complete(true);
    for (proto::LocatedBlock block : blocks_) {
      *block.mutable_token() = tokens.Issue("alice", block.block(), BlockRight::kRead);
      *located.add_blocks() = block;
    }
    return response;
  }

  std::vector<proto::LocatedBlock> blocks_;
  uint64_t last_id_ = 0;
  uint64_t last_stamp_ = kStamp;
  rpc::Server server_{{.role = "NameNode", .address = {"127.0.0.1", 0}}};
};

size_t AnySize() {
  const int most = *rc::gen::element(3, 1000, 70'000, 300'000, 1'500'000);
  return *rc::gen::oneOf(rc::gen::resize(100, rc::gen::inRange<size_t>(0, most)),
                         rc::gen::element<size_t>(512, 64 << 10, 128 << 10, kBlockSize));
}

TEST_CASE_METHOD(OneFileCluster, "files on DataNodes") {
  const std::string source = RandomBytes(8 << 20);
  const auto files = Connect(GENERATE(true, false));
  rc::prop("read back in any pieces what was written in any pieces", [&] {
    const auto output = files->Create(path());
    size_t size = 0;
    for (int step = *rc::gen::inRange(0, 6); step > 0; --step) {
      const std::string_view piece = std::string_view(source).substr(size, AnySize());
      output->Write(piece);
      size += piece.size();
    }
    output->Close();

    const std::string_view bytes(source.data(), size);
    const auto input = files->Open(path());
    RC_ASSERT(input->size() == size);
    size_t offset = 0;
    for (int step = 0; step < 20; ++step) {
      if (*rc::gen::element(true, false, false))
        offset = *rc::gen::resize(100, rc::gen::inRange<size_t>(0, size + 1));
      // The route depends on where in a page the bytes are to go.
      const size_t wanted = AnySize();
      std::string room(wanted + 4096, '\0');
      const size_t ahead = *rc::gen::element(0, 1, 16, 31, 32, 4095);
      const size_t start = (offset + ahead - reinterpret_cast<uintptr_t>(room.data())) % 4096;
      const std::string_view piece = bytes.substr(offset, wanted);
      const std::string expected = std::string(room).replace(start, piece.size(), piece);
      RC_ASSERT(input->ReadAt(offset, std::span(room).subspan(start, wanted)) == piece.size());
      RC_ASSERT(room == expected);
      offset += piece.size();
    }
  });
}

TEST_CASE_METHOD(OneFileCluster, "a reader gets past bad replicas") {
  const auto files = Connect(GENERATE(true, false));
  const std::string bytes = RandomBytes(kBlockSize + 100);
  Write(*files, bytes);
  const auto flip = [](TestDataNode& node) {
    File::Open(VolumeOf(node.store).DataPath(1), O_WRONLY).WriteAt(700'000, "flipped");
  };

  SECTION("and reports the corrupt one") {
    nodes[0].server.reset();
    flip(nodes[1]);
    CHECK((Read(*files) == bytes));
    CHECK(reported_port == nodes[1].info.id().transfer_port());
  }
  SECTION("and past an expired token") {
    opens_with_expired_tokens = true;
    CHECK((Read(*files) == bytes));
  }
  SECTION("or names the file, the block and what was wrong with each") {
    nodes[0].server.reset();
    flip(nodes[1]);
    std::filesystem::resize_file(VolumeOf(nodes[2].store).DataPath(1), 0);
    for (const std::string& words :
         {path().ToString(), std::string("block 1 "), nodes[0].address(), std::string("dfs.datanode.address"),
          nodes[1].address() + ": the bytes", nodes[2].address(), std::string("is corrupt")}) {
      ExpectError(ErrorCode::kUnavailable, words, [&] { Read(*files); });
    }
  }
}

TEST_CASE_METHOD(OneFileCluster, "a local replica is read without its DataNode once it is open") {
  const auto files = Connect();
  const std::string bytes = RandomBytes(kBlockSize);
  Write(*files, bytes);
  const auto input = files->Open(path());
  std::string piece(100, '\0');
  input->ReadAt(0, piece);
  for (TestDataNode& node : nodes) node.server.reset();
  input->ReadAt(900'000, piece);
  CHECK(piece == bytes.substr(900'000, 100));
}

TEST_CASE_METHOD(OneFileCluster, "a writer and dead DataNodes") {
  const auto files = Connect();
  const std::string bytes = RandomBytes(2 * kBlockSize + 1);
  const size_t dead = GENERATE(0, 1, 2);

  SECTION("one that is dead at the start is left out") {
    nodes[dead].server.reset();
    Write(*files, bytes);
    CHECK((Read(*files) == bytes));
    for (const BlockLocation& block : files->Locate(path())) CHECK(block.replicas.size() == 2);
  }
  SECTION("one that dies part-way is left behind") {
    const size_t before = GENERATE(kBlockSize / 2, kBlockSize - 1);
    const auto output = files->Create(path());
    output->Write(bytes.substr(0, before));
    nodes[dead].server.reset();
    output->Write(bytes.substr(before));
    output->Close();
    CHECK((Read(*files) == bytes));
    for (const BlockLocation& block : files->Locate(path())) CHECK(block.replicas.size() == 2);
  }
  SECTION("if all die part-way, they are named by that call and by Close") {
    const auto output = files->Create(path());
    output->Write(bytes.substr(0, kBlockSize / 2));
    for (TestDataNode& node : nodes) node.server.reset();
    CHECK_THROWS_WITH(output->Write(bytes), Catch::Contains(nodes[dead].address()));
    CHECK_THROWS_WITH(output->Close(), Catch::Contains(nodes[dead].address()));
  }
  SECTION("with none left, the error has each address and the setting") {
    for (TestDataNode& node : nodes) node.server.reset();
    for (const std::string& words : {nodes[dead].address(), std::string("dfs.datanode.address")}) {
      ExpectError(ErrorCode::kUnavailable, words, [&] { Write(*files, bytes); });
    }
  }
}

}  // namespace
}  // namespace howdah
