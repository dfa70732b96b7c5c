// Usage: bench_datanodes HOST:PORT CONF RACKS
//
// Stands for a DataNode at each address of the topology table RACKS. Each has a thread and connections of its
// own, heartbeats as a real one does, and copies a block in no time. Commands are as console.h says:
//
//   start              registers the nodes
//   write FILES        files of one block, wherever the NameNode puts them
//   heartbeats ROUNDS  only waits
//   probe ROUNDS       as long, with a client at work, as the ones below have
//   report             all nodes send a full report at once
//   stop-rack          the first node's rack hangs up; gives the number of blocks that it had
//   await-queue        until the NameNode counts just those as short of replicas; no copy ends meanwhile
//   repair             until each has been copied; gives the number of copies
//   check              every block has three replicas, in two racks at least, and the NameNode lists them
#include <atomic>
#include <deque>
#include <fstream>
#include <map>
#include <set>
#include <unordered_map>

#include "common/descriptor_limit.h"
#include "common/proto/admin_protocol.pb.h"
#include "common/proto/protocols.h"
#include "tests/bench/fleet/console.h"
#include "tests/bench/load/simulated_datanode.h"
#include "tests/bench/load/steps.h"

namespace howdah::bench {
namespace {

using namespace std::chrono_literals;
using Copy = proto::HeartbeatResponse::Copy;

struct Node {
  Node(const Endpoint& namenode, const auth::Token& token, int number, const std::string& ip,
       std::string rack)
      : link(namenode, token, number, ip), rack(std::move(rack)) {}

  void Store(std::span<const Replica> added) {
    const std::lock_guard lock(mutex);
    replicas.insert(replicas.end(), added.begin(), added.end());
    link.ReportNew(added);
  }

  void ReportAll() {
    const std::lock_guard lock(mutex);
    std::ranges::sort(replicas, {}, &Replica::block_id);
    link.ReportAll(replicas);
  }

  SimulatedDataNode link;
  const std::string rack;
  std::atomic<bool> is_stopped = false;
  std::mutex mutex;  // A node has one report in flight.
  std::vector<Replica> replicas;
};

class Fleet {
 public:
  Fleet(const Endpoint& namenode, const std::string& conf, const std::string& racks)
      : namenode_(namenode),
        interval_(Config::Load(conf).GetDuration("dfs.heartbeat.interval", 3s, 1s)),
        client_({.role = "NameNode", .address = namenode, .protocol = std::string(proto::kClientProtocol)}),
        window_(namenode) {
    const auth::Token token = DaemonToken(conf);
    std::ifstream table(racks);
    for (std::string ip, rack; table >> ip >> rack;)
      nodes_.emplace_back(namenode, token, nodes_.size() + 1, ip, rack);
  }

  [[noreturn]] void Serve() {
    console_.Serve([this](const std::string& command, uint64_t number) {
      if (command == "start") return Start();
      if (command == "write") return Write(number);
      if (command == "heartbeats") return AwaitHeartbeats(number, {});
      if (command == "probe") return AwaitHeartbeats(number, probe_);
      if (command == "report") return Report();
      if (command == "stop-rack") return StopRack();
      if (command == "await-queue") return AwaitQueue();
      if (command == "repair") return Repair();
      Require(command == "check", "there is no command " + command);
      return Check();
    });
  }

 private:
  Node& AtPort(uint32_t port) { return nodes_.at(port - 1); }

  uint64_t Start() {
    for (size_t index = 0; index < nodes_.size(); ++index) {
      nodes_[index].link.Register();
      nodes_[index].ReportAll();
      threads_.emplace_back(OrExit, [this, index] {
        std::this_thread::sleep_for(interval_ * index / nodes_.size());  // Real ones are not in step.
        Heartbeat(nodes_[index]);
      });
    }
    window_.Run(0, 1,
                {Mkdirs(Names("/login", 'd'))});  // A connection that has not logged in would be closed.
    return nodes_.size();
  }

  void Heartbeat(Node& node) try {
    for (;; ++heartbeats_) {
      const auto orders = node.link.Heartbeat(interval_);
      if (orders.copies().empty()) continue;
      std::vector<Copy> copies(orders.copies().begin(), orders.copies().end());
      if (std::unique_lock lock(mutex_); is_copying_) {
        lock.unlock();
        Carry(node, copies);
      } else {
        std::ranges::move(copies, std::back_inserter(held_[&node]));
      }
    }
  } catch (const Error&) {
    if (!node.is_stopped) throw;
  }

  void Carry(Node& source, std::span<const Copy> copies) {
    for (const Copy& copy : copies) {
      Node& target = AtPort(copy.targets(0).id().transfer_port());
      Require(!target.is_stopped, "a copy is to go to a lost node");
      target.Store(std::array{Replica::Of(copy.block())});
    }
    const std::lock_guard lock(source.mutex);
    source.link.ReportCopied(copies);
    copies_ += copies.size();
  }

  uint64_t Write(uint64_t files) {
    AddPreparedFiles(namenode_, files_, files_ + files, [this](std::span<const NewFile> batch) {
      std::map<uint32_t, std::vector<Replica>> by_port;
      for (const NewFile& file : batch) {
        for (const uint32_t port : file.ports) by_port[port].push_back(Replica::Of(file.block));
      }
      for (const auto& [port, replicas] : by_port) AtPort(port).Store(replicas);
    });
    files_ += files;
    return files;
  }

  uint64_t AwaitHeartbeats(uint64_t rounds, const std::function<void()>& probe) {
    const uint64_t before = heartbeats_;
    console_.Await([&] { return heartbeats_ - before >= rounds * nodes_.size(); }, probe);
    return heartbeats_ - before;
  }

  uint64_t Report() {
    std::atomic<size_t> done = 0;
    std::vector<std::jthread> reporters;
    reporters.reserve(nodes_.size());
    for (Node& node : nodes_) {
      reporters.emplace_back(OrExit, [&] {
        node.ReportAll();
        ++done;
      });
    }
    OrExit([&] { console_.Await([&] { return done == nodes_.size(); }, probe_); });
    Require(CountShortBlocks() == 0, "blocks are short of replicas after the reports");
    return nodes_.size();
  }

  uint64_t StopRack() {
    std::set<uint64_t> blocks;
    for (Node& node : nodes_) {
      if (node.rack != nodes_.front().rack) continue;
      node.is_stopped = true;
      node.link.HangUp();
      for (const Replica& replica : node.replicas) blocks.insert(replica.block_id);
      lost_replicas_ += node.replicas.size();
    }
    return short_blocks_ = blocks.size();
  }

  uint64_t AwaitQueue() {
    console_.Await([this] { return CountShortBlocks() == short_blocks_; }, probe_);
    return short_blocks_;
  }

  uint64_t Repair() {
    {
      const std::lock_guard lock(mutex_);
      is_copying_ = true;
    }
    for (const auto& [source, copies] : held_) Carry(*source, copies);
    console_.Await([this] { return copies_ >= lost_replicas_ && CountShortBlocks() == 0; }, probe_);
    return copies_;
  }

  uint64_t Check() {
    struct Holders {
      const std::string* rack = nullptr;
      bool has_another_rack = false;
      int count = 0;
    };
    std::unordered_map<uint64_t, Holders> blocks(files_);
    for (Node& node : nodes_) {
      if (node.is_stopped) continue;
      const std::lock_guard lock(node.mutex);
      for (const Replica& replica : node.replicas) {
        Holders& holders = blocks[replica.block_id];
        holders.has_another_rack |= holders.rack != nullptr && *holders.rack != node.rack;
        holders.rack = &node.rack;
        ++holders.count;
      }
    }
    Require(blocks.size() == files_, "a block is lost");
    for (const auto& [id, holders] : blocks) {
      Require(holders.count == kReplication && holders.has_another_rack,
              fmt::format("block {} has {} replicas, or just one rack", id, holders.count));
    }
    window_.Run(0, std::min<uint64_t>(files_, 100'000), {Locate(RandomFiles(files_, 1), kReplication)});
    return files_;
  }

  uint64_t CountShortBlocks() {
    const auto stats =
        client_.Call<proto::GetFsReplicatedBlockStatsResponse>("getFsReplicatedBlockStats", proto::Nothing());
    Require(stats.missing() == 0, "a block is missing");
    return stats.under_replicated();
  }

  const Endpoint namenode_;
  const std::chrono::milliseconds interval_;
  rpc::Client client_;
  CallWindow window_;
  Console console_;
  std::deque<Node> nodes_;
  std::vector<std::jthread> threads_;
  uint64_t files_ = 0;
  uint64_t short_blocks_ = 0;
  uint64_t lost_replicas_ = 0;
  uint64_t probes_ = 0;
  // A lookup and then a change.
  const std::function<void()> probe_ = [this] {
    window_.Run(probes_, probes_ + 1, {Locate(RandomFiles(files_, 0), 1), Mkdirs(Names("/probes", 'd'))});
    ++probes_;
  };
  std::atomic<uint64_t> heartbeats_ = 0;
  std::atomic<uint64_t> copies_ = 0;
  std::mutex mutex_;  // Guards the two below.
  bool is_copying_ = false;
  std::map<Node*, std::vector<Copy>> held_;
};

}  // namespace
}  // namespace howdah::bench

int main(int argc, char** argv) {
  howdah::bench::OrExit([&] {
    howdah::bench::Require(argc == 4, "usage: bench_datanodes HOST:PORT CONF RACKS");
    howdah::RaiseDescriptorLimit();
    howdah::bench::Fleet(howdah::Endpoint::Parse(argv[1]), argv[2], argv[3]).Serve();
  });
}
