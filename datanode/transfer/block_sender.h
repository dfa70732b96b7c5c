// The DataNode's side of one read.
#pragma once

#include <optional>

#include "common/transfer/packet.h"
#include "datanode/store/staging_buffer.h"
#include "datanode/transfer/transfer_context.h"

namespace howdah::datanode {

class BlockSender {
 public:
  // Throws if the read is refused, and has then sent nothing.
  BlockSender(TransferContext& context, transfer::Connection& reader, const proto::ReadBlockRequest& request);

  // These return whether the connection can carry another operation.
  bool SendPackets(StagingBuffer& buffer);
  // For a reader on the local socket. A replica that has no files goes in packets.
  bool PassFiles(StagingBuffer& buffer);

 private:
  void SendPacket(const transfer::PacketHeader& header, std::span<char> buffer, std::string_view trailer);
  TransferContext& context_;
  transfer::Connection& reader_;
  const BlockId id_;
  std::optional<transfer::UserLimit::Place> place_;
  OpenReplica replica_;
  transfer::ChunkChecksums sent_kind_;
  uint64_t start_ = 0;
  uint64_t end_ = 0;
  std::string checksums_;
};

}  // namespace howdah::datanode
