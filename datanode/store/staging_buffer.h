#pragma once

#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>

namespace howdah::datanode {

// Memory that is aligned for O_DIRECT, and untouched until it is used. A connection keeps one from block to
// block.
class StagingBuffer {
 public:
  static constexpr size_t kAlignment = 4096;

  char* data() const { return bytes_.get(); }

  // Makes it at least `size` long, with its first `keep` bytes as they were.
  void Reserve(size_t size, size_t keep) {
    if (size <= size_) return;
    const size_t grown = (size / kStep + 1) * kStep;
    Bytes bytes(static_cast<char*>(std::aligned_alloc(kAlignment, grown)), std::free);
    if (!bytes) throw std::bad_alloc();
    if (keep > 0) std::memcpy(bytes.get(), bytes_.get(), keep);
    bytes_ = std::move(bytes);
    size_ = grown;
  }

 private:
  using Bytes = std::unique_ptr<char, decltype(&std::free)>;
  static constexpr size_t kStep = 2 << 20;

  Bytes bytes_{nullptr, std::free};
  size_t size_ = 0;
};

}  // namespace howdah::datanode
