// Two NameNodes' members and a secondary's, in one process, around a real ZooKeeper. Every connection goes
// through a relay. A stop with the relays broken stands in for a crash.
#include <random>
#include <set>

#include "ha/election.h"
#include "ha/znode.h"
#include "tests/unit/ha/members.h"

namespace howdah::ha {
namespace {

namespace fs = std::filesystem;
using std::chrono::milliseconds;
using test::ExpectError;

constexpr Timing kTiming{milliseconds(200), milliseconds(600)};
constexpr size_t kZooKeeper = 3;  // As the far end of a relay.
constexpr size_t kSecondary = 2;

struct Trio {
  Trio() {
    const std::array<Member, 3> members{
        {{"a", PrivateAddress()}, {"b", PrivateAddress()}, {"secondary", PrivateAddress(), false}}};
    for (size_t self = 0; self < members.size(); ++self) {
      const auto relay_to = [&](size_t far, const Endpoint& address) {
        return relays.try_emplace({self, far}, address).first->second.address();
      };
      Membership membership{{members.begin(), members.end()},
                            members[self].name,
                            "test",
                            relay_to(kZooKeeper, zookeeper.address).ToString(),
                            kTiming};
      for (size_t other = 0; other < members.size(); ++other) {
        if (other != self) membership.members[other].address = relay_to(other, members[other].address);
      }
      nodes.push_back(std::make_unique<Node>(scratch / members[self].name, membership, ledger));
    }
    at(0).Format();
  }

  Node& at(size_t index) const { return *nodes[index]; }
  std::string NameOf(size_t index) const { return at(index).options.membership.self; }

  void Isolate(size_t index, Relay::Mode mode) {
    for (auto& [ends, relay] : relays) {
      if (ends.first == index || ends.second == index) relay.Set(mode);
    }
  }

  void Crash(size_t index) {
    Isolate(index, Relay::kBroken);
    at(index).Stop();
    Isolate(index, Relay::kOpen);
  }

  // Leaves the in-sync set as it is.
  void CrashAll() {
    Isolate(kZooKeeper, Relay::kBroken);
    for (size_t index = 0; index < nodes.size(); ++index) Isolate(index, Relay::kBroken);
    for (const auto& node : nodes) node->Stop();
    for (auto& [ends, relay] : relays) relay.Set(Relay::kOpen);
  }

  // Gets one more entry committed, and returns who led.
  size_t Commit(size_t bytes = 0) {
    size_t leader = 0;
    std::string entry;
    uint64_t index = 0;
    REQUIRE(Eventually([&] {
      if (index != 0 && at(leader).Leads()) {
        const Entries entries = at(leader).entries();
        if (entries.size() < index) return false;
        if (entries[index - 1] == entry) return true;
      }
      entry = fmt::format("entry {:06}{}", ++serial, std::string(bytes, '.'));
      leader = 1 - leader;
      index = at(leader).TryAppend(entry);
      return false;
    }));
    return leader;
  }

  // Starts all, waits until they are in sync and alike, and returns who leads.
  size_t Heal() {
    for (auto& [ends, relay] : relays) relay.Set(Relay::kOpen);
    for (const auto& node : nodes) node->Start();
    Commit();
    size_t leader = 0;
    REQUIRE(Eventually([&] {
      leader = at(0).Leads() ? 0 : 1;
      const Status status = at(leader).log->status();
      const auto is_alike = [&](const auto& node) {
        const Entries entries = node->entries();
        const std::lock_guard lock(ledger.mutex);
        return entries == ledger.committed;
      };
      return status.role == Role::kLeader && std::ranges::all_of(status.members, &MemberStatus::is_in_sync) &&
             std::ranges::all_of(status.members, &MemberStatus::is_connected) &&
             std::ranges::all_of(nodes, is_alike);
    }));
    const std::lock_guard lock(ledger.mutex);
    CAPTURE(ledger.faults);
    REQUIRE(ledger.faults.empty());
    return leader;
  }

  void AwaitProblem(size_t index, const std::string& words) const {
    INFO("expected: " << words);
    REQUIRE(Eventually([&] { return at(index).log->status().problem.find(words) != std::string::npos; }));
  }

  void Copy(size_t index) const {
    fs::remove_all(at(index).folder + "-copy");
    fs::copy(at(index).folder, at(index).folder + "-copy", fs::copy_options::recursive);
  }
  void Restore(size_t index) const {
    at(index).Wipe();
    fs::copy(at(index).folder + "-copy", at(index).folder, fs::copy_options::recursive);
  }

  ZooKeeper zookeeper;
  test::ScratchFolder scratch;
  Ledger ledger;
  std::map<std::pair<size_t, size_t>, Relay> relays;
  std::vector<std::unique_ptr<Node>> nodes;
  int serial = 0;
};

TEST_CASE_METHOD(Trio, "a log without HA is turned into one with it, and fails over") {
  const Membership membership = std::exchange(at(0).options.membership, {});
  at(0).Start();
  Commit();
  at(0).Stop();
  at(0).options.membership = membership;
  at(0).Start();
  at(1).Start();
  AwaitProblem(0, "every member must answer");
  size_t leader = Heal();

  for (const Relay::Mode mode : {Relay::kBroken, Relay::kSilent, Relay::kNoReplies}) {
    Isolate(leader, mode);
    at(leader).TryAppend("never acknowledged");
    REQUIRE(Eventually([&] { return at(1 - leader).Leads(); }));
    CHECK_FALSE(at(leader).log->HoldsLease());
    REQUIRE(Eventually([&] { return !at(leader).Leads(); }));
    leader = Heal();
  }

  at(leader).log->HandOver(NameOf(1 - leader));
  CHECK_FALSE(at(leader).Leads());
  CHECK(at(leader).TryAppend("too late") == 0);
  leader = Heal();
  ExpectError(ErrorCode::kInvalidArgument, "never serves", [&] { at(leader).log->HandOver("secondary"); });
  Crash(1 - leader);
  Commit();
  ExpectError(ErrorCode::kIo, "not in sync", [&] { at(leader).log->HandOver(NameOf(1 - leader)); });

  at(leader).Stop();
  at(leader).options.membership = {};
  ExpectError(ErrorCode::kInvalidArgument, "-leaveHA", [&] { at(leader).Start(); });
  ReplicatedLog::LeaveHa(at(leader).options.log);
  at(leader).Start();
  Commit();
  CHECK(ledger.faults.empty());
}

TEST_CASE_METHOD(Trio, "a NameNode that is behind, or empty, takes over the secondary's log") {
  for (const bool wipes : {false, true}) {
    const size_t leader = Heal();
    const size_t other = 1 - leader;
    Crash(other);
    for (int i = 0; i < 10; ++i) Commit(2000);
    at(kSecondary).FlushAndTrim();
    Crash(leader);
    if (wipes) at(other).Wipe();
    const int installs = at(other).installs;
    at(other).Start();
    CHECK(Commit() == other);
    if (wipes) CHECK(at(other).installs > installs);
  }
  Heal();
}

TEST_CASE_METHOD(Trio, "a slow member is dropped, and let in again") {
  Heal();
  at(kSecondary).is_stalled = true;
  size_t leader = 0;
  for (int i = 0; i < 5; ++i) leader = Commit();
  const std::vector<MemberStatus> members = at(leader).log->status().members;
  at(kSecondary).is_stalled = false;
  at(kSecondary).is_stalled.notify_all();
  CHECK(std::ranges::count(members, true, &MemberStatus::is_in_sync) < 3);
  Heal();
}

TEST_CASE_METHOD(Trio, "a leader whose machine hangs on its disk is replaced") {
  const size_t leader = Heal();
  at(leader).is_stalled = true;
  at(leader).TryAppend("committed, but slow to apply");
  const bool is_replaced = Eventually([&] { return at(1 - leader).Leads(); });
  at(leader).is_stalled = false;
  at(leader).is_stalled.notify_all();
  CHECK(is_replaced);
  Heal();
}

TEST_CASE_METHOD(Trio, "a leader is replaced although one of three ZooKeeper servers is lost with it") {
  zookeeper.Kill();
  const std::array addresses{PrivateAddress(), PrivateAddress(), PrivateAddress()};
  std::list<ZooKeeper> ensemble;
  for (size_t own = 0; own < addresses.size(); ++own) ensemble.emplace_back(addresses, own);
  for (const auto& node : nodes) {
    node->options.membership.zookeeper =
        fmt::format("{},{},{}", addresses[0].ToString(), addresses[1].ToString(), addresses[2].ToString());
  }
  // In some turn it is the ensemble's leader.
  bool is_silent = false;
  for (ZooKeeper& server : ensemble) {
    const size_t leader = Heal();
    std::exchange(is_silent, !is_silent) ? server.Freeze() : server.Kill();
    Crash(leader);
    CHECK(Commit() == 1 - leader);
    server.Kill();
    server.Start();
  }
  Heal();
}

TEST_CASE_METHOD(Trio, "one restarted member alone needs an operator") {
  const size_t leader = Heal();
  const size_t other = 1 - leader;
  Crash(other);
  Commit();
  CrashAll();
  at(kSecondary).Start();
  at(other).Start();
  AwaitProblem(other, "nothing proves");
  at(other).log->ForceLead();
  CHECK(Commit() == other);
  Heal();
}

TEST_CASE_METHOD(Trio, "a damaged log is repaired, and a folder of another cluster is kept out") {
  size_t victim = 1 - Heal();
  Commit();
  const std::string entry = fmt::format("entry {:06}", serial);
  Heal();
  Crash(victim);
  Damage(at(victim), entry);
  victim = 1 - Heal();
  CHECK((fs::exists(at(0).options.log.folder + "/damaged") ||
         fs::exists(at(1).options.log.folder + "/damaged")));

  Crash(victim);
  at(victim).Wipe();
  at(victim).Format("another");
  at(victim).Start();
  AwaitProblem(victim, "belongs to cluster");
  CHECK(Commit() == 1 - victim);
  CHECK(at(victim).entries().empty());
}

TEST_CASE_METHOD(Trio, "the leader serves without ZooKeeper, and its lost data is made again") {
  const size_t leader = Heal();
  const uint64_t epoch = at(leader).log->status().epoch;
  zookeeper.Kill();
  for (int i = 0; i < 20; ++i) Commit();
  // A machine that is busy enough may have cost the leader its lease, which is no fault.
  if (at(leader).Leads()) {
    ExpectError(ErrorCode::kIo, "stays active", [&] { at(leader).log->HandOver(NameOf(1 - leader)); });
    CHECK(at(leader).log->status().epoch == epoch);
  }
  zookeeper.LoseData();
  Znode znode(zookeeper.address.ToString(), auth::ClusterKey("key"), kTiming.timeout);
  REQUIRE(Eventually([&] {
    Znode::Value text;
    test::ErrorFrom([&] { text = znode.Read(znode.PathFor("test", "cluster")); });
    return text && text->find("in-sync.secondary=") != std::string::npos;
  }));
  Crash(Commit());
  const size_t survivor = Commit();

  CrashAll();
  zookeeper.LoseData();
  at(1 - survivor).Start();
  at(kSecondary).Start();
  AwaitProblem(1 - survivor, "no record of who is in sync");
  Heal();
}

TEST_CASE_METHOD(Trio, "a znode from a newer version is never overwritten") {
  const std::string newer = "version=2\nepoch=1\n";
  Znode znode(zookeeper.address.ToString(), auth::ClusterKey("key"), std::chrono::seconds(30));
  const auto make_newer = [&](const std::string& path) {
    const Znode::Value older = znode.Read(path);
    REQUIRE(znode.Swap(path, older, newer));
    return older.value_or("");
  };

  Heal();
  CrashAll();
  const std::string of_log = znode.PathFor("test", "cluster");
  std::string older = make_newer(of_log);
  for (const auto& node : nodes) node->Start();
  for (const size_t index : {0, 1}) AwaitProblem(index, "newer version");
  REQUIRE(znode.Swap(of_log, newer, older));
  Heal();

  std::atomic<bool> leads = false;
  const Election election({.zookeeper = zookeeper.address.ToString(),
                           .group = "plain",
                           .name = "only",
                           .address = {"127.0.0.1", 0},
                           .key = auth::ClusterKey("key"),
                           .timing = kTiming,
                           .on_elected = [&](uint64_t) { leads = true; },
                           .on_deposed = [&] { leads = false; }});
  REQUIRE(Eventually([&] { return leads.load(); }));
  const std::string of_election = znode.PathFor("plain", "election");
  older = make_newer(of_election);
  REQUIRE(Eventually([&] { return !leads; }));
  REQUIRE(znode.Swap(of_election, newer, older));
  REQUIRE(Eventually([&] { return leads.load(); }));
}

// HOWDAH_TEST_ROUNDS lengthens it; --rng-seed repeats the faults, though not their timing.
TEST_CASE_METHOD(Trio, "no sequence of faults loses an entry or gives a stale read") {
  const unsigned seed = Catch::rngSeed() != 0 ? Catch::rngSeed() : std::random_device()();
  INFO("seed " << seed);
  std::mt19937 random(seed);
  const auto below = [&](size_t limit) { return random() % limit; };
  const auto work = [&](size_t steps) {
    for (size_t step = 0; step < steps; ++step) {
      for (const auto& node : nodes) {
        node->TryAppend(fmt::format("entry {:06}{}", ++serial, std::string(below(500), '.')));
        node->CheckRead();
      }
      std::this_thread::sleep_for(milliseconds(below(10)));
    }
  };
  const char* const rounds = getenv("HOWDAH_TEST_ROUNDS");
  for (int round = rounds != nullptr ? std::stoi(rounds) : 10; round > 0; --round) {
    Heal();
    // The rules allow for the loss of one disk at a time.
    const size_t victim = below(3);
    if (below(2) == 0) {
      CrashAll();
    } else {
      Crash(victim);
    }
    if (!fs::exists(at(victim).folder + "-copy") || below(4) == 0) {
      Copy(victim);
    } else if (below(3) == 0) {
      at(victim).Wipe();
    } else {
      Restore(victim);
    }
    for (size_t faults = 4 + below(8); faults > 0; --faults) {
      const size_t member = below(3);
      const auto mode = static_cast<Relay::Mode>(below(4));
      switch (below(10)) {
        case 0:
          Crash(member);
          break;
        case 1:
          at(member).Stop();
          break;
        case 2:
          Isolate(below(4), mode);
          break;
        case 3:
          std::next(relays.begin(), below(relays.size()))->second.Set(mode);
          break;
        case 4:
          at(member).FlushAndTrim();
          break;
        case 5:
          if (at(member).Leads()) test::ErrorFrom([&] { at(member).log->HandOver(NameOf(1 - member)); });
          break;
        default:
          Isolate(member, Relay::kOpen);
          at(member).Start();
      }
      work(below(80));
    }
  }
  Heal();
  CHECK(std::set(ledger.committed.begin(), ledger.committed.end()).size() - 1 ==
        ledger.committed.size() - std::ranges::count(ledger.committed, ""));
}

TEST_CASE("a znode") {
  ZooKeeper zookeeper;
  Relay relay(zookeeper.address);
  Znode znode(relay.address().ToString(), auth::ClusterKey("key"), kTiming.timeout);
  const std::string path = znode.PathFor("a/b", "owner");
  const auto swap = [&](const Znode::Value& expected, const std::string& desired) {
    bool is_swapped = false;
    REQUIRE(Eventually(
        [&] { return !test::ErrorFrom([&] { is_swapped = znode.Swap(path, expected, desired); }); }));
    return is_swapped;
  };
  CHECK(swap(std::nullopt, "one"));
  CHECK_FALSE(swap(std::nullopt, "other"));
  CHECK(swap("one", "two"));
  INFO("a repeat, as after a lost answer");
  CHECK(swap("one", "two"));

  INFO("outlives its session");
  relay.Set(Relay::kSilent);
  for (int i = 0; i < 5; ++i) ExpectError(ErrorCode::kUnavailable, "ZooKeeper", [&] { znode.Read(path); });
  relay.Set(Relay::kOpen);
  CHECK(swap("two", "three"));

  INFO("needs the key");
  Znode stranger(zookeeper.address.ToString(), auth::ClusterKey("other"), std::chrono::seconds(30));
  ExpectError(ErrorCode::kUnavailable, "not this cluster key's", [&] { stranger.Read(path); });
  ExpectError(ErrorCode::kUnavailable, "not this cluster key's",
              [&] { stranger.Swap(path, "three", "four"); });
}

TEST_CASE("an election has one leader at a time, with rising numbers") {
  ZooKeeper zookeeper;
  std::array<std::atomic<uint64_t>, 2> numbers{};  // 0 unless leading.
  std::array<std::optional<Election>, 2> elections;
  const auto start = [&](size_t index) {
    elections[index].emplace(
        ElectionOptions{.zookeeper = zookeeper.address.ToString(),
                        .group = "test",
                        .name = std::to_string(index),
                        .address = {"127.0.0.1", 0},
                        .key = auth::ClusterKey("key"),
                        .on_elected = [&, index](uint64_t number) { numbers[index] = number; },
                        .on_deposed = [&, index] { numbers[index] = 0; }});
  };
  uint64_t last = 0;
  const auto await_successor = [&] {
    REQUIRE(
        Eventually([&] { return std::min(numbers[0], numbers[1]) == 0 && numbers[0] + numbers[1] > last; }));
    last = numbers[0] + numbers[1];
    const size_t leader = numbers[0] != 0 ? 0 : 1;
    if (!elections[1 - leader]) start(1 - leader);
    REQUIRE(Eventually([&] { return elections[1 - leader]->leader() == std::to_string(leader); }));
    return leader;
  };
  start(0);
  CHECK(await_successor() == 0);
  elections[0]->Resign();
  CHECK(await_successor() == 1);
  elections[1].reset();
  CHECK(await_successor() == 0);
  zookeeper.LoseData();
  CHECK(numbers[0] == last);
  elections[0].reset();
  CHECK(await_successor() == 1);
}

}  // namespace
}  // namespace howdah::ha
