#include <isa-l/igzip_lib.h>
#include <rapidcheck/catch.h>

#include <catch2/catch.hpp>
#include <random>

#include "common/compression/bzip2.h"
#include "tests/unit/expect_error.h"
#include "tests/unit/random_bytes.h"

namespace howdah::compression {
namespace {

using namespace std::string_literals;

std::string Compress(const Codec& codec, const std::vector<std::string>& streams, size_t piece = 1 << 20) {
  std::string stored;
  const auto compressor = codec.compress([&](std::string_view bytes) { stored += bytes; });
  for (const std::string_view raw : streams) {
    for (size_t at = 0; at < raw.size(); at += piece) compressor->Write(raw.substr(at, piece));
    compressor->Finish();
  }
  return stored;
}

Input InPieces(std::string_view stored, size_t piece) {
  return Input([=](std::span<char> buffer) mutable {
    const size_t count = stored.copy(buffer.data(), std::min(piece, buffer.size()));
    stored.remove_prefix(count);
    return count;
  });
}

std::string Decompress(const Codec& codec, std::string_view stored, size_t in_piece = 1 << 20,
                       size_t out_piece = 1 << 16) {
  Input input = InPieces(stored, in_piece);
  const auto decompressor = codec.decompress(input);
  std::string raw;
  std::string buffer(out_piece, '\0');
  while (const size_t count = decompressor->Read(buffer)) raw.append(buffer, 0, count);
  return raw;
}

// Hadoop's blocks have no checksum, and zlib's is weak.
bool CanTellApart(const Codec& codec, const std::string& one, const std::string& other) {
  const auto adler = [](const std::string& bytes) {
    return isal_adler32(1, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  };
  if (codec.name == "deflate") return adler(one) != adler(other);
  return codec.name != "lz4" && codec.name != "snappy" && one != other;
}

std::string Sample(size_t size, uint64_t seed) {
  std::string bytes = test::RandomBytes(size, seed);
  const char mask = std::array{'\0', '\3', '\xff'}[seed % 3];
  for (char& byte : bytes) byte &= mask;
  return bytes;
}

TEST_CASE("streams come back whole, however they are joined and cut into pieces") {
  rc::prop("for random input", [](uint64_t seed) {
    std::mt19937_64 random(seed);
    const auto piece = [&] { return std::array<size_t, 4>{1, 7, 5000, 1 << 20}[random() % 4]; };
    const Codec& codec = AllCodecs()[random() % AllCodecs().size()];
    std::vector<std::string> streams(1 + random() % 4);
    std::string whole;
    for (std::string& raw : streams) {
      whole += raw = Sample(random() % std::array{1, 20, 3000, 300'000}[random() % 4], random());
    }
    RC_LOG() << codec.name;
    RC_ASSERT((Decompress(codec, Compress(codec, streams, piece()), piece(), piece()) == whole));
  });
}

TEST_CASE("a stream that is cut short anywhere is refused") {
  for (const Codec& codec : AllCodecs()) {
    const std::string stored = Compress(codec, {Sample(600, 1)});
    for (size_t size = 1; size < stored.size(); ++size) {
      INFO(codec.name << ", " << size << " bytes");
      CHECK_THROWS_AS(Decompress(codec, stored.substr(0, size)), Damaged);
    }
  }
}

TEST_CASE("a flipped bit is noticed or harmless wherever there is a checksum, and never crashes") {
  const std::string raw = Sample(400, 1);
  for (const Codec& codec : AllCodecs()) {
    const std::string stored = Compress(codec, {raw});
    for (size_t bit = 0; bit < 8 * stored.size(); ++bit) {
      std::string damaged = stored;
      damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ 1 << bit % 8);
      std::string result;
      const auto error = test::ErrorFrom([&] { result = Decompress(codec, damaged); });
      if (error ? error->code() != ErrorCode::kCorrupt : CanTellApart(codec, result, raw)) {
        FAIL(codec.name << ", bit " << bit);
      }
    }
  }
}

TEST_CASE("other bytes after a stream are refused") {
  for (const Codec& codec : AllCodecs()) {
    for (const std::string tail : {"x", "some more text, and then some"}) {
      INFO(codec.name);
      CHECK_THROWS_AS(Decompress(codec, Compress(codec, {"text"}) + tail), Damaged);
    }
  }
}

TEST_CASE("Snappy's own framing is read, and checked") {
  // The identifier, padding, and a stored chunk. The CRC-32C of "123456789" is E3069283; masked, C78AB0E5.
  const std::string stored = "\xff\6\0\0sNaPpY\xfe\2\0\0..\1\15\0\0\xe5\xb0\x8a\xc7"s + "123456789";
  CHECK(Decompress(FindCodec("snappy"), stored + stored) == "123456789123456789");
  CHECK_THROWS_AS(Decompress(FindCodec("snappy"), stored.substr(0, stored.size() - 1) + "0"), Damaged);
}

TEST_CASE("a zstd frame gets the same verdict however it is read") {
  // The magic, flags, a window, the size of the content, a stored block, and an empty last one.
  const auto frame = [](char window, char size) {
    return "\x28\xb5\x2f\xfd\x80"s + window + size + "\0\0\0\x20\0\0text\1\0\0"s;
  };
  const std::string skipped = "\x50\x2a\x4d\x18\2\0\0\0.."s;
  const Codec& codec = FindCodec("zstd");
  for (const size_t piece : {1, 3, 1000}) {
    CHECK(Decompress(codec, frame(0, 4) + skipped + frame(0, 4), piece, piece) == "texttext");
    CHECK_THROWS_AS(Decompress(codec, frame(0, 5), piece, piece), Damaged);
    CHECK_THROWS_AS(Decompress(codec, frame(0, 3), piece, piece), Damaged);
    CHECK_THROWS_WITH(Decompress(codec, frame('\x90', 4), piece, piece), Catch::Contains("window"));
  }
}

std::string ReadInRanges(std::string_view stored, size_t length) {
  std::string raw;
  std::string buffer(100, '\0');
  for (size_t offset = 0; offset < stored.size(); offset += length) {
    Input input = InPieces(stored.substr(offset), 50);
    const auto range = Bzip2Range::Open(input, offset == 0, length);
    std::string own;
    while (!range->own_bytes()) {
      const size_t count = range->Read(buffer);
      if (count == 0) break;
      own.append(buffer, 0, count);
    }
    raw += own.substr(0, range->own_bytes().value_or(own.size()));
  }
  return raw;
}

TEST_CASE("ranges of bzip2 share its blocks, and between them find any damage") {
  const std::vector<std::string> streams = {"ash", "", "birch", Sample(300, 1), "elm"};
  const std::string raw = "ashbirch" + streams[3] + "elm";
  const std::string stored = Compress(FindCodec("bzip2"), streams);
  for (size_t length = 1; length <= stored.size(); ++length) CHECK(ReadInRanges(stored, length) == raw);
  for (size_t at = 0; at < stored.size(); ++at) {
    std::string damaged = stored;
    damaged[at] ^= 0x10;
    std::string result = raw;
    test::ErrorFrom([&] { result = ReadInRanges(damaged, 37); });
    CHECK(result == raw);
  }
}

// A block lists the bytes that it uses as a map of bits, so these make one spell the mark of a block.
TEST_CASE("a mark that occurs by chance within a bzip2 block misleads nobody") {
  constexpr uint64_t kBlockMark = 0x314159265359;
  std::string raw;
  for (int byte = 0; byte < 48; ++byte) {
    if ((kBlockMark >> (47 - byte) & 1) != 0) raw += static_cast<char>(64 + byte);
  }
  const std::string stored = Compress(FindCodec("bzip2"), {raw, raw});
  for (size_t length = 1; length <= stored.size(); ++length) CHECK(ReadInRanges(stored, length) == raw + raw);
}

TEST_CASE("codecs are found by name, class and ending") {
  CHECK(FindCodec("org.apache.hadoop.io.compress.DefaultCodec").ending == ".deflate");
  CHECK(FindCodec("DeflateCodec").ending == ".deflate");
  CHECK(FindCodec("GZIP").ending == ".gz");
  CHECK(CodecOfFile("a.b/LOG.GZ") == &FindCodec("GzipCodec"));
  CHECK(CodecOfFile("a.gz/log") == nullptr);
  test::ExpectError(ErrorCode::kUnsupported, "zstd",
                    [] { FindCodec("com.hadoop.compression.lzo.LzoCodec"); });
}

}  // namespace
}  // namespace howdah::compression
