#include "datanode/transfer/block_sender.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "common/transfer/packet.h"

namespace howdah::datanode {
namespace {

// Small enough to stay in the processor's cache between the file and the socket.
constexpr uint64_t kPacketBytes = 256 << 10;
// Below this, a copy costs less than the system call that would save it.
constexpr uint64_t kShortestUncopied = 64 << 10;

// Replicas are written past the page cache, so a first read comes from the disk and needs a deep queue.
void ReadFurtherAhead(const transfer::ReplicaFiles& files) {
  posix_fadvise(files.data.descriptor(), 0, 0, POSIX_FADV_SEQUENTIAL);
}

}  // namespace

BlockSender::BlockSender(TransferContext& context, transfer::Connection& reader,
                         const proto::ReadBlockRequest& request)
    : context_(context), reader_(reader), id_(request.header().access().block().id()) {
  const proto::BlockAccess& access = request.header().access();
  place_.emplace(context.users, context.tokens.Check(access.token(), access.block(), BlockRight::kRead));
  const uint64_t end = request.offset() + std::min(request.length(), UINT64_MAX - request.offset());
  replica_ = context.store.Open(access.block().id(), access.block().stamp(), end);
  if (end > replica_.length) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("cannot read {} bytes at {} from block {}: this replica has only {}",
                            request.length(), request.offset(), access.block().id(), replica_.length));
  }
  if (replica_.files) replica_.files->drop_behind = request.caching().drop_behind();
  const transfer::ChunkChecksums& kind = replica_.kind;
  sent_kind_ =
      request.send_checksums() ? kind : transfer::ChunkChecksums(proto::CHECKSUM_NONE, kind.chunk_size());
  start_ = kind.RoundDown(request.offset());
  end_ = request.length() == 0 ? start_ : std::min(kind.RoundUp(end), replica_.length);
}

bool BlockSender::SendPackets(StagingBuffer& buffer) {
  proto::TransferResponse response;
  response.set_status(proto::TRANSFER_OK);
  *response.mutable_read_start()->mutable_checksum() = sent_kind_.ToMessage();
  response.mutable_read_start()->set_offset(start_);
  reader_.QueueMessage(response);
  if (end_ - start_ > kPacketBytes) {
    reader_.SetTimeout(context_.send_timeout);
    if (replica_.files) ReadFurtherAhead(*replica_.files);
  }

  const uint64_t packet_bytes = replica_.kind.RoundUp(kPacketBytes);
  buffer.Reserve(packet_bytes, 0);
  transfer::PacketHeader header{.offset = start_};
  const auto last_packet = [&](int64_t sequence) {
    return transfer::EncodePacketHeader({.offset = end_, .sequence = sequence, .last = true}, 0);
  };
  if (start_ == end_) reader_.Send({last_packet(0)});
  while (header.offset < end_) {
    header.length = std::min(packet_bytes, end_ - header.offset);
    SendPacket(header, {buffer.data(), header.length},
               header.offset + header.length == end_ ? last_packet(header.sequence + 1) : "");
    context_.traffic.sent_bytes += header.length;
    header.offset += header.length;
    ++header.sequence;
  }
  replica_ = OpenReplica();

  // A reader that wants nothing more may just close.
  if (!reader_.AwaitInput(transfer::kConnectionKeptFor) || reader_.AtEnd()) return false;
  proto::ReadOutcome outcome;
  reader_.ReadMessage(outcome, "outcome of a read");
  return true;
}

void BlockSender::SendPacket(const transfer::PacketHeader& header, std::span<char> buffer,
                             std::string_view trailer) try {
  const auto queue_start = [&] {
    checksums_.resize(sent_kind_.SizeFor(header.length));
    reader_.Queue(transfer::EncodePacketHeader(header, checksums_.size()));
    reader_.Queue(checksums_);
  };
  size_t sent = 0;
  if (replica_.files && !replica_.files->drop_behind && header.length >= kShortestUncopied &&
      !reader_.socket().has_layer()) {
    replica_.ReadChecksums(header.offset, header.length, checksums_);
    queue_start();
    sent = reader_.SendFromFile(replica_.files->data, header.offset, header.length);
    if (sent < header.length) replica_.Read(header.offset, buffer, checksums_);
  } else {
    replica_.Read(header.offset, buffer, checksums_);
    queue_start();
  }
  if (sent < header.length || !trailer.empty())
    reader_.Send({{buffer.data() + sent, header.length - sent}, trailer});
} catch (const Error& error) {
  // The reader sees a bad sector only as a broken connection, and reports nothing.
  if (error.code() != ErrorCode::kUnavailable) context_.store.Verify(id_, [](uint64_t) {});
  throw;
}

bool BlockSender::PassFiles(StagingBuffer& buffer) {
  if (!replica_.files) return SendPackets(buffer);
  const transfer::ReplicaFiles& files = *replica_.files;
  ReadFurtherAhead(files);
  proto::TransferResponse response;
  response.set_status(proto::TRANSFER_OK);
  proto::LocalReplica& local = *response.mutable_local_replica();
  local.set_version(transfer::kLocalReplicaVersion);
  *local.mutable_checksum() = files.kind.ToMessage();
  local.set_length(files.length);
  local.set_checksums_offset(files.checksums_offset);
  local.set_last_checksum(files.last_checksum);
  reader_.QueueMessage(response);
  reader_.SendWithDescriptors(files.data, files.checksums);
  context_.traffic.handed_bytes += end_ - start_;
  return true;
}

}  // namespace howdah::datanode
