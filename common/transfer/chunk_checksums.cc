#include "common/transfer/chunk_checksums.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "common/checksum.h"
#include "common/error.h"
#include "common/transfer/big_endian.h"

#ifdef __x86_64__
#include <nmmintrin.h>
#endif

namespace howdah::transfer {
namespace {

#ifdef __x86_64__
// Each CRC instruction must wait for the one before it in its chunk, so several chunks side by side go faster
// than a library call on each. Returns how many bytes of `data` it has covered.
__attribute__((target("sse4.2"))) size_t Crc32cSideBySide(std::string_view data, size_t chunk_size,
                                                          char* checksums) {
  constexpr size_t kLanes = 8;
  size_t done = 0;
  for (; data.size() - done >= kLanes * chunk_size; done += kLanes * chunk_size) {
    std::array<uint64_t, kLanes> states;
    states.fill(UINT32_MAX);
    for (size_t at = done; at < done + chunk_size; at += sizeof(uint64_t)) {
#pragma GCC unroll 8
      for (size_t lane = 0; lane < kLanes; ++lane) {
        uint64_t word = 0;
        std::memcpy(&word, &data[at + lane * chunk_size], sizeof word);
        states[lane] = _mm_crc32_u64(states[lane], word);
      }
    }
#pragma GCC unroll 8
    for (const uint64_t state : states) {
      StoreBigEndian(checksums, ~static_cast<uint32_t>(state));
      checksums += kChecksumBytes;
    }
  }
  return done;
}
#endif

}  // namespace

ChunkChecksums::ChunkChecksums(proto::ChecksumType type, uint32_t chunk_size)
    : type_(type), chunk_size_(chunk_size) {
  if (chunk_size == 0 || chunk_size > kLargestChunk) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("a checksum cannot cover {} bytes; set dfs.bytes-per-checksum between 1 and {}",
                            chunk_size, kLargestChunk));
  }
}

proto::ChecksumKind ChunkChecksums::ToMessage() const {
  proto::ChecksumKind kind;
  kind.set_type(type_);
  kind.set_chunk_size(chunk_size_);
  return kind;
}

uint64_t ChunkChecksums::SizeFor(uint64_t length) const {
  return type_ == proto::CHECKSUM_NONE ? 0 : (length + chunk_size_ - 1) / chunk_size_ * kChecksumBytes;
}

uint32_t ChunkChecksums::Extend(std::string_view bytes, uint32_t previous) const {
  return type_ == proto::CHECKSUM_CRC32 ? Crc32(bytes, previous) : Crc32c(bytes, previous);
}

void ChunkChecksums::Compute(std::string_view data, char* checksums) const {
  if (type_ == proto::CHECKSUM_NONE) return;
  size_t done = 0;
#ifdef __x86_64__
  if (type_ == proto::CHECKSUM_CRC32C && chunk_size_ % sizeof(uint64_t) == 0 &&
      __builtin_cpu_supports("sse4.2")) {
    done = Crc32cSideBySide(data, chunk_size_, checksums);
    checksums += SizeFor(done);
  }
#endif
  for (; done < data.size(); done += chunk_size_, checksums += kChecksumBytes) {
    StoreBigEndian(checksums, Extend(data.substr(done, chunk_size_)));
  }
}

std::optional<size_t> ChunkChecksums::FindMismatch(std::string_view data, const char* checksums) const {
  constexpr size_t kChunksAtOnce = 256;
  std::array<char, kChunksAtOnce * kChecksumBytes> actual;
  for (size_t done = 0; done < data.size(); done += kChunksAtOnce * chunk_size_) {
    const std::string_view piece = data.substr(done, kChunksAtOnce * chunk_size_);
    const size_t size = SizeFor(piece.size());
    Compute(piece, actual.data());
    if (!std::equal(checksums, checksums + size, actual.data())) {
      const size_t index = std::mismatch(checksums, checksums + size, actual.data()).first - checksums;
      return done + index / kChecksumBytes * chunk_size_;
    }
    checksums += size;
  }
  return std::nullopt;
}

}  // namespace howdah::transfer
