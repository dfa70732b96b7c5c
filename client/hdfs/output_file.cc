#include "client/hdfs/output_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "client/hdfs/block_writer.h"
#include "common/proto/client_protocol.pb.h"
#include "common/text.h"

namespace howdah::hdfs {
namespace {

constexpr int kMostPipelinesPerBlock = 8;

using Then = BlockWriter::Then;

class FileWriter final : public HdfsOutputFile {
 public:
  explicit FileWriter(LeasedFile file)
      : file_(std::move(file)), cluster_(file_.cluster), lease_(cluster_.HoldLease()) {}

  void ContinueBlock(const proto::LocatedBlock& last) {
    Guard([&] { block_.emplace(file_, last, BlockWriter::Start::kAppend, spares_); });
  }

  void Write(std::string_view bytes) override {
    Guard([&] {
      while (!bytes.empty()) bytes.remove_prefix(WriteSome(bytes));
    });
  }

  void Flush() override {
    Guard([&] { FlushWith(Then::kGoOn); });
  }

  void Sync() override {
    Guard([&] { FlushWith(Then::kSync); });
  }

  void Close() override {
    if (closed_) return;
    Guard([&] {
      if (block_ || !gathered_.empty()) Send(Then::kEndBlock);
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
                       fmt::format("cannot write {}: {}", Printable(file_.path.ToString()), error.what()));
      block_.reset();
      lease_.reset();
      throw Error(*failure_);
    }
  }

  size_t WriteSome(std::string_view bytes) {
    const Settings& settings = cluster_.settings();
    const uint64_t sent = block_ ? block_->block().length() : 0;
    const uint64_t block_room = file_.block_size - sent;
    // After an append or a flush, a packet of its own fills the chunk.
    const uint64_t chunk_room = settings.checksums.RoundUp(sent) - sent;
    const size_t packet_size = std::min(block_room, chunk_room > 0 ? chunk_room : settings.packet_size);
    const size_t count = std::min(bytes.size(), packet_size - gathered_.size());
    gathered_.append(bytes, 0, count);
    if (gathered_.size() == packet_size) Send(packet_size == block_room ? Then::kEndBlock : Then::kGoOn);
    return count;
  }

  void Send(Then then) {
    if (!block_) StartBlock(then == Then::kEndBlock ? gathered_ : std::string_view());
    block_->Send(gathered_, then);
    if (then != Then::kEndBlock) return;
    block_->Drain();
    previous_ = block_->block();
    block_.reset();
  }

  void FlushWith(Then then) {
    if (!gathered_.empty() || (block_ && then == Then::kSync)) Send(then);
    if (block_) block_->Drain();
    const std::optional<proto::Block> last = block_ ? block_->block() : previous_;
    // Once for each block, this proves that the lease still holds: a recovery drops a block that no node has.
    if (!last || std::exchange(confirmed_block_, last->id()) == last->id()) return;
    auto request = file_.NewRequest<proto::FsyncRequest>();
    if (then == Then::kSync) request.set_last_block_length(static_cast<int64_t>(last->length()));
    cluster_.Call<proto::Nothing>("fsync", request);
  }

  void StartBlock(std::string_view whole_block) {
    std::string failures;
    for (int attempt = 0; attempt < kMostPipelinesPerBlock; ++attempt) {
      proto::LocatedBlock block;
      try {
        block = AddBlock();
      } catch (const Error&) {
        if (!failures.empty()) break;  // Those say more than "no DataNode is left".
        if (file_.excluded.empty()) throw;
        file_.excluded.Clear();  // Nodes that failed earlier blocks may be back.
        continue;
      }
      try {
        block_.emplace(file_, block, BlockWriter::Start::kNew, spares_, whole_block);
        return;
      } catch (const transfer::PipelineError& error) {
        failures += fmt::format("; {}", error.what());
        *file_.excluded.Add() = error.node();
        Abandon(block.block());
      }
    }
    throw Error(ErrorCode::kUnavailable, "no DataNode would take its next block" + failures);
  }

  proto::LocatedBlock AddBlock() {
    auto request = file_.NewRequest<proto::AddBlockRequest>();
    if (previous_) *request.mutable_previous() = *previous_;
    *request.mutable_excluded() = file_.excluded;
    auto response = cluster_.Call<proto::LocatedBlockResponse>("addBlock", request);
    if (response.block().nodes().empty())
      throw Error(ErrorCode::kUnavailable, "the NameNode offered no DataNode");
    return std::move(*response.mutable_block());
  }

  void Abandon(const proto::Block& block) {
    auto request = file_.NewRequest<proto::AbandonBlockRequest>();
    *request.mutable_block() = block;
    cluster_.Call<proto::Nothing>("abandonBlock", request);
  }

  void Complete() {
    auto request = file_.NewRequest<proto::CompleteRequest>();
    if (previous_) *request.mutable_last() = *previous_;
    const auto is_closed = [&] { return cluster_.Call<proto::BoolResponse>("complete", request).result(); };
    if (PollFor(cluster_.settings().transfer_timeout, is_closed)) return;
    throw Error(ErrorCode::kUnavailable,
                "the DataNodes have not reported its blocks to the NameNode; see their logs");
  }

  LeasedFile file_;
  Cluster& cluster_;
  std::shared_ptr<Cluster::Lease> lease_;

  std::string gathered_;  // The start of the next packet.
  std::vector<std::string> spares_;
  std::optional<BlockWriter> block_;
  std::optional<proto::Block> previous_;
  std::optional<uint64_t> confirmed_block_;
  std::optional<Error> failure_;
  bool closed_ = false;
};

}  // namespace

std::unique_ptr<HdfsOutputFile> CreateFile(Cluster& cluster, const Path& path, const CreateOptions& options) {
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
  // In an erasure-coded folder, HDFS would otherwise expect stripes.
  request.set_flags(proto::CreateRequest::CREATE | proto::CreateRequest::SHOULD_REPLICATE |
                    (options.overwrite ? proto::CreateRequest::OVERWRITE : 0));
  request.set_create_parents(options.create_parents);
  request.set_replication(options.replication != 0 ? options.replication : settings.replication);
  request.set_block_size(block_size);
  const auto response = cluster.Call<proto::FileStatusResponse>("create", request);
  return std::make_unique<FileWriter>(
      LeasedFile{cluster, path, response.status().id(), block_size, request.replication()});
}

std::unique_ptr<HdfsOutputFile> AppendToFile(Cluster& cluster, const Path& path) {
  proto::AppendRequest request;
  request.set_path(path.location());
  request.set_client_name(cluster.client_name());
  request.set_flags(proto::CreateRequest::APPEND);
  proto::AppendResponse response;
  cluster.CallOnceRecovered("append", request, response);
  const proto::FileStatus& status = response.status();
  if (status.block_size() <= response.last_block().block().length()) {
    throw Error(ErrorCode::kIo, fmt::format("cannot append to {}: the NameNode offered a block with no room",
                                            Printable(path.ToString())));
  }
  auto writer = std::make_unique<FileWriter>(
      LeasedFile{cluster, path, status.id(), status.block_size(), status.replication()});
  if (response.has_last_block()) writer->ContinueBlock(response.last_block());
  return writer;
}

}  // namespace howdah::hdfs
