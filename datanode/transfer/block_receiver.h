// The DataNode's side of one write: a link of a pipeline. One thread takes packets from upstream, verifies,
// forwards and stores them, and acknowledges each once it is written here and acknowledged downstream.
#pragma once

#include <deque>
#include <list>
#include <optional>
#include <string>

#include "common/transfer/packet.h"
#include "datanode/store/replica_writer.h"
#include "datanode/transfer/linger.h"
#include "datanode/transfer/transfer_context.h"

namespace howdah::datanode {

class BlockReceiver {
 public:
  // Throws if this node refuses the write, and has then sent nothing.
  BlockReceiver(TransferContext& context, transfer::Connection& upstream, proto::WriteBlockRequest request,
                StagingBuffer& buffer);

  // Tells upstream of any failure. Returns whether the connection can carry another operation.
  bool Run();

 private:
  struct Unacknowledged {
    int64_t sequence = 0;
    Extent extent;  // Of the replica after this packet.
  };

  void CheckWholeBlock() const;
  bool SetUpPipeline();
  proto::TransferResponse StartDownstream(const std::function<void()>& on_sent);
  void StoreWholeBlock();
  void Finalize(uint64_t length);
  void ReceivePacket();
  void Verify(uint64_t offset, std::string_view data, const std::string& checksums) const;
  void Forward(const transfer::PacketHeader& header, std::string_view data);
  void AwaitPacket();
  // Acknowledges what it can without waiting, and at least `count` packets, which must be written.
  void Acknowledge(size_t count);
  proto::PacketAck ReadDownstreamAck();
  void ReportFailure(const proto::PacketAck& ack);

  TransferContext& context_;
  transfer::Connection& upstream_;
  proto::WriteBlockRequest request_;
  const transfer::ChunkChecksums wire_kind_;
  std::optional<transfer::UserLimit::Place> place_;
  OpenSockets own_sockets_;  // For a recovery to wake this thread.
  const OpenSockets::Entry upstream_entry_{own_sockets_, upstream_.socket()};
  std::optional<ReplicaWriter> writer_;
  std::optional<transfer::Exchange> downstream_;
  std::list<OpenSockets::Entry> downstream_entries_;
  std::chrono::milliseconds downstream_timeout_{};

  std::deque<Unacknowledged> unacknowledged_;
  std::string checksums_;
  Linger linger_;
  bool holding_packet_ = false;  // The latest packet will be forwarded with the next.
  bool finalized_ = false;
};

}  // namespace howdah::datanode
