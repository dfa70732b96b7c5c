#pragma once

#include <chrono>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "mapreduce/proto/containers.pb.h"

namespace howdah::mapreduce {

using Instant = std::chrono::steady_clock::time_point;
// The rack of each place that has one. A rack's name starts with a slash, and a place's does not.
using Racks = std::map<std::string, std::string>;

// The asks of one attempt that wait for a node, oldest first, and indexed by where they would best run.
class AskQueue {
 public:
  struct Waiting {
    pb::Ask ask;
    Instant since;
  };

  void Add(const pb::Ask& ask, Instant now, const Racks& racks);
  // False if it was not waiting.
  bool Remove(uint64_t id);
  void Reindex(const Racks& racks);

  const std::map<uint64_t, Waiting>& all() const { return asks_; }
  bool empty() const { return asks_.empty(); }
  uint64_t memory_mb() const { return memory_mb_; }
  // Of a queue that is not empty.
  uint64_t least_memory_mb() const { return *sizes_mb_.begin(); }
  bool names_places() const { return index_.size() > 1; }

  // The oldest that `suits`, of those that name this place or a place in this rack. Under "" are all asks.
  // Only a few are tried, so that a decision costs the same however many wait.
  template <typename Suits>
  const Waiting* Find(const std::string& where, Suits suits) const {
    constexpr int kMostTried = 8;
    const auto ids = index_.find(where);
    if (ids == index_.end()) return nullptr;
    int tried = 0;
    for (const uint64_t id : ids->second) {
      if (const Waiting& waiting = asks_.at(id); suits(waiting)) return &waiting;
      if (++tried == kMostTried) break;
    }
    return nullptr;
  }

 private:
  void Index(const pb::Ask& ask, const Racks& racks);

  std::map<uint64_t, Waiting> asks_;
  std::map<std::string, std::set<uint64_t>> index_;
  std::map<uint64_t, std::vector<std::set<uint64_t>*>> entries_;  // Where each ask is in the index.
  uint64_t memory_mb_ = 0;
  std::multiset<uint64_t> sizes_mb_;
};

}  // namespace howdah::mapreduce
