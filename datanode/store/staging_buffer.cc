#include "datanode/store/staging_buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <memory>

#include "common/error.h"

namespace howdah::datanode {
namespace {

constexpr size_t kSmallBuffer = 384 << 10;
constexpr size_t kHugePage = 2 << 20;

}  // namespace

StagingBuffer::~StagingBuffer() {
  if (!mapping_.empty()) munmap(mapping_.data(), mapping_.size());
}

void StagingBuffer::Reserve(size_t size, size_t keep) {
  if (size <= bytes_.size()) return;
  // From a huge page, a span goes to the disk as one piece instead of hundreds.
  const bool huge = size > kSmallBuffer;
  const size_t usable = huge ? (size + kHugePage - 1) / kHugePage * kHugePage : kSmallBuffer;
  size_t mapped = usable + (huge ? kHugePage : 0);
  void* start = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) ThrowErrno("allocate", "a transfer buffer");

  StagingBuffer other;
  other.mapping_ = {static_cast<char*>(start), mapped};
  if (huge) madvise(std::align(kHugePage, usable, start, mapped), usable, MADV_HUGEPAGE);
  other.bytes_ = {static_cast<char*>(start), usable};
  std::copy_n(data(), keep, other.data());
  std::swap(mapping_, other.mapping_);
  std::swap(bytes_, other.bytes_);
}

}  // namespace howdah::datanode
