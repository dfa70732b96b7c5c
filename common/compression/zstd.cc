#include <zstd.h>
#include <zstd_errors.h>

#include "common/compression/codecs.h"

namespace howdah::compression {
namespace {

class ZstdDecompressor final : public Decompressor {
 public:
  explicit ZstdDecompressor(Input& input) : input_(input) {}

  size_t Read(std::span<char> buffer) override {
    while (true) {
      const bool is_at_end = input_.Peek().empty();
      if (!in_frame_) {
        if (is_at_end) return 0;
        StartFrame(buffer);
        continue;
      }
      if (const size_t count = Step(input_.Peek(), buffer); count > 0) return count;
      if (in_frame_ && is_at_end) ThrowCutShort();
    }
  }

 private:
  // Given room for a whole frame, libzstd takes a short cut that checks other things. So the header goes
  // in with no room, and a file gets the same verdict however it is read.
  void StartFrame(std::span<char> buffer) {
    constexpr size_t kLongestHeader = 18;
    const std::string_view start = input_.Peek(kLongestHeader).substr(0, kLongestHeader);
    stated_size_ = ZSTD_getFrameContentSize(start.data(), start.size());
    size_ = 0;
    Step(start, buffer.first(0));
  }

  size_t Step(std::string_view bytes, std::span<char> buffer) {
    ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
    ZSTD_outBuffer out{buffer.data(), buffer.size(), 0};
    const size_t status = ZSTD_decompressStream(context_.get(), &out, &in);
    if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge) {
      throw Damaged("it needs a window of more than 128 MiB; compress it again with --long=27 or less");
    }
    if (ZSTD_isError(status) != 0) throw Damaged(std::string("it is damaged: ") + ZSTD_getErrorName(status));
    input_.Skip(in.pos);
    in_frame_ = status != 0;
    size_ += out.pos;
    // libzstd does not compare them if the last block is empty.
    if (!in_frame_ && stated_size_ != ZSTD_CONTENTSIZE_UNKNOWN && size_ != stated_size_)
      throw Damaged("it does not have the size that it states");
    return out.pos;
  }

  Input& input_;
  bool in_frame_ = false;
  uint64_t stated_size_ = 0;  // Of the frame's content.
  uint64_t size_ = 0;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

class ZstdCompressor final : public Compressor {
 public:
  explicit ZstdCompressor(Sink sink) : sink_(std::move(sink)) {
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
  }

  void Write(std::string_view bytes) override {
    ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
    while (in.pos < in.size) Step(in, ZSTD_e_continue);
  }

  void Finish() override {
    ZSTD_inBuffer nothing{};
    while (Step(nothing, ZSTD_e_end) > 0) {
    }
  }

 private:
  size_t Step(ZSTD_inBuffer& in, ZSTD_EndDirective directive) {
    ZSTD_outBuffer out{output_.data(), output_.size(), 0};
    const size_t status = ZSTD_compressStream2(context_.get(), &out, &in, directive);
    if (ZSTD_isError(status) != 0) {
      throw Error(ErrorCode::kIo, std::string("cannot compress with zstd: ") + ZSTD_getErrorName(status));
    }
    sink_({output_.data(), out.pos});
    return status;
  }

  Sink sink_;
  std::vector<char> output_ = std::vector<char>(kOutputPiece);
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
};

}  // namespace

std::unique_ptr<Decompressor> DecompressZstd(Input& input) {
  return std::make_unique<ZstdDecompressor>(input);
}

std::unique_ptr<Compressor> CompressZstd(Sink sink) {
  return std::make_unique<ZstdCompressor>(std::move(sink));
}

}  // namespace howdah::compression
