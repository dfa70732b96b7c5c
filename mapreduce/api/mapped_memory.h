#pragma once

#include <cstddef>
#include <memory>

namespace howdah::mapreduce {

// Zeroed, padded memory straight from the kernel. Only the pages that are touched count against a task's
// budget, and all go back when this ends, which malloc does not promise.
class MappedMemory {
 public:
  // Huge pages are eight times quicker to touch, and spare random access its TLB misses.
  enum class Pages { kSmall, kHuge };

  MappedMemory() = default;
  MappedMemory(size_t size, Pages pages);

  char* data() const { return memory_.get(); }
  size_t size() const { return size_; }

 private:
  struct Unmap {
    void operator()(char* memory) const;
    size_t mapped_size;
  };
  std::unique_ptr<char, Unmap> memory_{nullptr, Unmap{0}};
  size_t size_ = 0;
};

}  // namespace howdah::mapreduce
