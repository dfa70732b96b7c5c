// Reads verified chunks from one replica: from its files if they are on this machine, else from a stream of
// packets. Bytes that fail their checksum throw kCorrupt. After any failure the reader is of no more use.
#pragma once

#include <memory>
#include <span>

#include "client/hdfs/cluster.h"

namespace howdah::hdfs {

class ReplicaReader {
 public:
  // For the bytes of the block in [start, end), which is not empty.
  static std::unique_ptr<ReplicaReader> Open(Cluster& cluster, const proto::LocatedBlock& block,
                                             const proto::DataNodeId& node, uint64_t start, uint64_t end);

  virtual ~ReplicaReader() = default;

  virtual const transfer::ChunkChecksums& kind() const = 0;
  // A stream can only go on from where it is; files can be read anywhere.
  virtual bool is_stream() const = 0;
  // Whether ReadChunks can deliver the byte at `offset`.
  virtual bool Reaches(uint64_t offset) const = 0;
  // `offset` and the buffer's size are whole chunks. Returns how much it read: whole chunks, at least one,
  // unless the replica ends.
  virtual size_t ReadChunks(uint64_t offset, std::span<char> buffer) = 0;
};

}  // namespace howdah::hdfs
