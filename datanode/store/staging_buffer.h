#pragma once

#include <cstddef>
#include <span>

namespace howdah::datanode {

// Memory that is aligned for O_DIRECT, and untouched until it is used. A connection keeps one from block to
// block.
class StagingBuffer {
 public:
  static constexpr size_t kAlignment = 4096;

  StagingBuffer() = default;
  ~StagingBuffer();
  StagingBuffer(const StagingBuffer&) = delete;

  char* data() const { return bytes_.data(); }

  // Makes it at least `size` long, with its first `keep` bytes as they were.
  void Reserve(size_t size, size_t keep);

 private:
  std::span<char> mapping_;
  std::span<char> bytes_;
};

}  // namespace howdah::datanode
