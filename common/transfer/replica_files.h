// Reads a replica's two files: on the DataNode, and in a reader that it has passed their descriptors.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "common/file.h"
#include "common/transfer/chunk_checksums.h"

namespace howdah::transfer {

// The first `length` bytes of a replica, which stay readable while it grows and after it is deleted.
struct ReplicaFiles {
  File data;
  File checksums;
  uint64_t checksums_offset = 0;  // Where the first chunk's is.
  ChunkChecksums kind;
  uint64_t length = 0;
  // Counts if the last chunk is short: in the file, a writer may have replaced it.
  uint32_t last_checksum = 0;
  bool drop_behind = false;  // Bytes that were not in the page cache do not stay there.

  // Reads from the start of a chunk to the end of a chunk or of the replica, without verifying.
  // Throws kCorrupt if a file is too short.
  void Read(uint64_t offset, std::span<char> bytes, std::string& their_checksums) const;
  void ReadChecksums(uint64_t offset, uint64_t size, std::string& their_checksums) const;
};

}  // namespace howdah::transfer
