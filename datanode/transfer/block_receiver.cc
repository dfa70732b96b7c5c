#include "datanode/transfer/block_receiver.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "common/log.h"

namespace howdah::datanode {
namespace {

using namespace std::chrono_literals;
using transfer::PacketHeader;
using Request = proto::WriteBlockRequest;

constexpr int kLongestPipeline = 512;
// Keeps the acknowledgements that downstream may owe within a socket's buffer, so that it never blocks on
// them.
constexpr size_t kMostUnacknowledged = 256;
constexpr uint32_t kShortestStreamingPacket = 32 << 10;
// How often an idle pipeline looks whether its block still exists.
constexpr auto kIdleCheck = 1s;

bool IsSuccess(const proto::PacketAck& ack) {
  return !ack.statuses().empty() &&
         std::ranges::count(ack.statuses(), proto::TRANSFER_OK) == ack.statuses_size();
}

proto::PacketAck FailureAck(proto::TransferStatus status, std::string_view message) {
  proto::PacketAck ack;
  ack.set_sequence(transfer::kUnknownSequence);
  ack.add_statuses(status);
  ack.set_message(message.data(), message.size());
  return ack;
}

// A node further down has failed. The statuses start with that of the next node.
struct DownstreamFailure : std::exception {
  explicit DownstreamFailure(proto::PacketAck its_ack) : ack(std::move(its_ack)) {}
  proto::PacketAck ack;
};

[[noreturn]] void BlameDownstream(std::string_view reason) {
  throw DownstreamFailure(FailureAck(proto::TRANSFER_ERROR, reason));
}

void PrependOwnSuccess(proto::PacketAck& ack) {
  ack.add_statuses(proto::TRANSFER_OK);
  std::ranges::rotate(*ack.mutable_statuses(), ack.mutable_statuses()->end() - 1);
}

WriteIntent::Mode ModeOf(Request::Stage stage) {
  switch (stage) {
    case Request::CREATE:
      return WriteIntent::Mode::kCreate;
    case Request::APPEND:
      return WriteIntent::Mode::kAppend;
    // Bytes beyond those acknowledged are kept: the writer sends the same ones again, and they are skipped.
    case Request::APPEND_RECOVERY:
    case Request::STREAMING_RECOVERY:
    case Request::CLOSE_RECOVERY:
      return WriteIntent::Mode::kResume;
    case Request::COPY_UNFINISHED:
      return WriteIntent::Mode::kCopyUnfinished;
    case Request::COPY_FINALIZED:
      return WriteIntent::Mode::kCopyFinalized;
    default:
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("no write starts in stage {}", static_cast<int>(stage)));
  }
}

}  // namespace

BlockReceiver::BlockReceiver(TransferContext& context, transfer::Connection& upstream,
                             proto::WriteBlockRequest request, StagingBuffer& buffer)
    : context_(context), upstream_(upstream), request_(std::move(request)), wire_kind_(request_.checksum()) {
  const proto::BlockAccess& access = request_.header().access();
  proto::Block result = access.block();
  if (request_.stage() != Request::CREATE) result.set_stamp(std::max(result.stamp(), request_.new_stamp()));
  const std::string user = context.tokens.Check(access.token(), result, BlockRight::kWrite);
  place_.emplace(context.users, user, /*is_mending=*/ModeOf(request_.stage()) == WriteIntent::Mode::kResume);
  const bool is_ordered = user == BlockTokens::kNameNode;
  if (request_.downstream_size() >= kLongestPipeline) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("a pipeline may have {} nodes at most", kLongestPipeline));
  }
  if (request_.has_whole_block()) CheckWholeBlock();
  // The usual write, of a new block, can replace nothing and costs no call.
  if (!is_ordered && (request_.stage() != Request::CREATE || context.store.MayHaveLost(result.id())))
    context.check_writer(result.id(), user);
  // What comes without checksums gets them here.
  const proto::ChecksumType type =
      wire_kind_.type() == proto::CHECKSUM_NONE ? proto::CHECKSUM_CRC32C : wire_kind_.type();
  writer_.emplace(context.store,
                  WriteIntent{.id = access.block().id(),
                              .stamp = result.stamp(),
                              .kind = transfer::ChunkChecksums(type, wire_kind_.chunk_size()),
                              .mode = ModeOf(request_.stage()),
                              .oldest_stamp = access.block().stamp(),
                              .length = request_.least_received(),
                              .is_ordered = is_ordered,
                              .interrupt = [this] { own_sockets_.Shutdown(); }},
                  buffer);
  if (request_.stage() == Request::CLOSE_RECOVERY) Finalize(request_.least_received());
}

bool BlockReceiver::Run() {
  if (!SetUpPipeline()) return false;
  try {
    while (!finalized_) {
      AwaitPacket();
      ReceivePacket();
    }
    Acknowledge(unacknowledged_.size());
  } catch (DownstreamFailure& failure) {
    PrependOwnSuccess(failure.ack);
    ReportFailure(failure.ack);
    return false;
  } catch (const Error& error) {
    ReportFailure(FailureAck(transfer::StatusFor(error.code()), error.what()));
    return false;
  }
  downstream_entries_.clear();
  if (downstream_) context_.downstream.Keep(*downstream_);
  return true;
}

bool BlockReceiver::SetUpPipeline() {
  // The nodes sync a whole block side by side.
  std::optional<Error> own_failure;
  const auto store = [&] {
    try {
      if (request_.has_whole_block() && !finalized_ && !own_failure) StoreWholeBlock();
    } catch (const Error& error) {
      own_failure = error;
    }
  };
  proto::TransferResponse response;
  response.set_status(proto::TRANSFER_OK);
  response.set_first_bad_node("");  // Even on success: Go's client hangs on a response of under 5 bytes.
  request_.downstream().empty() ? store() : response.MergeFrom(StartDownstream(store));
  if (own_failure) {
    response.set_status(transfer::StatusFor(own_failure->code()));
    response.set_message(own_failure->what());
    response.set_first_bad_node("");
  }
  if (request_.has_whole_block()) response.set_is_stored(response.status() == proto::TRANSFER_OK);
  const bool ready = response.status() == proto::TRANSFER_OK;
  if (!ready) {
    log::Warning(
        "cannot set up the pipeline of block {} at {}: {}; if this repeats, run `howdah doctor` here",
        request_.header().access().block().id(), response.first_bad_node(), response.message());
    writer_.reset();
  }
  upstream_.QueueMessage(response);
  upstream_.Send();
  return ready;
}

proto::TransferResponse BlockReceiver::StartDownstream(const std::function<void()>& on_sent) {
  const proto::DataNodeId next = request_.downstream(0).id();
  request_.mutable_downstream()->DeleteSubrange(0, 1);
  downstream_timeout_ = transfer::PipelineTimeout(context_.timeout, request_.downstream_size());
  proto::TransferResponse response;
  try {
    downstream_ = context_.downstream.Start(next, transfer::Operation::kWriteBlock, request_,
                                            downstream_timeout_, on_sent);
    for (OpenSockets* sockets : {&context_.sockets, &own_sockets_}) {
      downstream_entries_.emplace_back(*sockets, downstream_->connection->socket());
    }
    response = downstream_->response;
  } catch (const Error& error) {
    response.set_status(proto::TRANSFER_ERROR);
    response.set_message(error.what());
  }
  if (response.status() != proto::TRANSFER_OK && response.first_bad_node().empty())
    response.set_first_bad_node(transfer::AddressOf(next));
  return response;
}

void BlockReceiver::CheckWholeBlock() const {
  const Request::WholeBlock& block = request_.whole_block();
  if (request_.stage() != Request::CREATE ||
      block.checksums().size() != wire_kind_.SizeFor(block.data().size())) {
    throw Error(ErrorCode::kInvalidArgument,
                "a block that comes with its request must be new, and have a checksum for each chunk");
  }
  Verify(0, block.data(), block.checksums());
}

void BlockReceiver::StoreWholeBlock() {
  const Request::WholeBlock& block = request_.whole_block();
  context_.traffic.received_bytes += block.data().size();
  std::ranges::copy(block.data(), writer_->Room(block.data().size()).begin());
  writer_->Append(block.data().size(), block.checksums());
  Finalize(block.data().size());
}

// A writer may pause for as long as it likes between packets; TCP's keep-alive notices one that has vanished.
void BlockReceiver::AwaitPacket() {
  Acknowledge(0);
  const bool full = unacknowledged_.size() >= kMostUnacknowledged;
  if (!full && upstream_.AwaitInput(linger_.patience())) return;
  linger_.NotePause();
  writer_->Flush();
  Acknowledge(full ? 1 : 0);
  while (!unacknowledged_.empty() && !upstream_.AwaitInput(0us)) {
    if (!upstream_.AwaitInput(*downstream_->connection, downstream_timeout_)) {
      BlameDownstream("it has stopped acknowledging packets");
    }
    Acknowledge(0);
  }
  while (!upstream_.AwaitInput(kIdleCheck)) writer_->CheckWanted();
}

void BlockReceiver::ReceivePacket() {
  const PacketHeader header = transfer::ReadPacketStart(upstream_, wire_kind_, checksums_);
  writer_->CheckWanted();
  const uint64_t held = writer_->received().length;
  if (header.offset > held) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("a packet starts at {}, but only {} bytes came before it", header.offset, held));
  }
  const std::span<char> room = writer_->Room(header.length);
  upstream_.Read(room);
  context_.traffic.received_bytes += room.size();
  const std::string_view data(room.data(), room.size());
  Verify(header.offset, data, checksums_);
  if (downstream_) Forward(header, data);

  if (header.offset == held) {
    // An appender may use another kind of checksum than the replica has.
    writer_->Append(data.size(), wire_kind_ == writer_->kind() ? std::string_view(checksums_) : "");
  } else if (const uint64_t repeated = held - header.offset; repeated < data.size()) {
    // After a flush in the middle of a chunk, Java's client sends that chunk again from its start.
    std::memmove(room.data(), &room[repeated], room.size() - repeated);
    writer_->Append(room.size() - repeated);
  }
  if (header.last) {
    Finalize(header.offset + header.length);
  } else if (header.sync) {
    writer_->Sync();
  }
  linger_.NotePacket(!header.sync && header.length >= kShortestStreamingPacket &&
                     header.length % wire_kind_.chunk_size() == 0);
  unacknowledged_.push_back({header.sequence, writer_->received()});
}

void BlockReceiver::Finalize(uint64_t length) {
  if (const uint64_t held = writer_->received().length; held != length) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("the writer ends the block at {} bytes, but this replica has {}", length, held));
  }
  writer_->Finalize();
  finalized_ = true;
}

void BlockReceiver::Verify(uint64_t offset, std::string_view data, const std::string& checksums) const {
  if (const auto bad = wire_kind_.FindMismatch(data, checksums.data())) {
    throw Error(ErrorCode::kCorrupt, fmt::format("the bytes from {} at offset {} do not match their checksum",
                                                 upstream_.name(), offset + *bad));
  }
}

void BlockReceiver::Forward(const PacketHeader& header, std::string_view data) {
  transfer::Connection& next = *downstream_->connection;
  next.Queue(transfer::EncodePacketHeader(header, checksums_.size()));
  // A block's short tail and its last packet arrive together, and should wake the next node only once.
  holding_packet_ = !holding_packet_ && !header.last && !header.sync &&
                    data.size() < kShortestStreamingPacket && upstream_.AwaitInput(0us);
  if (holding_packet_) {
    next.Queue(checksums_);
    return next.Queue(data);
  }
  try {
    next.Send({checksums_, data});
  } catch (const Error& error) {
    // It may have said why before it closed.
    while (next.AwaitInput(0us)) ReadDownstreamAck();
    BlameDownstream(error.what());
  }
}

void BlockReceiver::Acknowledge(size_t count) {
  std::optional<Extent> visible;
  for (size_t done = 0; !unacknowledged_.empty(); ++done) {
    const Unacknowledged packet = unacknowledged_.front();
    if (packet.extent.length > writer_->written()) break;
    proto::PacketAck ack;
    if (downstream_) {
      if (done >= count && !downstream_->connection->AwaitInput(0us)) break;
      ack = ReadDownstreamAck();
      if (ack.sequence() != packet.sequence) {
        BlameDownstream(
            fmt::format("it acknowledged packet {} in place of {}", ack.sequence(), packet.sequence));
      }
    }
    ack.set_sequence(packet.sequence);
    PrependOwnSuccess(ack);
    upstream_.QueueMessage(ack);
    visible = packet.extent;
    unacknowledged_.pop_front();
  }
  if (!visible) return;
  writer_->Publish(*visible);
  upstream_.Send();
}

proto::PacketAck BlockReceiver::ReadDownstreamAck() {
  proto::PacketAck ack;
  try {
    downstream_->connection->ReadMessage(ack, "acknowledgement");
  } catch (const Error& error) {
    BlameDownstream(error.what());
  }
  if (!IsSuccess(ack)) throw DownstreamFailure(ack);
  return ack;
}

void BlockReceiver::ReportFailure(const proto::PacketAck& ack) {
  log::Warning("the write of block {} from {} has failed: {}; its writer goes on with the nodes that work",
               request_.header().access().block().id(), upstream_.name(), ack.message());
  downstream_entries_.clear();
  downstream_.reset();
  writer_.reset();
  upstream_.QueueMessage(ack);
  upstream_.HangUp();
}

}  // namespace howdah::datanode
