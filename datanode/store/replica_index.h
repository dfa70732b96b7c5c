// A volume's RocksDB: a record for each replica, the bytes of small ones, and marks on unsettled ones.
// Threads may share it, and their durable changes share syncs.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "datanode/store/replica_record.pb.h"

namespace howdah::datanode {

using BlockId = uint64_t;

enum class Durability { kSurvivesProcess, kOnDisk };

class ReplicaIndex {
 public:
  // A replica is unsettled while its files may differ from its record: a start need only look at those.
  enum class Mark { kUnchanged, kUnsettled, kSettled };

  struct Change {
    BlockId id = 0;
    // With neither record, only the mark changes.
    std::optional<ReplicaRecord> before;
    std::optional<ReplicaRecord> after;
    std::string_view contents;  // Unless `after` is in files: the data, then the checksums.
    Mark mark = Mark::kUnchanged;
  };

  struct Entry {
    ReplicaRecord record;
    std::string contents;
  };

  // Throws if the index is damaged or, without `create`, missing.
  ReplicaIndex(const std::string& folder, bool create);
  ~ReplicaIndex();

  // From the time that a change or the start has met a full disk, it can only be read.
  bool is_full() const;
  // Takes changes again if it was full and there is room now, and returns whether that was so. If this
  // throws, the index is of no further use.
  bool Resume();

  // All or nothing. No two threads may change one replica at once. Throws kNoSpace, with no effect, if it is
  // full; after any other error, such as a failed sync, it is of no further use.
  void Apply(std::span<const Change> changes, Durability durability);

  // A damaged record reads as that of a corrupt replica with stamp 0, and a damaged value as empty.
  std::optional<ReplicaRecord> Find(BlockId id) const;
  std::optional<Entry> FindWithContents(BlockId id) const;
  // At most `limit` records, in order of id, from `first` on.
  std::vector<std::pair<BlockId, ReplicaRecord>> List(BlockId first, size_t limit) const;
  std::vector<BlockId> ListUnsettled() const;
  bool IsUnsettled(BlockId id) const;

  uint64_t replica_count() const { return replica_count_; }
  uint64_t replica_bytes() const { return replica_bytes_; }

  // Of all the records that it has ever held.
  uint64_t highest_id() const { return highest_id_; }
  uint64_t highest_stamp() const { return highest_stamp_; }

  // Small records about the volume itself. Returns whether there is one.
  bool LoadNote(std::string_view name, google::protobuf::MessageLite& note) const;
  // While the index is full, the note waits in memory. It is then the first thing to be written.
  void StoreNote(std::string_view name, const google::protobuf::MessageLite& note, Durability durability);

 private:
  class Database;
  std::unique_ptr<Database> database_;
  std::atomic<uint64_t> replica_count_;
  std::atomic<uint64_t> replica_bytes_;
  std::atomic<uint64_t> highest_id_;
  std::atomic<uint64_t> highest_stamp_;
};

}  // namespace howdah::datanode
