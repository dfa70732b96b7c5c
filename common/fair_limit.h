// Shares something scarce, such as connections or memory, among parties, such as users or hosts. When it runs
// out, the party that has the most loses its oldest claim, so nobody can crowd out one who asks for less.
#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <string>

namespace howdah {

// Any thread may use it. It must outlive its claims.
class FairLimit {
 public:
  class Claim;

  explicit FairLimit(size_t capacity) : capacity_(capacity) {}

  size_t capacity() const { return capacity_; }
  size_t total() const { return total_.load(std::memory_order_relaxed); }

 private:
  struct Party {
    size_t total = 0;
    std::list<Claim*> claims;  // Oldest first.
  };
  using Parties = std::map<std::string, Party>;

  void EvictLocked();
  void Remove(Claim& claim);

  const size_t capacity_;
  std::mutex mutex_;
  Parties parties_;
  std::atomic<size_t> total_ = 0;
};

class FairLimit::Claim {
 public:
  // `evict` is to make the holder give up what it has. It runs once at most, on any thread, under the limit's
  // lock. From then on the claim counts for nothing.
  Claim(FairLimit& limit, std::function<void()> evict) : limit_(limit), evict_(std::move(evict)) {}
  ~Claim() { Release(); }
  Claim(const Claim&) = delete;

  // May evict any claim, this one too. It keeps its age unless the party changes or the amount is zero.
  void Set(const std::string& party, size_t amount);
  void Release() { Set({}, 0); }

 private:
  friend class FairLimit;

  FairLimit& limit_;
  const std::function<void()> evict_;
  bool is_evicted_ = false;
  size_t amount_ = 0;
  // Valid while the amount is not zero.
  Parties::iterator party_;
  std::list<Claim*>::iterator place_;
};

}  // namespace howdah
