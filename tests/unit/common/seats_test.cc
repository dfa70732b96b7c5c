// Who gives way at a limit of connections, in Seats and in the HTTP server above it.
#include "common/seats.h"

#include <sys/socket.h>

#include <array>
#include <catch2/catch.hpp>
#include <future>
#include <latch>

#include "common/http/server.h"

namespace howdah {
namespace {

using namespace std::chrono_literals;

// A reset is an end too.
std::string ReadToEnd(const Socket& socket) {
  std::string text;
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = recv(socket.descriptor(), buffer.data(), buffer.size(), 0)) > 0;)
    text.append(buffer.data(), count);
  return text;
}

// The two ends of a connection.
struct Line {
  Line() {
    const Listener listener({"127.0.0.1", 0}, "test.address");
    client = Socket::Connect(listener.address(), 60s);
    server = listener.Accept().value();
  }

  Socket client;
  Socket server;
};

struct Guest : Line {
  explicit Guest(Seats& seats, const std::string& host = "host")
      : seat(seats.Take(server.descriptor(), host)) {}

  void LeaveOnceEvicted() {
    CHECK(ReadToEnd(client).empty());
    CHECK_FALSE(seat->SetBusy());
    seat.reset();
  }

  std::unique_ptr<Seats::Seat> seat;
};

std::future<Guest> Arrive(Seats& seats) {
  return std::async(std::launch::async, [&seats] { return Guest(seats); });
}

TEST_CASE("the host with the most connections loses the one that has waited longest") {
  Seats seats(3, 0ms);
  Guest other(seats, "other");
  Guest first(seats);
  Guest second(seats);
  auto newcomer = Arrive(seats);
  first.LeaveOnceEvicted();
  const Guest third = newcomer.get();
  for (Seats::Seat* seat : {other.seat.get(), second.seat.get(), third.seat.get()}) CHECK(seat->SetBusy());
  CHECK(Guest(seats).seat == nullptr);
}

TEST_CASE("newcomers do not evict each other from the last free seat") {
  Seats seats(2, 60s);
  const Guest busy(seats);
  busy.seat->SetBusy();
  Guest first(seats);
  auto second = Arrive(seats);
  CHECK(second.wait_for(50ms) == std::future_status::timeout);
  CHECK(first.seat->SetBusy());
  first.seat->SetWaiting();
  first.LeaveOnceEvicted();
  CHECK(second.get().seat != nullptr);
}

TEST_CASE("a newcomer whose request has come is not evicted before its thread has read it") {
  Seats seats(16, 60s);
  std::list<Guest> guests;
  while (guests.size() < seats.capacity()) guests.emplace_back(seats);
  Guest& first = guests.front();
  first.client.Write("x");
  REQUIRE(first.server.WaitReadable(60s));
  auto newcomer = Arrive(seats);
  CHECK(newcomer.wait_for(50ms) == std::future_status::timeout);
  CHECK(first.seat->SetBusy());
  std::next(guests.begin())->LeaveOnceEvicted();
  CHECK(newcomer.get().seat != nullptr);
}

constexpr std::string_view kRequest = "GET /test HTTP/1.1\r\nHost: localhost\r\n\r\n";

// As if a newcomer always stood at the door. Returns whether the connection gave way.
bool ServeUntilWaiting(const Line& line, const http::Handler& handler) {
  bool has_given_way = false;
  line.client.Write(kRequest);
  http::ServeConnection(line.server, {.body_idle_time = 10s}, handler, [&](bool is_busy) {
    if (is_busy) return;
    has_given_way = true;
    line.server.Shutdown();
  });
  return has_given_way;
}

TEST_CASE("an HTTP connection gives way only after the answer to what it has done") {
  const Line line;
  CHECK(ServeUntilWaiting(line, [](http::Exchange& exchange) { exchange.Send({}, "done"); }));
  CHECK_THAT(ReadToEnd(line.client), Catch::EndsWith("done"));
}

TEST_CASE("an HTTP connection that reads no answers gives way") {
  const Line line;
  CHECK(ServeUntilWaiting(line, [&](http::Exchange& exchange) {
    const std::string earlier_answer(64 << 10, 'x');
    while (send(line.server.descriptor(), earlier_answer.data(), earlier_answer.size(), MSG_DONTWAIT) > 0)
      continue;
    exchange.Send({}, "done");
  }));
}

// Has a single thread, in which the first request stays until it is released.
struct FullServer {
  FullServer() {
    server.Handle("/test", [this](http::Exchange& exchange) {
      if (++requests > 1) return exchange.Send({});
      if (answers_early) exchange.Send({});
      has_begun.count_down();
      is_released.wait();
      if (!answers_early) exchange.Send({});
    });
    server.Start();
  }

  Socket Connect() const { return Socket::Connect(server.address(), 60s); }

  std::atomic<bool> answers_early = false;
  std::atomic<int> requests = 0;
  std::latch has_begun{1};
  std::latch is_released{1};
  http::Server server{{.ports = {.main = {.address = {"127.0.0.1", 0}}}, .limits = {.connections = 1}}};
};

TEST_CASE_METHOD(FullServer, "an HTTP connection that has given way runs no more requests") {
  answers_early = true;
  const Socket first = Connect();
  first.Write({kRequest, kRequest});
  has_begun.wait();
  Connect();
  CHECK_THAT(ReadToEnd(first), Catch::StartsWith("HTTP/1.1 200"));
  is_released.count_down();
  // Nobody is served before the first has left.
  std::string answer;
  for (int attempt = 0; attempt < 100 && !answer.starts_with("HTTP/1.1 404"); ++attempt) {
    const Socket probe = Connect();
    probe.Write("GET /absent HTTP/1.0\r\nHost: localhost\r\n\r\n");
    answer = ReadToEnd(probe);
  }
  CHECK_THAT(answer, Catch::StartsWith("HTTP/1.1 404"));
  CHECK(requests == 1);
}

TEST_CASE_METHOD(FullServer, "a busy HTTP port waits a second for room before it refuses") {
  const Socket first = Connect();
  first.Write(kRequest);
  has_begun.wait();
  const auto start = std::chrono::steady_clock::now();
  CHECK_THAT(ReadToEnd(Connect()), Catch::StartsWith("HTTP/1.1 503"));
  CHECK(std::chrono::steady_clock::now() - start >= 1s);
  is_released.count_down();
}

}  // namespace
}  // namespace howdah
