#include "common/transfer/packet.h"

#include <fmt/core.h>

#include <array>

#include "common/error.h"
#include "common/transfer/big_endian.h"

namespace howdah::transfer {
namespace {

constexpr size_t kLengthsBytes = sizeof(uint32_t) + sizeof(uint16_t);

}  // namespace

std::string EncodePacketHeader(const PacketHeader& header, size_t checksums_size) {
  proto::PacketHeader message;
  message.set_offset(header.offset);
  message.set_sequence(header.sequence);
  message.set_last(header.last);
  message.set_length(header.length);
  if (header.sync) message.set_sync(true);

  std::string bytes(kLengthsBytes, '\0');
  message.AppendToString(&bytes);
  StoreBigEndian<uint32_t>(bytes.data(), sizeof(uint32_t) + checksums_size + header.length);
  StoreBigEndian<uint16_t>(&bytes[sizeof(uint32_t)], bytes.size() - kLengthsBytes);
  return bytes;
}

PacketHeader ReadPacketStart(Connection& connection, const ChunkChecksums& kind, std::string& checksums) {
  const auto refuse = [&](const std::string& fault) {
    throw Error(ErrorCode::kInvalidArgument, fmt::format("a packet from {} {}", connection.name(), fault));
  };
  std::array<char, kLengthsBytes> lengths;
  connection.Read(lengths);
  const int64_t payload = int64_t{LoadBigEndian<uint32_t>(lengths.data())} - int64_t{sizeof(uint32_t)};
  if (payload > int64_t{kLargestPacket}) {
    refuse(fmt::format("claims {} bytes; the limit is {}", payload, kLargestPacket));
  }
  proto::PacketHeader message;
  connection.ReadMessage(message, LoadBigEndian<uint16_t>(&lengths[sizeof(uint32_t)]), "packet header");
  if (message.offset() < 0 || message.length() < 0) refuse("has a negative offset or length");
  const int64_t checksums_size = kind.SizeFor(message.length());
  if (payload != checksums_size + message.length()) {
    refuse(fmt::format("has {} bytes, where its data and checksums need {} and {}", payload, message.length(),
                       checksums_size));
  }
  checksums.resize(checksums_size);
  connection.Read(checksums);
  return {.offset = static_cast<uint64_t>(message.offset()),
          .sequence = message.sequence(),
          .length = static_cast<uint32_t>(message.length()),
          .last = message.last(),
          .sync = message.sync()};
}

}  // namespace howdah::transfer
