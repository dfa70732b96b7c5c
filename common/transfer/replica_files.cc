#include "common/transfer/replica_files.h"

#include "common/error.h"
#include "common/transfer/big_endian.h"

namespace howdah::transfer {

void ReplicaFiles::Read(uint64_t offset, std::span<char> bytes, std::string& their_checksums) const {
  their_checksums.resize(kind.SizeFor(bytes.size()));
  if (data.ReadAt(offset, bytes) != bytes.size() ||
      checksums.ReadAt(checksums_offset + kind.SizeFor(offset), their_checksums) != their_checksums.size()) {
    throw Error(ErrorCode::kCorrupt, "the replica has been cut short");
  }
  if (!their_checksums.empty() && bytes.size() % kind.chunk_size() != 0) {
    StoreBigEndian(&their_checksums[their_checksums.size() - kChecksumBytes], last_checksum);
  }
}

}  // namespace howdah::transfer
