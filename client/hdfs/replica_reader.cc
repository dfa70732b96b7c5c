#include "client/hdfs/replica_reader.h"

#include <fmt/core.h>

#include "common/transfer/packet.h"
#include "common/transfer/replica_files.h"

namespace howdah::hdfs {
namespace {

using transfer::ChunkChecksums;
using transfer::Exchange;

// Small enough that the bytes are still in the processor's cache when they are verified.
constexpr uint64_t kLargestFileRead = 256 << 10;

void Verify(const ChunkChecksums& kind, uint64_t offset, std::span<const char> data, const char* checksums) {
  if (const auto bad = kind.FindMismatch({data.data(), data.size()}, checksums)) {
    throw Error(
        ErrorCode::kCorrupt,
        fmt::format("the bytes at offset {} of the replica do not match their checksum", offset + *bad));
  }
}

[[noreturn]] void ThrowProtocolError(std::string_view what) {
  throw Error(ErrorCode::kIo, fmt::format("it broke the data transfer protocol with {}", what));
}

class FileReader final : public ReplicaReader {
 public:
  FileReader(const proto::LocalReplica& replica, std::vector<File> descriptors, bool drop_behind)
      : files_{.data = std::move(descriptors[0]),
               .checksums = std::move(descriptors[1]),
               .checksums_offset = replica.checksums_offset(),
               .kind = ChunkChecksums(replica.checksum()),
               .length = replica.length(),
               .last_checksum = replica.last_checksum(),
               .drop_behind = drop_behind} {}

  const ChunkChecksums& kind() const override { return files_.kind; }
  bool is_stream() const override { return false; }
  bool Reaches(uint64_t offset) const override { return offset < files_.length; }

  size_t ReadChunks(uint64_t offset, std::span<char> buffer) override {
    buffer =
        buffer.first(std::min({buffer.size(), kind().RoundUp(kLargestFileRead), files_.length - offset}));
    files_.Read(offset, buffer, checksums_);
    Verify(kind(), offset, buffer, checksums_.data());
    return buffer.size();
  }

 private:
  transfer::ReplicaFiles files_;
  std::string checksums_;
};

class StreamReader final : public ReplicaReader {
 public:
  StreamReader(transfer::ConnectionPool& pool, Exchange exchange, uint64_t end)
      : pool_(pool),
        exchange_(std::move(exchange)),
        kind_(exchange_.response.read_start().checksum()),
        position_(exchange_.response.read_start().offset()),
        packet_start_(position_),
        packet_end_(position_),
        end_(end) {}

  const ChunkChecksums& kind() const override { return kind_; }
  bool is_stream() const override { return true; }
  bool Reaches(uint64_t offset) const override {
    return kind_.RoundDown(offset) == position_ && offset < end_;
  }

  size_t ReadChunks(uint64_t offset, std::span<char> buffer) override {
    if (position_ == packet_end_) StartPacket();
    buffer = buffer.first(std::min(buffer.size(), packet_end_ - position_));
    exchange_.connection->Read(buffer);
    Verify(kind_, offset, buffer, &checksums_[kind_.SizeFor(position_ - packet_start_)]);
    position_ += buffer.size();
    if (position_ == packet_end_ && position_ >= end_) Finish();
    return buffer.size();
  }

 private:
  void StartPacket() {
    const transfer::PacketHeader header = transfer::ReadPacketStart(*exchange_.connection, kind_, checksums_);
    packet_start_ = position_;
    packet_end_ = position_ + header.length;
    if (header.offset != position_ || header.length == 0 ||
        (packet_end_ < end_ && header.length % kind_.chunk_size() != 0)) {
      ThrowProtocolError("a packet out of place");
    }
  }

  void Finish() {
    const transfer::PacketHeader header = transfer::ReadPacketStart(*exchange_.connection, kind_, checksums_);
    if (!header.last || header.length != 0) ThrowProtocolError("more packets than were asked for");
    proto::ReadOutcome outcome;
    outcome.set_status(proto::TRANSFER_CHECKSUM_OK);
    exchange_.connection->QueueMessage(outcome);  // It goes with the next request.
    pool_.Keep(exchange_);
  }

  transfer::ConnectionPool& pool_;
  Exchange exchange_;
  const ChunkChecksums kind_;
  uint64_t position_;
  uint64_t packet_start_;
  uint64_t packet_end_;
  const uint64_t end_;
  std::string checksums_;  // The packet's.
};

Exchange StartRead(Cluster& cluster, const proto::DataNodeId& node, const proto::ReadBlockRequest& request) {
  const Settings& settings = cluster.settings();
  if (settings.read_locally) {
    std::optional<Exchange> local =
        cluster.datanodes().StartLocalRead(node, request, settings.transfer_timeout);
    if (local && (!local->response.has_local_replica() ||
                  (local->response.local_replica().version() == transfer::kLocalReplicaVersion &&
                   local->descriptors.size() == 2))) {
      return std::move(*local);
    }
  }
  return cluster.datanodes().Start(node, transfer::Operation::kReadBlock, request, settings.transfer_timeout);
}

}  // namespace

std::unique_ptr<ReplicaReader> ReplicaReader::Open(Cluster& cluster, const proto::LocatedBlock& block,
                                                   const proto::DataNodeId& node, uint64_t start,
                                                   uint64_t end) {
  proto::ReadBlockRequest request;
  *request.mutable_header() = cluster.HeaderFor(block);
  request.set_offset(start);
  request.set_length(end - start);
  if (cluster.settings().drop_behind) request.mutable_caching()->set_drop_behind(true);
  Exchange exchange = StartRead(cluster, node, request);
  const proto::TransferResponse& response = exchange.response;
  if (response.status() != proto::TRANSFER_OK)
    throw transfer::ErrorFor(response.status(), response.message());

  std::unique_ptr<ReplicaReader> reader;
  if (exchange.descriptors.size() == 2) {
    cluster.datanodes().Keep(exchange);
    reader = std::make_unique<FileReader>(response.local_replica(), std::move(exchange.descriptors),
                                          cluster.settings().drop_behind);
  } else {
    reader = std::make_unique<StreamReader>(cluster.datanodes(), std::move(exchange), end);
  }
  if (!reader->Reaches(start)) ThrowProtocolError("another range than was asked for");
  return reader;
}

}  // namespace howdah::hdfs
