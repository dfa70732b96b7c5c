// A block is cut into chunks, counted from its start, and each has a 4-byte big-endian CRC. The checksums of
// a run of chunks lie end to end, in packets and on disk alike. Only a run's last chunk may be short.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "common/proto/transfer.pb.h"

namespace howdah::transfer {

inline constexpr size_t kChecksumBytes = 4;
inline constexpr uint32_t kLargestChunk = 1 << 20;

class ChunkChecksums {
 public:
  // Throws kInvalidArgument for a chunk size of 0 or above kLargestChunk.
  explicit ChunkChecksums(proto::ChecksumType type, uint32_t chunk_size = 512);
  ChunkChecksums() : ChunkChecksums(proto::CHECKSUM_CRC32C) {}
  explicit ChunkChecksums(const proto::ChecksumKind& kind) : ChunkChecksums(kind.type(), kind.chunk_size()) {}

  bool operator==(const ChunkChecksums&) const = default;

  proto::ChecksumKind ToMessage() const;
  proto::ChecksumType type() const { return type_; }
  uint32_t chunk_size() const { return chunk_size_; }

  uint64_t RoundDown(uint64_t offset) const { return offset - offset % chunk_size_; }
  uint64_t RoundUp(uint64_t offset) const { return RoundDown(offset + chunk_size_ - 1); }
  // The size of the checksums of `length` bytes; 0 for CHECKSUM_NONE.
  uint64_t SizeFor(uint64_t length) const;

  // The CRC of `bytes`, or of a chunk that had the CRC `previous` before they were added.
  uint32_t Extend(std::string_view bytes, uint32_t previous = 0) const;
  // Writes SizeFor(data.size()) bytes.
  void Compute(std::string_view data, char* checksums) const;
  // The offset in `data` of the first chunk that does not match.
  std::optional<size_t> FindMismatch(std::string_view data, const char* checksums) const;

 private:
  proto::ChecksumType type_;
  uint32_t chunk_size_;
};

}  // namespace howdah::transfer
