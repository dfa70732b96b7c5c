#include "mapreduce/api/mapped_memory.h"

#include <sys/mman.h>

#include "common/error.h"
#include "common/text.h"
#include "mapreduce/api/bytes.h"

namespace howdah::mapreduce {

MappedMemory::MappedMemory(size_t size, Pages pages) : size_(size) {
  constexpr size_t kHugePage = 2 << 20;
  const bool huge = pages == Pages::kHuge && size >= kHugePage / 2;
  // The kernel aligns a mapping to huge pages only if it is a whole number of them.
  const size_t mapped_size =
      huge ? (size + kPadding + kHugePage - 1) / kHugePage * kHugePage : size + kPadding;
  void* memory =
      mmap(nullptr, mapped_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) ThrowErrno("allocate", HumanBytes(size));
  if (huge) madvise(memory, mapped_size, MADV_HUGEPAGE);
  memory_ = {static_cast<char*>(memory), Unmap{mapped_size}};
}

void MappedMemory::Unmap::operator()(char* memory) const { munmap(memory, mapped_size); }

}  // namespace howdah::mapreduce
