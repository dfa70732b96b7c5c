#include "common/transfer/replica_files.h"

#include <sys/uio.h>

#include <algorithm>

#include "common/error.h"
#include "common/transfer/big_endian.h"

namespace howdah::transfer {
namespace {

constexpr int kDoNotCache = 0x80;  // RWF_DONTCACHE, which kernels before 6.14 and some file systems refuse.

size_t ReadUncached(const File& file, uint64_t offset, std::span<char> bytes) {
  const iovec piece{bytes.data(), bytes.size()};
  const size_t done = std::max<ssize_t>(0, preadv2(file.descriptor(), &piece, 1, offset, kDoNotCache));
  return done + file.ReadAt(offset + done, bytes.subspan(done));
}

[[noreturn]] void ThrowCutShort() { throw Error(ErrorCode::kCorrupt, "the replica has been cut short"); }

}  // namespace

void ReplicaFiles::Read(uint64_t offset, std::span<char> bytes, std::string& their_checksums) const {
  const size_t count = drop_behind ? ReadUncached(data, offset, bytes) : data.ReadAt(offset, bytes);
  if (count != bytes.size()) ThrowCutShort();
  ReadChecksums(offset, bytes.size(), their_checksums);
}

void ReplicaFiles::ReadChecksums(uint64_t offset, uint64_t size, std::string& their_checksums) const {
  their_checksums.resize(kind.SizeFor(size));
  if (checksums.ReadAt(checksums_offset + kind.SizeFor(offset), their_checksums) != their_checksums.size()) {
    ThrowCutShort();
  }
  if (!their_checksums.empty() && size % kind.chunk_size() != 0) {
    StoreBigEndian(&their_checksums[their_checksums.size() - kChecksumBytes], last_checksum);
  }
}

}  // namespace howdah::transfer
