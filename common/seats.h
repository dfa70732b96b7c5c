// Bounds the connections of a server that has a thread for each. At the limit, one that only waits for its
// peer gives way to a newcomer: the one that has waited longest, of the host with the most.
#pragma once

#include <chrono>
#include <condition_variable>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace howdah {

// Any thread may use it. It must outlive its seats.
class Seats {
 public:
  class Seat;

  explicit Seats(size_t capacity, std::chrono::milliseconds patience = std::chrono::seconds(1))
      : capacity_(capacity), patience_(patience) {}

  // A seat that waits for its peer, or null if all are busy. Most requests end soon, so it waits for
  // `patience` before it refuses, or evicts another newcomer who has had no chance. For as long again after
  // such a wait, nobody waits. `descriptor` is the connection's socket, and must be open whenever the seat is
  // waiting.
  std::unique_ptr<Seat> Take(int descriptor, std::string host);
  void AwaitEmpty();

  size_t capacity() const { return capacity_; }
  size_t taken() const;

 private:
  using Instant = std::chrono::steady_clock::time_point;

  bool MakeRoom(std::unique_lock<std::mutex>& lock);
  Seat* ChooseVictim(bool spares_newcomers) const;
  void Enqueue(Seat& seat);
  void Dequeue(Seat& seat);

  const size_t capacity_;
  const std::chrono::milliseconds patience_;
  mutable std::mutex mutex_;  // Guards the seats too.
  std::condition_variable changed_;
  std::map<std::string, std::list<Seat*>> waiting_;  // By host, the longest first.
  size_t waiting_count_ = 0;
  size_t taken_ = 0;
  size_t leaving_ = 0;  // Evicted, and still taken.
  Instant impatient_until_;
};

class Seats::Seat {
 public:
  ~Seat();
  Seat(const Seat&) = delete;

  // It is in a request, and gives way to nobody. False if that is too late: its socket has been shut down.
  bool SetBusy();
  void SetWaiting();

 private:
  friend class Seats;
  enum class State { kBusy, kWaiting, kEvicted };

  Seat(Seats& seats, int descriptor, std::string host)
      : seats_(seats), descriptor_(descriptor), host_(std::move(host)) {}

  Seats& seats_;
  const int descriptor_;
  const std::string host_;
  State state_ = State::kBusy;
  bool is_new_ = true;                // It has made no request.
  std::list<Seat*>::iterator place_;  // While it is waiting.
};

}  // namespace howdah
