// RocksDB without its write-ahead log. A crash takes it back to its last flush, which always falls between
// two writes; the edit log has the rest. Threads may share it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "common/clock.h"
#include "namenode/store/edit.h"

namespace howdah::namenode {

class Database {
 public:
  // Returns whether to go on.
  using Visitor = std::function<bool(std::string_view key, std::string_view value)>;

  // `memory_bytes` covers the write buffers and the cache, indexes and filters included.
  Database(const std::string& folder, bool create, uint64_t memory_bytes, const Clock& clock);
  ~Database();

  std::optional<std::string> Get(std::string_view key) const;
  // Visits, in order, the keys that start with `prefix` and are not before `from`.
  void Scan(std::string_view prefix, std::string_view from, const Visitor& visitor) const;

  // Atomic. Of several changes to one key, the last counts. Throws kNoSpace, with no effect, from the time
  // that a flush finds the disk full until one succeeds.
  void Write(std::span<const Change> changes);
  // Returns once everything written so far is on disk.
  void Flush();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace howdah::namenode
