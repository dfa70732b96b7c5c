#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "datanode/store/volume.h"

namespace howdah::datanode {

// A replica as far as it reached when it was opened.
struct OpenReplica {
  // Gets a piece's bytes, and their checksums.
  using Visitor = std::function<void(std::string_view, std::string_view)>;

  // Throws kCorrupt if its files or its value are missing or too short for `extent`.
  static OpenReplica Open(Volume& volume, BlockId id, ReplicaIndex::Entry entry, Extent extent);

  // As ReplicaFiles'.
  void Read(uint64_t offset, std::span<char> bytes, std::string& checksums) const;
  void ReadChecksums(uint64_t offset, uint64_t size, std::string& checksums) const;

  // Goes through all of it, past the page cache. Throws kCorrupt for a piece that cannot be read or fails its
  // checksums.
  void ReadVerified(const Visitor& visit);
  // What it would be if it ended at `end`. Throws kCorrupt if the chunk that is cut fails its checksum.
  Extent ExtentAt(uint64_t end) const;

  transfer::ChunkChecksums kind;
  uint64_t length = 0;
  std::optional<transfer::ReplicaFiles> files;
  std::string contents;  // Without files: the data, then the checksums.
  ReplicaRecord record;  // As the index had it; empty if it had none yet.
};

}  // namespace howdah::datanode
