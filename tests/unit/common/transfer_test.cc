#include <sys/socket.h>

#include <catch2/catch.hpp>

#include <rapidcheck/catch.h>

#include "common/checksum.h"
#include "common/transfer/big_endian.h"
#include "common/transfer/packet.h"
#include "tests/unit/expect_error.h"
#include "tests/unit/random_bytes.h"

namespace howdah::transfer {
namespace {

using test::ExpectError;

// A connection from which `bytes` can be read, and then the end.
Connection Receiving(std::string_view bytes) {
  std::array<int, 2> ends{};
  REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0);
  File(ends[0], "the writer").Write(bytes);
  return Connection(Socket(File(ends[1], "the peer")));
}

std::string ChecksumsOf(const ChunkChecksums& kind, std::string_view data) {
  std::string checksums(kind.SizeFor(data.size()), '\0');
  kind.Compute(data, checksums.data());
  return checksums;
}

ChunkChecksums AnyKind() {
  return ChunkChecksums(*rc::gen::element(proto::CHECKSUM_CRC32, proto::CHECKSUM_CRC32C),
                        *rc::gen::element(1, 8, 100, 512, 4096));
}

TEST_CASE("chunk checksums are the standard CRCs, most significant byte first") {
  CHECK(ChecksumsOf(ChunkChecksums(proto::CHECKSUM_CRC32C), "123456789") == "\xe3\x06\x92\x83");
  CHECK(ChecksumsOf(ChunkChecksums(proto::CHECKSUM_CRC32), "123456789") == "\xcb\xf4\x39\x26");
  CHECK(ChecksumsOf(ChunkChecksums(proto::CHECKSUM_NONE), "123456789").empty());
  ExpectError(ErrorCode::kInvalidArgument, "dfs.bytes-per-checksum",
              [] { return ChunkChecksums(proto::CHECKSUM_CRC32C, 0); });
}

TEST_CASE("chunk checksums of any run") {
  rc::prop("equal those of each chunk alone, and find a flipped bit", [] {
    const ChunkChecksums kind = AnyKind();
    std::string data = test::RandomBytes(*rc::gen::inRange(1, 300'000), *rc::gen::arbitrary<uint64_t>());
    const std::string checksums = ChecksumsOf(kind, data);
    std::string expected;
    for (size_t at = 0; at < data.size(); at += kind.chunk_size()) {
      const std::string_view chunk = std::string_view(data).substr(at, kind.chunk_size());
      expected.resize(expected.size() + kChecksumBytes);
      StoreBigEndian(&expected[expected.size() - kChecksumBytes],
                     kind.type() == proto::CHECKSUM_CRC32 ? Crc32(chunk) : Crc32c(chunk));
    }
    RC_ASSERT(checksums == expected);
    RC_ASSERT(!kind.FindMismatch(data, checksums.data()));
    const size_t victim = *rc::gen::resize(100, rc::gen::inRange<size_t>(0, data.size()));
    data[victim] ^= 4;
    RC_ASSERT(kind.FindMismatch(data, checksums.data()).value() == kind.RoundDown(victim));
  });
}

TEST_CASE("packets") {
  rc::prop("read back as they were sent", [] {
    const ChunkChecksums kind = AnyKind();
    const std::string data = test::RandomBytes(*rc::gen::inRange(0, 20'000));
    const std::string checksums = ChecksumsOf(kind, data);
    const PacketHeader header{.offset = *rc::gen::inRange<uint64_t>(0, INT64_MAX),
                              .sequence = *rc::gen::arbitrary<int64_t>(),
                              .length = static_cast<uint32_t>(data.size()),
                              .last = *rc::gen::arbitrary<bool>(),
                              .sync = *rc::gen::arbitrary<bool>()};
    const std::string start = EncodePacketHeader(header, checksums.size());
    RC_ASSERT(start.size() == (header.sync ? 33U : 31U));  // Java's client counts on these sizes.

    Connection connection = Receiving(start + checksums + data);
    std::string received_checksums;
    RC_ASSERT(ReadPacketStart(connection, kind, received_checksums) == header);
    std::string received(data.size(), '\0');
    connection.Read(received);
    RC_ASSERT(received_checksums == checksums);
    RC_ASSERT(received == data);
    RC_ASSERT(connection.AtEnd());
  });
}

TEST_CASE("a malformed packet is refused before its bytes are awaited") {
  const auto reading = [](const std::string& bytes) {
    return [bytes] {
      Connection connection = Receiving(bytes);
      std::string checksums;
      ReadPacketStart(connection, ChunkChecksums(), checksums);
    };
  };
  constexpr ErrorCode kInvalid = ErrorCode::kInvalidArgument;
  ExpectError(kInvalid, "the limit is", reading(EncodePacketHeader({.length = 1 << 30}, 0)));
  ExpectError(kInvalid, "need 513 and 8", reading(EncodePacketHeader({.length = 513}, 4)));
  ExpectError(kInvalid, "negative", reading(EncodePacketHeader({.offset = UINT64_MAX}, 0)));
  ExpectError(kInvalid, "malformed", reading(std::string("\0\0\0\4\0\2xx", 8)));
  ExpectError(ErrorCode::kUnavailable, "closed", reading(EncodePacketHeader({.length = 1}, 4)));
}

}  // namespace
}  // namespace howdah::transfer
