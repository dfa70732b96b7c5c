#include "common/seats.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>

namespace howdah {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

// Nobody tells us when a thread has read its input.
constexpr auto kLookInterval = 10ms;
constexpr auto kTimeToLeave = 5s;

bool HasInput(int descriptor) {
  pollfd input{.fd = descriptor, .events = POLLIN};
  return poll(&input, 1, 0) == 1;
}

}  // namespace

std::unique_ptr<Seats::Seat> Seats::Take(int descriptor, std::string host) {
  std::unique_ptr<Seat> seat;  // Its destructor takes the lock.
  std::unique_lock lock(mutex_);
  if (taken_ >= capacity_ && !MakeRoom(lock)) return nullptr;
  seat.reset(new Seat(*this, descriptor, std::move(host)));
  ++taken_;
  Enqueue(*seat);
  return seat;
}

bool Seats::MakeRoom(std::unique_lock<std::mutex>& lock) {
  const Instant start = steady_clock::now();
  bool is_patient = start >= impatient_until_;
  while (taken_ >= capacity_) {
    if (Seat* const victim = ChooseVictim(is_patient)) {
      Dequeue(*victim);
      victim->state_ = Seat::State::kEvicted;
      ++leaving_;
      shutdown(victim->descriptor_, SHUT_RDWR);
      changed_.wait_for(lock, kTimeToLeave, [this] { return taken_ < capacity_ || leaving_ == 0; });
    } else if (!is_patient) {
      return false;
    } else if (const Instant now = steady_clock::now(); now - start >= patience_) {
      is_patient = false;
      impatient_until_ = now + patience_;
    } else {
      changed_.wait_for(lock, kLookInterval);
    }
  }
  return true;
}

Seats::Seat* Seats::ChooseVictim(bool spares_newcomers) const {
  if (waiting_.empty()) return nullptr;
  const std::list<Seat*>& seats =
      std::ranges::max_element(waiting_, {}, [](const auto& host) { return host.second.size(); })->second;
  Seat* const longest = seats.front();
  if (!spares_newcomers || !longest->is_new_) return longest;
  // Among many, it has had its chance, unless it is we who are late. Among few, it may only just have come.
  if (waiting_count_ > std::max<size_t>(8, capacity_ / 16))
    return HasInput(longest->descriptor_) ? nullptr : longest;
  for (const auto& [host, idle] : waiting_) {
    if (const auto served = std::ranges::find(idle, false, &Seat::is_new_); served != idle.end())
      return *served;
  }
  return nullptr;
}

void Seats::Enqueue(Seat& seat) {
  std::list<Seat*>& seats = waiting_[seat.host_];
  seat.place_ = seats.insert(seats.end(), &seat);
  seat.state_ = Seat::State::kWaiting;
  ++waiting_count_;
}

void Seats::Dequeue(Seat& seat) {
  const auto host = waiting_.find(seat.host_);
  host->second.erase(seat.place_);
  if (host->second.empty()) waiting_.erase(host);
  seat.state_ = Seat::State::kBusy;
  --waiting_count_;
}

void Seats::AwaitEmpty() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return taken_ == 0; });
}

size_t Seats::taken() const {
  const std::lock_guard lock(mutex_);
  return taken_;
}

Seats::Seat::~Seat() {
  const std::lock_guard lock(seats_.mutex_);
  if (state_ == State::kWaiting) seats_.Dequeue(*this);
  if (state_ == State::kEvicted) --seats_.leaving_;
  --seats_.taken_;
  seats_.changed_.notify_all();
}

bool Seats::Seat::SetBusy() {
  const std::lock_guard lock(seats_.mutex_);
  if (state_ == State::kWaiting) seats_.Dequeue(*this);
  is_new_ = false;
  return state_ == State::kBusy;
}

void Seats::Seat::SetWaiting() {
  const std::lock_guard lock(seats_.mutex_);
  if (state_ != State::kBusy) return;
  seats_.Enqueue(*this);
  seats_.changed_.notify_all();
}

}  // namespace howdah
