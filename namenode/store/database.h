// RocksDB without its write-ahead log. A crash takes it back to its last flush, which always falls between
// two writes; the edit log has the rest. Threads may share it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/clock.h"
#include "namenode/store/edit.h"

namespace rocksdb {
class Cache;
}

namespace howdah::namenode {

class Database {
 public:
  // Returns whether to go on.
  using Visitor = std::function<bool(std::string_view key, std::string_view value)>;

  enum class Opening {
    kNew,
    kExisting,
    kReadOnly,  // Leaves the folder as it is.
    kLater,     // Not until ReplaceBy.
  };

  // The last entry of the log that has been applied.
  struct Position {
    uint64_t index = 0;
    uint64_t epoch = 0;
  };

  // `memory_bytes` covers the write buffers and the cache, indexes and filters included.
  Database(const std::string& folder, Opening opening, uint64_t memory_bytes = 16 << 20,
           const Clock& clock = Clock::System());
  ~Database();

  std::optional<std::string> Get(std::string_view key) const;
  // Visits, in order, the keys that start with `prefix` and are not before `from`.
  void Scan(std::string_view prefix, std::string_view from, const Visitor& visitor) const;

  // Of the blocks of its tables. It outlasts ReplaceBy, and others may keep things in it too.
  rocksdb::Cache& cache() const;

  // Atomic. Of several changes to one key, the last counts. Throws kNoSpace, with no effect, from the time
  // that a flush finds the disk full until one succeeds.
  void Write(std::span<const Change> changes);
  // Returns once everything written so far is on disk.
  void Flush();

  Position position() const;
  // Writes the changes of the entries through `position`, together with it.
  void Advance(std::vector<Change>& changes, Position position);

  // Creates `folder`, with the present state. Most of its files are links.
  void CopyTo(const std::string& folder);
  // Reads everything. Throws kCorrupt unless all of it passes its checksums.
  void Verify() const;
  // Takes the state of a checkpoint, durably. No other call may be running. A crash leaves no usable state.
  void ReplaceBy(const std::string& checkpoint);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace howdah::namenode
