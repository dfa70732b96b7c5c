// The copies and deletions that have been ordered and have not ended, and the blocks that have changed since
// the healer saw them. Both are bounded. A block has one job at a time, so two never count on each other's
// replica. Threads may share this.
#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "common/clock.h"
#include "namenode/blocks/cluster_view.h"

namespace howdah::namenode {

class Repairs {
 public:
  // The load of one large copy.
  static constexpr int kStream = 8;

  struct Job {
    enum class Kind { kCopy, kDeletion, kPause };
    Kind kind = Kind::kCopy;
    uint32_t source = 0;  // Nodes. For a deletion, both are the one that deletes.
    uint32_t target = 0;
    uint64_t sessions = 0;  // The sum of theirs.
    uint64_t stamp = 0;
    uint64_t length = 0;
    int load = 0;  // On each of the two.
    bool is_move = false;
    Clock::Instant deadline;
  };
  // A move whose copy has been made.
  struct Arrival {
    uint64_t block_id;
    uint32_t source;
    uint32_t target;
    uint64_t length;
  };

  explicit Repairs(const Clock& clock) : clock_(clock) {}

  void Touch(uint64_t block_id);
  std::vector<uint64_t> TakeTouched(size_t most);
  // Whether blocks were touched that there was no room to note.
  bool TakeOverflow();

  bool IsBusy(uint64_t block_id) const;
  bool HasRoomFor(Job::Kind kind) const;
  int LoadOf(uint32_t node) const;
  bool IsMoving() const;
  size_t CountDeletions() const;
  void Start(uint64_t block_id, const Job& job);
  std::vector<Arrival> TakeArrivals();

  void OnGoodReplica(uint64_t block_id, uint32_t node);
  void OnReplicaGone(uint64_t block_id, uint32_t node);
  // Returns the stamp of the copy, if it was still awaited.
  std::optional<uint64_t> OnCopyEnded(uint64_t block_id, uint32_t target, bool succeeded);
  // Forgets the jobs that are overdue, or whose nodes have gone or lost their orders.
  void Expire(const ClusterView& view);

  // Returns when a job has ended, after Wake, or after `patience`.
  void AwaitNews(std::chrono::milliseconds patience);
  void Wake();

 private:
  using Jobs = std::unordered_map<uint64_t, Job>;

  Jobs::iterator Find(uint64_t block_id, Job::Kind kind, uint32_t target);
  void Unload(Job& job);
  Jobs::iterator End(Jobs::iterator job);

  const Clock& clock_;
  mutable std::mutex mutex_;
  std::unordered_set<uint64_t> touched_;
  bool has_overflowed_ = false;
  Jobs jobs_;
  size_t deletions_ = 0;
  std::unordered_map<uint32_t, int> loads_;
  std::vector<Arrival> arrivals_;
  bool has_news_ = false;
  std::condition_variable news_;
};

}  // namespace howdah::namenode
