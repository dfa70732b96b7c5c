#include <rapidcheck/catch.h>

#include <catch2/catch.hpp>
#include <numeric>

#include "mapreduce/resource_manager/cluster_scheduler.h"

namespace howdah::mapreduce {
namespace {

using namespace std::chrono_literals;
using enum ClusterScheduler::Scope;
using Counts = std::map<std::string, int>;
using Id = ClusterScheduler::ContainerId;

// A scheduler with a clock, whose preempted containers exit at once.
class Cluster {
 public:
  void AddNode(const std::string& name, uint32_t cores, uint64_t memory_mb = 4096,
               const char* user = nullptr) {
    pb::Node node;
    node.set_address(name);
    node.set_place(name);
    node.set_cores(cores);
    node.set_memory_mb(memory_mb);
    if (user != nullptr) node.set_only_user(user);
    scheduler.AddNode(node);
  }

  // A job's user is the first letter of its name.
  void AddJob(const std::string& job, int tasks = 0, uint64_t memory_mb = 128) {
    scheduler.AddAttempt(job, job.substr(0, 1), ++serial_, tasks);
    for (int task = 0; task < tasks; ++task) Ask(job, "", memory_mb);
  }

  void Ask(const std::string& job, const std::string& place = "", uint64_t memory_mb = 128,
           const std::string& shunned = "") {
    pb::Ask ask;
    ask.set_id(++serial_);
    ask.set_memory_mb(memory_mb);
    if (!place.empty()) ask.add_places(place);
    if (!shunned.empty()) ask.add_shunned_places(shunned);
    scheduler.Ask(job, ask, now_);
  }

  void AddMaster(const std::string& job, uint64_t size = 1) {
    scheduler.AddAttempt(job, job.substr(0, 1), ++serial_, size);
    scheduler.Ask(job, pb::Ask(), now_);
  }

  // Returns how many containers were preempted.
  int Pass(std::chrono::milliseconds time) {
    now_ += time;
    Schedule(time == 0s ? kChanges : kAll);
    const std::vector<Id> victims = scheduler.Preempt(now_);
    for (const Id& victim : victims) Exit(victim);
    return static_cast<int>(victims.size());
  }

  void Exit(const Id& id) {
    REQUIRE(scheduler.Release(id));
    running.erase(running.find(id));
    Schedule(kChanges);
  }

  Counts CountBy(std::string ClusterScheduler::Grant::* field) const {
    Counts counts;
    for (const auto& [id, grant] : running) ++counts[grant.*field];
    return counts;
  }
  Counts ByJob() const { return CountBy(&ClusterScheduler::Grant::attempt); }
  Counts ByNode() const { return CountBy(&ClusterScheduler::Grant::node); }

  ClusterScheduler scheduler{{.locality_wait = 1s, .preemption_wait = 5s}};
  std::map<Id, ClusterScheduler::Grant> running;

 private:
  void Schedule(ClusterScheduler::Scope scope) {
    for (const auto& grant : scheduler.Schedule(now_, scope)) {
      REQUIRE(running.emplace(Id{grant.attempt, grant.ask.id()}, grant).second);
    }
  }

  Instant now_;
  uint64_t serial_ = 0;
};

TEST_CASE("an ask waits for its node, then for its rack, then goes anywhere") {
  Cluster cluster;
  for (const char* node : {"a-far", "beside", "near"}) cluster.AddNode(node, 1);
  cluster.AddJob("job");
  for (int task = 0; task < 3; ++task) cluster.Ask("job", "near");
  cluster.scheduler.SetRacks({{"near", "/one"}, {"beside", "/one"}, {"a-far", "/two"}});
  cluster.Pass(999ms);
  CHECK(cluster.ByNode() == Counts{{"near", 1}});
  cluster.Pass(1ms);
  CHECK(cluster.ByNode() == Counts{{"near", 1}, {"beside", 1}});
  cluster.Pass(1s);
  CHECK(cluster.running.size() == 3);
}

TEST_CASE("an ask does not wait for a place that has no node") {
  Cluster cluster;
  for (const char* node : {"a-far", "beside"}) cluster.AddNode(node, 1);
  cluster.scheduler.SetRacks({{"gone", "/one"}, {"beside", "/one"}, {"a-far", "/two"}});
  cluster.AddJob("job");
  cluster.Ask("job", "gone");
  cluster.Pass(0s);
  CHECK(cluster.ByNode() == Counts{{"beside", 1}});
}

TEST_CASE("a node is shunned only while there is another") {
  Cluster cluster;
  for (const char* node : {"bad", "good"}) cluster.AddNode(node, 1);
  cluster.AddJob("job");
  for (int task = 0; task < 2; ++task) cluster.Ask("job", "", 128, "bad");
  cluster.Pass(1min);
  CHECK(cluster.ByNode() == Counts{{"good", 1}});
  cluster.scheduler.SetResponsive("good", false);
  cluster.Pass(0s);
  CHECK(cluster.running.size() == 2);
}

TEST_CASE("cores are shared by user, then by job") {
  Cluster cluster;
  cluster.AddNode("node", 12);
  for (const char* job : {"a1", "a2", "a3", "b1"}) cluster.AddJob(job, 20);
  cluster.Pass(0s);
  CHECK(cluster.ByJob() == Counts{{"a1", 2}, {"a2", 2}, {"a3", 2}, {"b1", 6}});
}

TEST_CASE("a node that cannot switch users takes only its own") {
  Cluster cluster;
  cluster.AddNode("node", 4, 4096, "a");
  for (const char* job : {"a1", "b1"}) cluster.AddJob(job, 9);
  CHECK(cluster.Pass(1min) == 0);
  CHECK(cluster.ByJob() == Counts{{"a1", 4}});
  CHECK(cluster.scheduler.IsStranded("b1"));
  CHECK(cluster.scheduler.CapacityFor("b").slots() == 0);
}

TEST_CASE("a small job preempts after the wait, and no more than it needs") {
  Cluster cluster;
  cluster.AddNode("node", 8);
  cluster.AddJob("a-large", 100);
  cluster.Pass(1min);
  cluster.AddJob("b-small", 2);
  CHECK(cluster.scheduler.HoldsUpOthers("a-large"));
  CHECK(cluster.Pass(4999ms) == 0);
  CHECK(cluster.Pass(1ms) == 2);
  CHECK(cluster.ByJob() == Counts{{"a-large", 6}, {"b-small", 2}});
}

TEST_CASE("an exit or an ask is acted on at once, and a heartbeat changes nothing") {
  Cluster cluster;
  for (const char* node : {"far", "near"}) cluster.AddNode(node, 1);
  cluster.AddJob("job");
  for (int task = 0; task < 3; ++task) cluster.Ask("job", "near");
  cluster.Pass(0s);
  CHECK(cluster.ByNode() == Counts{{"near", 1}});
  cluster.Exit(cluster.running.begin()->first);
  CHECK(cluster.ByNode() == Counts{{"near", 1}});
  CHECK(cluster.scheduler.Schedule(Instant() + 1h, kChanges).empty());
  CHECK(cluster.scheduler.Schedule(Instant() + 1h, kAll).size() == 1);
}

TEST_CASE("preemption reaches equal shares on more nodes than it compares, and then rests") {
  const uint64_t memory_mb = GENERATE(128, 1024);  // Cores run out first, or memory does.
  const int share = memory_mb == 128 ? 80 : 60;
  Cluster cluster;
  for (int node = 0; node < 60; ++node) cluster.AddNode(std::to_string(node), 4);
  for (const char* job : {"ann", "bob"}) cluster.AddJob(job, 200, memory_mb);
  cluster.Pass(0s);
  cluster.AddJob("cat", 200, memory_mb);
  CHECK(cluster.Pass(5s) == share);
  CHECK(cluster.Pass(1h) == 0);
  CHECK(cluster.ByJob() == Counts{{"ann", share}, {"bob", share}, {"cat", share}});
}

TEST_CASE("jobs take turns at a single core") {
  Cluster cluster;
  cluster.AddNode("node", 1);
  for (const char* job : {"a1", "a2", "b1"}) cluster.AddJob(job, 9);
  std::string turns;
  for (int turn = 0; turn < 6; ++turn) {
    CHECK(cluster.Pass(1min) == 0);
    turns += cluster.running.begin()->first.attempt + " ";
    cluster.Exit(cluster.running.begin()->first);
  }
  CHECK(turns == "a1 b1 a2 b1 a1 b1 ");
}

TEST_CASE("small tasks do not overtake a large one for ever") {
  Cluster cluster;
  cluster.AddNode("node", 4);
  cluster.AddJob("a-small", 100, 512);
  cluster.Pass(0s);
  cluster.AddJob("b-huge", 1, cluster.scheduler.CapacityFor("b").largest_container_mb());
  for (int task = 0; task < 4; ++task) {
    CHECK(cluster.Pass(5s) == 0);
    cluster.Exit(cluster.running.begin()->first);
  }
  CHECK(cluster.ByJob() == Counts{{"b-huge", 1}});
}

TEST_CASE("AppMasters and tasks leave room for each other") {
  Cluster cluster;
  cluster.AddNode("node", 1, 2048);
  cluster.AddJob("a-tasks", 1, cluster.scheduler.CapacityFor("a").largest_container_mb());
  const bool task_is_first = GENERATE(false, true);
  if (task_is_first) cluster.Pass(0s);
  for (int job = 10; job < 60; ++job) cluster.AddMaster("a" + std::to_string(job));
  CHECK(cluster.Pass(1min) == 0);
  CHECK(cluster.ByJob() == Counts{{"a-tasks", 1}, {"a10", 1}, {"a11", 1}});

  cluster.AddMaster("b1");
  CHECK(cluster.Pass(5s) == 1);
  CHECK(cluster.ByJob() == Counts{{"a-tasks", 1}, {"a10", 1}, {"b1", 1}});
}

TEST_CASE("a small job starts beside large ones that hold all the room for AppMasters") {
  Cluster cluster;
  cluster.AddNode("node", 1, 2048);
  for (const char* job : {"a1", "a2", "a3"}) cluster.AddMaster(job, 100);
  cluster.AddMaster("a4-medium", 11);
  cluster.Pass(0s);
  for (const char* job : {"a5-small", "a6-small", "a7-small"}) cluster.AddMaster(job, 10);
  CHECK(cluster.Pass(1min) == 0);
  CHECK(cluster.ByJob() == Counts{{"a1", 1}, {"a2", 1}, {"a5-small", 1}, {"a6-small", 1}});

  // Small jobs do not keep a large one out for ever.
  for (const char* job : {"a1", "a2", "a5-small"}) cluster.Exit({job, 0});
  CHECK(cluster.ByJob() == Counts{{"a3", 1}, {"a6-small", 1}, {"a7-small", 1}});
}

TEST_CASE("adopted containers count towards shares and room") {
  Cluster cluster;
  cluster.AddNode("node", 5);
  for (const char* job : {"a1", "b1"}) cluster.AddJob(job, 9);
  for (const Id& id : {Id{"a1", 100}, Id{"a1", 101}, Id{"ended", 1}})
    cluster.scheduler.Adopt(id, "node", 128);
  cluster.Pass(0s);
  CHECK(cluster.ByJob() == Counts{{"b1", 2}});
  CHECK(cluster.scheduler.RemoveNode("node").size() == 5);
}

// Jobs arrive in any order, and tasks end at random. Returns the cores of each node.
Counts Churn(Cluster& cluster, uint64_t largest_mb, int tasks_per_job) {
  Counts cores;
  for (int node = *rc::gen::inRange(1, 5); node > 0; --node) {
    cluster.AddNode(std::to_string(node), cores[std::to_string(node)] = *rc::gen::inRange(1, 7));
  }
  for (int job = *rc::gen::inRange(1, 8); job > 0; --job) {
    const std::string name = *rc::gen::element('a', 'b', 'c') + std::to_string(job);
    cluster.AddJob(name);
    const uint64_t memory_mb = *rc::gen::inRange<uint64_t>(128, largest_mb + 1);
    for (int task = 0; task < tasks_per_job; ++task) {
      cluster.Ask(name, std::to_string(*rc::gen::inRange(0, 6)), memory_mb);
    }
    cluster.Pass(std::chrono::milliseconds(*rc::gen::inRange(0, 8000)));
    if (!cluster.running.empty() && *rc::gen::arbitrary<bool>()) cluster.Exit(cluster.running.begin()->first);
  }
  return cores;
}

TEST_CASE("the scheduler") {
  rc::prop("settles at equal shares while no task ends", [] {
    Cluster cluster;
    const Counts cores = Churn(cluster, 128, 100);
    for (int round = 0; round < 10; ++round) cluster.Pass(5s);
    RC_ASSERT(cluster.Pass(1h) == 0);
    RC_ASSERT(cluster.ByNode() == cores);
    std::map<char, std::vector<int>> by_user;
    for (const auto& [job, count] : cluster.ByJob()) by_user[job[0]].push_back(count);
    std::vector<int> totals;
    for (const auto& [user, counts] : by_user) {
      RC_ASSERT(std::ranges::max(counts) - std::ranges::min(counts) <= 1);
      totals.push_back(std::accumulate(counts.begin(), counts.end(), 0));
    }
    RC_ASSERT(std::ranges::max(totals) - std::ranges::min(totals) <= 1);
  });

  rc::prop("overfills no node, and gives every ask its turn", [] {
    constexpr uint64_t kTaskMemoryMb = 4096 - 512;
    Cluster cluster;
    Counts cores = Churn(cluster, kTaskMemoryMb, 10);
    for (cluster.Pass(5s); !cluster.running.empty(); cluster.Pass(2s)) {
      std::map<std::string, uint64_t> used_mb;
      for (const auto& [id, grant] : cluster.running) used_mb[grant.node] += grant.ask.memory_mb();
      for (const auto& [node, count] : cluster.ByNode()) {
        RC_ASSERT(count <= cores[node]);
        RC_ASSERT(used_mb[node] <= kTaskMemoryMb);
      }
      cluster.Exit(
          std::next(cluster.running.begin(), *rc::gen::inRange<int>(0, cluster.running.size()))->first);
    }
    cluster.AddJob("z-probe", 1, kTaskMemoryMb);
    cluster.Pass(0s);
    RC_ASSERT(cluster.ByJob() == (Counts{{"z-probe", 1}}));
    RC_ASSERT(!cluster.scheduler.HoldsUpOthers("z-probe"));  // So nobody else is waiting.
  });
}

}  // namespace
}  // namespace howdah::mapreduce
