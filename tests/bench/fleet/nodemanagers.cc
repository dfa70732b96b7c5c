// Usage: bench_nodemanagers CONF KEY_FILE NODES
//
// Stands for NodeManagers that run nothing, and for the AppMasters of jobs on them. Each has a thread and
// connections of its own. A task names three nodes at random, and takes a container of its own. Commands are
// as console.h says:
//
//   start              registers the nodes, and waits until there is no other
//   heartbeats ROUNDS  only waits
//   jobs TASKS         ten jobs share so many tasks of a second, and run to their end
//   fill MEMORY_MB     ten jobs take all room with endless tasks of that size, and ask for as much again
//   preempt            another job arrives; until it has an eleventh of the room
//   end                ends the jobs
#include <atomic>
#include <deque>
#include <map>
#include <random>

#include "common/descriptor_limit.h"
#include "mapreduce/proto/containers.pb.h"
#include "mapreduce/proto/protocols.h"
#include "mapreduce/resource_manager/addresses.h"
#include "mapreduce/resource_manager/attempt_token.h"
#include "mapreduce/submit/manager_client.h"
#include "tests/bench/fleet/console.h"

namespace howdah::bench {
namespace {

namespace pb = mapreduce::pb;
using namespace std::chrono_literals;
using mapreduce::kMasterContainer;
using std::chrono::steady_clock;
using ContainerId = std::pair<std::string, uint64_t>;

constexpr uint32_t kCores = 16;
constexpr uint64_t kMemoryMb = 64 << 10;
constexpr uint64_t kTaskMemoryMb = kMemoryMb / 8 * 7;  // The rest is for AppMasters.
constexpr uint64_t kJobs = 10;
constexpr uint64_t kMostOpenAsks = 4096;  // As a real AppMaster has.

std::string PlaceOf(size_t node) { return fmt::format("127.1.{}.{}", node / 250, node % 250 + 1); }

struct Job {
  uint64_t tasks = 0;
  uint64_t memory_mb = 0;
  bool is_endless = false;
  // These are set by the nodes.
  std::atomic<bool> has_master = false;
  auth::Token token;
  std::atomic<uint64_t> started = 0;
  std::atomic<uint64_t> running = 0;

  std::atomic<bool> must_end = false;
  std::atomic<bool> has_ended = false;
  std::jthread master;
};

struct Node {
  explicit Node(rpc::ClientOptions options) : manager(std::move(options)) {}

  rpc::Client manager;
  pb::Node offer;
  std::atomic<uint64_t> epoch = 0;
  std::mutex mutex;
  std::map<ContainerId, uint64_t> memory_mb;  // Of its containers; AppMasters count none.
};

class Fleet {
 public:
  Fleet(const Config& config, size_t size) : config_(config), client_(config) {
    rpc::ClientOptions options = OptionsFor(mapreduce::kNodeProtocol);
    options.token = auth::MakeDaemonToken(auth::ClusterKey::Load(config));
    for (size_t index = 0; index < size; ++index) {
      pb::Node& offer = nodes_.emplace_back(options).offer;
      offer.set_place(PlaceOf(index));
      offer.set_address(offer.place() + ":1");  // Nobody dials it.
      offer.set_cores(kCores);
      offer.set_memory_mb(kMemoryMb);
    }
  }

  [[noreturn]] void Serve() {
    console_.Serve([this](const std::string& command, uint64_t number) {
      if (command == "start") return Start();
      if (command == "heartbeats") return AwaitHeartbeats(number);
      if (command == "jobs") return RunJobs(number);
      if (command == "fill") return Fill(number);
      if (command == "preempt") return Preempt();
      Require(command == "end", "there is no command " + command);
      for (Job* job : active_) job->must_end = true;
      return AwaitEnds();
    });
  }

 private:
  struct Ending {
    steady_clock::time_point due;
    Node* node;
    ContainerId id;
  };

  rpc::ClientOptions OptionsFor(const char* protocol) const {
    rpc::ClientOptions options =
        mapreduce::ResourceManagerOptions(mapreduce::ResourceManagerList(config_), protocol);
    options.retry_for = 1min;
    return options;
  }

  uint64_t Start() {
    for (size_t index = 0; index < nodes_.size(); ++index) {
      threads_.emplace_back(OrExit, [this, index] {
        std::this_thread::sleep_for(1ms * index);  // Real ones are not in step.
        Heartbeat(nodes_[index]);
      });
    }
    threads_.emplace_back(OrExit, [this] { EndTasks(); });
    console_.Await([this] {
      const auto capacity = client_.Call<pb::ClusterCapacity>("capacity", pb::Empty());
      return registered_ == nodes_.size() && capacity.nodes() == nodes_.size() &&
             capacity.slots() == nodes_.size() * kCores;
    });
    return nodes_.size();
  }

  void Heartbeat(Node& node) {
    pb::NodeHeartbeat heartbeat;
    *heartbeat.mutable_node() = node.offer;
    heartbeat.set_session(1);
    node.epoch = node.manager.Call<pb::NodeOrders>("heartbeat", heartbeat).epoch();
    heartbeat.set_epoch(node.epoch);
    for (heartbeat.mutable_holdings();; ++heartbeats_) {
      const auto orders = node.manager.Call<pb::NodeOrders>("heartbeat", heartbeat);
      Require(!orders.must_register() && !orders.must_start_over(),
              "the ResourceManager has given a node up");
      registered_ += heartbeat.has_holdings() ? 1 : 0;
      heartbeat.clear_holdings();
      for (const pb::NodeOrder& order : orders.orders())
        order.has_ask() ? Launch(node, order) : Stop(node, order);
      heartbeat.set_orders_done(heartbeat.orders_done() + orders.orders_size());
    }
  }

  Job& JobOf(const std::string& attempt) {
    const std::lock_guard lock(mutex_);
    return jobs_.at(attempt);
  }

  void Launch(Node& node, const pb::NodeOrder& order) {
    Job& job = JobOf(order.attempt());
    const ContainerId id{order.attempt(), order.ask().id()};
    const bool is_master = id.second == kMasterContainer;
    {
      const std::lock_guard lock(node.mutex);
      Require(node.memory_mb.emplace(id, is_master ? 0 : order.ask().memory_mb()).second,
              "a container is started twice");
      uint64_t tasks = 0;
      uint64_t used_mb = 0;
      for (const auto& [other, memory_mb] : node.memory_mb) {
        tasks += other.second == kMasterContainer ? 0 : 1;
        used_mb += memory_mb;
      }
      Require(tasks <= kCores && used_mb <= kTaskMemoryMb, "a node is overfilled");
    }
    if (is_master) {
      job.token = mapreduce::MakeAttemptToken(order.attempt(), order.user(), order.launch().password());
      job.has_master = true;
      return;
    }
    ++job.started;
    ++job.running;
    const std::lock_guard lock(mutex_);
    if (!job.is_endless) endings_.push_back({steady_clock::now() + 1s, &node, id});
  }

  void Stop(Node& node, const pb::NodeOrder& order) {
    const uint64_t first = order.has_stop_container() ? order.stop_container() : 0;
    Exit(node, order.attempt(), first, order.has_stop_container() ? first : UINT64_MAX);
  }

  // Of the containers from `first` to `last`, those that still run.
  void Exit(Node& node, const std::string& attempt, uint64_t first, uint64_t last) {
    Job& job = JobOf(attempt);
    pb::NodeExits exits;
    {
      const std::lock_guard lock(node.mutex);
      const auto end = node.memory_mb.upper_bound({attempt, last});
      for (auto entry = node.memory_mb.lower_bound({attempt, first}); entry != end;
           entry = node.memory_mb.erase(entry)) {
        pb::ContainerExit& exit = *exits.add_exits();
        exit.set_attempt(attempt);
        exit.set_container(entry->first.second);
        job.running -= exit.container() == kMasterContainer ? 0 : 1;
      }
    }
    if (exits.exits().empty()) return;
    exits.set_address(node.offer.address());
    exits.set_session(1);
    exits.set_epoch(node.epoch);
    node.manager.Call<pb::Empty>("containersExited", exits);
  }

  void EndTasks() {
    while (true) {
      std::unique_lock lock(mutex_);
      if (endings_.empty()) {
        lock.unlock();
        std::this_thread::sleep_for(100ms);
        continue;
      }
      const Ending ending = std::move(endings_.front());
      endings_.pop_front();
      lock.unlock();
      std::this_thread::sleep_until(ending.due);
      Exit(*ending.node, ending.id.first, ending.id.second, ending.id.second);
    }
  }

  Job& Submit(uint64_t tasks, uint64_t memory_mb, bool is_endless) {
    const auto issued = client_.Call<pb::NewApplicationResponse>("newApplication", pb::Empty());
    const std::string attempt = mapreduce::AttemptName(issued.application(), 1);
    std::unique_lock lock(mutex_);
    Job& job = jobs_[attempt];
    job.tasks = tasks;
    job.memory_mb = memory_mb;
    job.is_endless = is_endless;
    lock.unlock();
    pb::Submission submission;
    submission.set_application(issued.application());
    submission.set_ticket(issued.ticket());
    submission.mutable_launch()->set_folder("/tmp/" + issued.application());
    submission.set_size(tasks);
    client_.Call<pb::Empty>("submit", submission);
    job.master = std::jthread(OrExit, [this, &job] { Master(job); });
    return *active_.emplace_back(&job);
  }

  void Master(Job& job) {
    Console().Await([&] { return job.has_master.load(); });
    rpc::ClientOptions options = OptionsFor(mapreduce::kMasterProtocol);
    options.token = job.token;
    rpc::Client manager(options);
    std::minstd_rand random(std::hash<std::string>()(job.token.identifier()));
    pb::ExitQuery query;
    uint64_t asked = 0;
    uint64_t preempted = 0;
    for (uint64_t finished = 0; finished < job.tasks && !job.must_end; std::this_thread::sleep_for(10ms)) {
      pb::MasterUpdate update;
      while (asked < job.tasks + preempted && asked < job.started + kMostOpenAsks) {
        pb::Ask& ask = *update.mutable_demand()->add_asks();
        ask.set_id(++asked);
        ask.set_memory_mb(job.memory_mb);
        for (int i = 0; i < 3; ++i) ask.add_places(PlaceOf(random() % nodes_.size()));
      }
      query.set_epoch(manager.Call<pb::MasterAdvice>("update", update).epoch());
      const auto list = manager.Call<pb::ExitList>("awaitExits", query);
      query.set_known(query.known() + list.exits_size());
      for (const pb::ContainerExit& exit : list.exits()) {
        Require(!exit.has_lost_node(), exit.cause());
        if (!exit.has_started_at()) ++(exit.blameless() ? preempted : finished);
      }
    }
    Require(job.is_endless || job.started == asked, "a job has not had one container for each ask");
    pb::MasterUpdate last;
    last.set_succeeded(true);
    manager.Call<pb::MasterAdvice>("update", last);
    job.has_ended = true;
  }

  uint64_t AwaitHeartbeats(uint64_t rounds) {
    const uint64_t before = heartbeats_;
    console_.Await([&] { return heartbeats_ - before >= rounds * nodes_.size(); });
    return heartbeats_ - before;
  }

  uint64_t Sum(std::atomic<uint64_t> Job::* count) const {
    uint64_t sum = 0;
    for (const Job* job : active_) sum += job->*count;
    return sum;
  }

  uint64_t AwaitEnds() {
    const auto has_ended = [](const Job* job) { return job->has_ended && job->running == 0; };
    console_.Await([&] { return std::ranges::all_of(active_, has_ended); }, probe_);
    const uint64_t started = Sum(&Job::started);
    active_.clear();
    return started;
  }

  uint64_t RunJobs(uint64_t tasks) {
    for (uint64_t job = 0; job < kJobs; ++job) Submit(tasks / kJobs, 512, /*is_endless=*/false);
    return AwaitEnds();
  }

  uint64_t RoomFor(uint64_t memory_mb) const {
    return nodes_.size() * std::min<uint64_t>(kCores, kTaskMemoryMb / memory_mb);
  }

  uint64_t Fill(uint64_t memory_mb) {
    const uint64_t room = RoomFor(memory_mb);
    for (uint64_t job = 0; job < kJobs; ++job) Submit(2 * room / kJobs + 1, memory_mb, /*is_endless=*/true);
    console_.Await([&] { return Sum(&Job::running) == room; }, probe_);
    return room;
  }

  uint64_t Preempt() {
    const uint64_t memory_mb = active_.at(0)->memory_mb;
    const uint64_t share = RoomFor(memory_mb) / (kJobs + 1);
    const Job& job = Submit(share, memory_mb, /*is_endless=*/true);
    console_.Await([&] { return job.running == share; }, probe_);
    return share;
  }

  const Config config_;
  mapreduce::ManagerClient client_;
  const std::function<void()> probe_ = [this] { client_.Call<pb::ApplicationList>("list", pb::ListQuery()); };
  Console console_;
  std::deque<Node> nodes_;
  std::vector<std::jthread> threads_;
  std::vector<Job*> active_;
  std::atomic<uint64_t> registered_ = 0;
  std::atomic<uint64_t> heartbeats_ = 0;
  std::mutex mutex_;                 // Guards the two below.
  std::map<std::string, Job> jobs_;  // By attempt.
  std::deque<Ending> endings_;
};

}  // namespace
}  // namespace howdah::bench

int main(int argc, char** argv) {
  howdah::bench::OrExit([&] {
    howdah::bench::Require(argc == 4, "usage: bench_nodemanagers CONF KEY_FILE NODES");
    howdah::RaiseDescriptorLimit();
    howdah::Config config = howdah::Config::Load(argv[1]);
    config.Set("howdah.cluster.key.file", argv[2]);
    howdah::bench::Fleet(config, std::stoull(argv[3])).Serve();
  });
}
