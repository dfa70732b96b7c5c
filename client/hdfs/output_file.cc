#include "client/hdfs/output_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "client/hdfs/pipeline.h"
#include "common/proto/client_protocol.pb.h"
#include "common/text.h"

namespace howdah::hdfs {
namespace {

using namespace std::chrono_literals;

constexpr int kMostPipelinesPerBlock = 8;
// From this size on, a caller's bytes go to the socket without being gathered first.
constexpr size_t kShortestUncopiedWrite = 128 << 10;

class HdfsOutputFile final : public OutputFile {
 public:
  HdfsOutputFile(Cluster& cluster, Path path, uint64_t file_id, uint64_t block_size)
      : cluster_(cluster),
        path_(std::move(path)),
        file_id_(file_id),
        block_size_(block_size),
        lease_(cluster.HoldLease()) {}

  void Write(std::string_view bytes) override {
    Guard([&] {
      while (!bytes.empty()) bytes.remove_prefix(WriteSome(bytes));
    });
  }

  void Close() override {
    if (closed_) return;
    Guard([&] {
      if (pipeline_ || !gathered_.empty()) Send(gathered_, true);
      Complete();
    });
    closed_ = true;
    lease_.reset();
  }

 private:
  // After one failure nobody knows which bytes arrived, so every later call fails the same way.
  template <typename Step>
  void Guard(Step step) {
    if (failure_) throw Error(*failure_);
    try {
      if (closed_) throw Error(ErrorCode::kInvalidArgument, "it has been closed");
      step();
    } catch (const Error& error) {
      failure_.emplace(error.code(),
                       fmt::format("cannot write {}: {}", Printable(path_.ToString()), error.what()));
      pipeline_.reset();
      lease_.reset();
      throw Error(*failure_);
    }
  }

  size_t WriteSome(std::string_view bytes) {
    const transfer::ChunkChecksums& kind = cluster_.settings().checksums;
    const uint64_t block_room = block_size_ - (pipeline_ ? pipeline_->block().length() : 0);
    const size_t packet_room = std::min<uint64_t>(cluster_.settings().packet_size, block_room);
    const bool is_large = kind.RoundDown(bytes.size()) >= kShortestUncopiedWrite;
    if (is_large && gathered_.empty()) {
      const size_t count = std::min<uint64_t>(packet_room, kind.RoundDown(bytes.size()));
      Send(bytes.substr(0, count), count == block_room);
      return count;
    }
    const size_t goal = is_large ? kind.RoundUp(gathered_.size()) : packet_room;
    const size_t count = std::min(bytes.size(), goal - gathered_.size());
    gathered_.append(bytes, 0, count);
    if (gathered_.size() == goal) {
      Send(gathered_, goal == block_room);
      gathered_.clear();
    }
    return count;
  }

  void Send(std::string_view packet, bool ends_block) {
    if (!pipeline_) StartBlock();
    try {
      if (!ends_block) return pipeline_->Send(packet);
      pipeline_->Finish(packet);
    } catch (const PipelineError& error) {
      throw Error(error.code(), fmt::format("block {} failed part-way, at {}; write the file again",
                                            pipeline_->block().id(), error.what()));
    }
    previous_ = pipeline_->block();
    pipeline_.reset();
  }

  void StartBlock() {
    std::string failures;
    for (int attempt = 0; attempt < kMostPipelinesPerBlock; ++attempt) {
      proto::LocatedBlock block;
      try {
        block = AddBlock();
      } catch (const Error&) {
        if (!failures.empty()) break;  // Those say more than "no DataNode is left".
        if (excluded_.empty()) throw;
        excluded_.Clear();  // Nodes that failed earlier blocks may be back.
        continue;
      }
      try {
        pipeline_.emplace(cluster_, block);
        return;
      } catch (const PipelineError& error) {
        failures += fmt::format("; {}", error.what());
        *excluded_.Add() = error.node();
        Abandon(block.block());
      }
    }
    throw Error(ErrorCode::kUnavailable, "no DataNode would take its next block" + failures);
  }

  template <typename Request>
  Request RequestForFile() const {
    Request request;
    request.set_path(path_.location());
    request.set_client_name(cluster_.client_name());
    request.set_file_id(file_id_);
    return request;
  }

  proto::LocatedBlock AddBlock() {
    auto request = RequestForFile<proto::AddBlockRequest>();
    if (previous_) *request.mutable_previous() = *previous_;
    *request.mutable_excluded() = excluded_;
    auto response = cluster_.Call<proto::LocatedBlockResponse>("addBlock", request);
    if (response.block().nodes().empty())
      throw Error(ErrorCode::kUnavailable, "the NameNode offered no DataNode");
    return std::move(*response.mutable_block());
  }

  void Abandon(const proto::Block& block) {
    auto request = RequestForFile<proto::AbandonBlockRequest>();
    *request.mutable_block() = block;
    cluster_.Call<proto::Nothing>("abandonBlock", request);
  }

  void Complete() {
    auto request = RequestForFile<proto::CompleteRequest>();
    if (previous_) *request.mutable_last() = *previous_;
    const auto deadline = std::chrono::steady_clock::now() + cluster_.settings().transfer_timeout;
    for (auto delay = 1ms; !cluster_.Call<proto::BoolResponse>("complete", request).result();) {
      if (std::chrono::steady_clock::now() > deadline) {
        throw Error(ErrorCode::kUnavailable,
                    "the DataNodes have not reported its blocks to the NameNode; see their logs");
      }
      std::this_thread::sleep_for(delay);
      delay = std::min(delay * 2, 500ms);
    }
  }

  Cluster& cluster_;
  const Path path_;
  const uint64_t file_id_;
  const uint64_t block_size_;
  std::shared_ptr<Cluster::Lease> lease_;

  std::string gathered_;  // The start of the next packet.
  std::optional<Pipeline> pipeline_;
  std::optional<proto::Block> previous_;
  google::protobuf::RepeatedPtrField<proto::DataNodeInfo> excluded_;
  std::optional<Error> failure_;
  bool closed_ = false;
};

}  // namespace

std::unique_ptr<OutputFile> CreateFile(Cluster& cluster, const Path& path, const CreateOptions& options) {
  const Settings& settings = cluster.settings();
  const uint64_t block_size = options.block_size != 0 ? options.block_size : settings.block_size;
  if (block_size == 0 || block_size % settings.checksums.chunk_size() != 0) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("cannot create {}: dfs.blocksize ({}) must be a positive multiple of "
                            "dfs.bytes-per-checksum ({})",
                            Printable(path.ToString()), block_size, settings.checksums.chunk_size()));
  }
  proto::CreateRequest request;
  request.set_path(path.location());
  request.mutable_permission()->set_bits(options.permission.value_or(0666 & ~settings.umask));
  request.set_client_name(cluster.client_name());
  request.set_flags(proto::CreateRequest::CREATE | (options.overwrite ? proto::CreateRequest::OVERWRITE : 0));
  request.set_create_parents(options.create_parents);
  request.set_replication(options.replication != 0 ? options.replication : settings.replication);
  request.set_block_size(block_size);
  const auto response = cluster.Call<proto::FileStatusResponse>("create", request);
  return std::make_unique<HdfsOutputFile>(cluster, path, response.status().id(), block_size);
}

}  // namespace howdah::hdfs
