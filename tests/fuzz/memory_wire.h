#pragma once

#include <algorithm>

#include "common/net.h"

namespace howdah::fuzz {

// Stands in for the wire: reads give `input`, at most `piece` bytes each, and writes add to `output`.
class MemoryWire final : public Socket::Layer {
 public:
  MemoryWire(std::string_view input, std::string& output, size_t piece)
      : input_(input), output_(output), piece_(piece) {}

  size_t ReadSome(const Socket&, std::span<char> buffer) override {
    const size_t count = input_.copy(buffer.data(), std::min(piece_, buffer.size()));
    input_.remove_prefix(count);
    return count;
  }
  bool HasInput(const Socket&) override { return true; }
  void Write(const Socket&, std::span<const std::string_view> pieces, const Socket::AwaitRoom&) override {
    for (const std::string_view piece : pieces) output_ += piece;
  }
  void EndOutput(const Socket&) override {}

 private:
  std::string_view input_;
  std::string& output_;
  size_t piece_;
};

// It has no descriptor.
inline Socket SocketOver(std::string_view input, std::string& output, size_t piece = SIZE_MAX) {
  Socket socket;
  socket.SetLayer(std::make_unique<MemoryWire>(input, output, piece));
  return socket;
}

}  // namespace howdah::fuzz
