// Loads a NameNode, Howdah's or HDFS's, and checks each reply. Prints the seconds that the calls took.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <map>
#include <ranges>
#include <thread>

#include "tests/bench/load/simulated_datanode.h"
#include "tests/bench/load/steps.h"

namespace howdah::bench {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

constexpr const char* kUsage = R"(Usage: bench_load HOST:PORT COMMAND ARGUMENT...
  mkdirs|create|rename|delete FOLDER COUNT  changes COUNT names; rename follows create, and delete rename
  expect FOLDER COUNT KINDS                 requires just these: d from mkdirs, f from create, r from rename
  await-nodes COUNT                         waits until the NameNode answers, with COUNT DataNodes
On a namespace of FILES prepared files:
  stat|locate|list FILES COUNT SEED         COUNT lookups at random
  await-file FILES SEED                     waits until a file's block has a location
For Howdah only, with the cluster key in CONF and the list of blocks in the file BLOCKS:
  prepare CONF BLOCKS FILES                 adds files until there are FILES
  datanodes CONF BLOCKS                     stands for the DataNodes until standard input ends
)";

using Arguments = std::vector<std::string>;

void PrintSecondsSince(steady_clock::time_point start) {
  fmt::print("{}\n", std::chrono::duration<double>(steady_clock::now() - start).count());
}

void Time(const Endpoint& namenode, uint64_t count, const std::vector<Step>& steps) {
  CallWindow window(namenode);
  const auto start = steady_clock::now();
  window.Run(0, count, steps);
  const std::chrono::duration<double> taken = steady_clock::now() - start;
  fmt::print("{} {}\n", taken.count(), count == 0 ? 0 : window.Latency(0.99).count());
}

void RunMkdirs(const Endpoint& namenode, const Arguments& words) {
  Time(namenode, std::stoull(words[1]), {Mkdirs(Names(words[0], 'd'))});
}

void RunCreate(const Endpoint& namenode, const Arguments& words) {
  std::vector<NewFile> made(std::stoull(words[1]));
  const NewFiles files = [&](uint64_t item) -> NewFile& { return made[item]; };
  const Namer path = Names(words[0], 'f');
  Time(namenode, made.size(), {Create(path, files), Complete(path, files)});
}

void RunRename(const Endpoint& namenode, const Arguments& words) {
  proto::RenameRequest request;
  const auto move = [&, from = Names(words[0], 'f'),
                     to = Names(words[0], 'r')](uint64_t item) -> const rpc::Message& {
    request.set_from(from(item));
    request.set_to(to(item));
    return request;
  };
  Time(namenode, std::stoull(words[1]), {{"rename", move, ExpectingTrue()}});
}

void RunDelete(const Endpoint& namenode, const Arguments& words) {
  proto::DeleteRequest request;
  request.set_recursive(false);
  Time(namenode, std::stoull(words[1]),
       {{"delete", WithPath(request, Names(words[0], 'r')), ExpectingTrue()}});
}

void RunExpect(const Endpoint& namenode, const Arguments& words) {
  const std::string& kinds = words[2];
  const auto matches = [&](uint64_t folder, const auto& entries) {
    const auto is_right = [&](uint64_t place) {
      const char kind = kinds[place / kFolderSize];
      return entries[place].name ==
                 fmt::format("{}{:08}", kind, folder * kFolderSize + place % kFolderSize) &&
             (entries[place].type == proto::FileStatus::FOLDER) == (kind == 'd');
    };
    return entries.size() == kinds.size() * kFolderSize &&
           std::ranges::all_of(std::views::iota(size_t{0}, entries.size()), is_right);
  };
  Time(namenode, std::stoull(words[1]) / kFolderSize,
       {List([&](uint64_t folder) { return fmt::format("{}/{}", words[0], folder); }, matches)});
}

void RunStat(const Endpoint& namenode, const Arguments& words) {
  const auto file = RandomFiles(std::stoull(words[0]), std::stoull(words[2]));
  Time(namenode, std::stoull(words[1]),
       {{"getFileInfo",
         WithPath(proto::PathRequest(), [=](uint64_t item) { return PreparedPath(file(item)); }),
         Expecting<proto::FileStatusResponse>([=](uint64_t item, const auto& response) {
           return response.status().length() == PreparedLength(file(item));
         })}});
}

void RunLocate(const Endpoint& namenode, const Arguments& words) {
  Time(namenode, std::stoull(words[1]),
       {Locate(RandomFiles(std::stoull(words[0]), std::stoull(words[2])), kReplication)});
}

void RunList(const Endpoint& namenode, const Arguments& words) {
  const auto file = RandomFiles(std::stoull(words[0]), std::stoull(words[2]));
  const auto matches = [=](uint64_t item, const auto& entries) {
    uint64_t next = file(item) / kFolderSize * kFolderSize;
    if (entries.size() != kFolderSize || entries[0].name != PreparedName(next)) return false;
    return std::ranges::all_of(entries,
                               [&](const auto& entry) { return entry.length == PreparedLength(next++); });
  };
  Time(namenode, std::stoull(words[1]),
       {List([=](uint64_t item) { return PreparedFolder(file(item)); }, matches)});
}

void Await(const Endpoint& namenode, const Step& step) {
  const auto start = steady_clock::now();
  while (true) {
    try {
      return Time(namenode, 1, {step});
    } catch (const Error&) {
      if (steady_clock::now() - start > 10min) throw;
      // Short enough not to show in the result, and long enough to leave the cores to the server.
      std::this_thread::sleep_for(2ms + (steady_clock::now() - start) / 100);
    }
  }
}

void RunAwaitFile(const Endpoint& namenode, const Arguments& words) {
  Await(namenode, Locate(RandomFiles(std::stoull(words[0]), std::stoull(words[1])), 1));
}

void RunAwaitNodes(const Endpoint& namenode, const Arguments& words) {
  proto::GetDatanodeReportRequest request;
  request.set_filter(proto::GetDatanodeReportRequest::LIVE);
  const auto enough = [count = std::stoi(words[0])](uint64_t, const auto& response) {
    return std::ranges::count_if(response.nodes(), &proto::DataNodeInfo::remaining) >= count;
  };
  Await(namenode, {"getDatanodeReport", [&](uint64_t) -> const rpc::Message& { return request; },
                   Expecting<proto::GetDatanodeReportResponse>(enough)});
}

std::vector<Replica> LoadReplicas(const std::string& path) {
  std::vector<Replica> replicas(std::filesystem::file_size(path) / sizeof(Replica));
  std::ifstream(path, std::ios::binary)
      .read(reinterpret_cast<char*>(replicas.data()),
            std::ssize(replicas) * std::streamsize{sizeof(Replica)});
  return replicas;
}

void RunPrepare(const Endpoint& namenode, const Arguments& words) {
  const auto start = steady_clock::now();
  const auth::Token token = DaemonToken(words[0]);
  std::array<SimulatedDataNode, kReplication> datanodes{
      {{namenode, token, 1}, {namenode, token, 2}, {namenode, token, 3}}};
  for (SimulatedDataNode& datanode : datanodes) datanode.Register();
  std::ofstream blocks(words[1], std::ios::binary | std::ios::app);
  blocks.exceptions(std::ios::failbit | std::ios::badbit);
  const auto report = [&](std::span<const NewFile> batch) {
    std::vector<Replica> replicas;
    for (const NewFile& file : batch) replicas.push_back(Replica::Of(file.block));
    std::ranges::sort(replicas, {}, &Replica::block_id);
    for (SimulatedDataNode& datanode : datanodes) {
      datanode.ReportNew(replicas);
      datanode.Heartbeat();
    }
    blocks.write(reinterpret_cast<const char*>(replicas.data()),
                 std::ssize(replicas) * std::streamsize{sizeof(Replica)});
  };
  AddPreparedFiles(namenode, std::filesystem::file_size(words[1]) / sizeof(Replica), std::stoull(words[2]),
                   report);
  blocks.close();
  PrintSecondsSince(start);
}

// Each node prints a line when it has sent a full report, which it does after every start of the NameNode.
void RunDataNodes(const Endpoint& namenode, const Arguments& words) {
  const auth::Token token = DaemonToken(words[0]);
  const std::vector<Replica> replicas = LoadReplicas(words[1]);
  const auto serve = [&](const std::stop_token& stop, int number) {
    SimulatedDataNode datanode(namenode, token, number);
    for (; !stop.stop_requested(); std::this_thread::sleep_for(100ms)) {
      try {
        datanode.Register();
        datanode.ReportAll(replicas);
        fmt::print("reported\n");
        std::fflush(stdout);
        for (; !stop.stop_requested(); std::this_thread::sleep_for(100ms)) datanode.Heartbeat();
      } catch (const Error& error) {
        if (error.code() != ErrorCode::kUnavailable && error.code() != ErrorCode::kRetriable) throw;
      }
    }
  };
  std::vector<std::jthread> threads;
  for (int number = 1; number <= kReplication; ++number) threads.emplace_back(serve, number);
  while (std::getchar() != EOF) {
  }
}

int Main(const Arguments& words) {
  struct Command {
    size_t argument_count;
    void (*run)(const Endpoint&, const Arguments&);
  };
  const std::map<std::string, Command> commands = {
      {"mkdirs", {2, RunMkdirs}},          {"create", {2, RunCreate}},   {"rename", {2, RunRename}},
      {"delete", {2, RunDelete}},          {"expect", {3, RunExpect}},   {"stat", {3, RunStat}},
      {"locate", {3, RunLocate}},          {"list", {3, RunList}},       {"await-file", {2, RunAwaitFile}},
      {"await-nodes", {1, RunAwaitNodes}}, {"prepare", {3, RunPrepare}}, {"datanodes", {2, RunDataNodes}}};
  const auto command = words.size() < 2 ? commands.end() : commands.find(words[1]);
  if (command == commands.end() || words.size() - 2 != command->second.argument_count) {
    std::fputs(kUsage, stderr);
    return 2;
  }
  command->second.run(Endpoint::Parse(words[0]), {words.begin() + 2, words.end()});
  return 0;
}

}  // namespace
}  // namespace howdah::bench

int main(int argc, char** argv) try {
  return howdah::bench::Main({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench_load: %s\n", error.what());
  return 1;
}
