// Packets, in which a block's bytes travel in both directions:
//
//   4 bytes: 4 + the size of the checksums and the data | 2 bytes: size of the header | header | checksums |
//   data
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/transfer/chunk_checksums.h"
#include "common/transfer/connection.h"

namespace howdah::transfer {

inline constexpr size_t kLargestPacket = 16 << 20;  // Checksums and data together.
inline constexpr int64_t kHeartbeatSequence = -1;
inline constexpr int64_t kUnknownSequence = -2;  // In an acknowledgement that reports a failure.

struct PacketHeader {
  uint64_t offset = 0;  // In the block.
  int64_t sequence = 0;
  uint32_t length = 0;  // Of the data.
  bool last = false;
  bool sync = false;  // The bytes so far must be on disk before the acknowledgement.

  bool operator==(const PacketHeader&) const = default;
};

// What precedes a packet's checksums.
std::string EncodePacketHeader(const PacketHeader& header, size_t checksums_size);

// Reads a packet up to its data, and leaves its checksums in `checksums`. Throws kInvalidArgument if its
// sizes are too large or do not agree.
PacketHeader ReadPacketStart(Connection& connection, const ChunkChecksums& kind, std::string& checksums);

}  // namespace howdah::transfer
