#include "cli/cluster/daemons.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "cli/cluster/members.h"
#include "cli/cluster/settings.h"
#include "cli/cluster/zookeeper.h"
#include "cli/pid_lock.h"
#include "client/hdfs/hdfs_file_system.h"
#include "common/error.h"
#include "common/text.h"
#include "common/users.h"
#include "mapreduce/daemons.h"

namespace howdah::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto kStartPatience = 60s;
constexpr auto kStopPatience = 35s;  // A daemon gives itself 30.
constexpr auto kPollInterval = 3ms;

std::vector<Node> WithRoles(std::vector<Node> nodes, std::initializer_list<Role> roles) {
  std::erase_if(nodes, [&](const Node& node) { return std::ranges::count(roles, node.role) == 0; });
  return nodes;
}

// Shows the end of what a daemon printed since `start`.
void ShowLog(const File& log, uint64_t start) {
  constexpr uint64_t kMostBytes = 4096;
  const uint64_t size = log.Size();
  std::string text(std::min(size - std::min(size, start), kMostBytes), '\0');
  log.ReadAt(size - text.size(), text);
  for (const std::string_view line : Split(text, '\n')) {
    if (!line.empty()) fmt::print(stderr, "  {}\n", Printable(line));
  }
}

}  // namespace

Daemons::Daemons(const Plan& plan, Config overrides)
    : plan_(plan), shared_(Config::Load(plan.conf_folder())), overrides_(std::move(overrides)) {
  CreateFolders(plan.log_folder(), 0700);
  CreateFolders(plan.lock_folder(), 0700);
}

Daemons::Child Daemons::Spawn(const Node& node, const std::vector<std::string>& options) const {
  std::vector<std::string> arguments = {"--config",       plan_.conf_folder(), node.command(),
                                        "--lock",         plan_.LockOf(node),  "--log",
                                        plan_.LogOf(node)};
  for (const Config& settings : {NodeSettings(plan_, node, shared_), overrides_}) {
    for (const auto& [key, value] : settings.entries())
      arguments.push_back(fmt::format("-D{}={}", key, value));
  }
  arguments.insert(arguments.end(), options.begin(), options.end());
  if (node.role == Role::kZooKeeper) {
    RequireZooKeeper();
    arguments = {"cluster", "zookeeper", "--dir", plan_.folder};
  }
  File log = File::Open(plan_.LogOf(node), O_RDWR | O_CREAT | O_APPEND);
  const uint64_t log_start = log.Size();
  return {Process::Spawn(std::move(arguments), log), std::move(log), log_start};
}

void Daemons::FormatNameNode() {
  // An earlier try may have been cut short. It cannot have stored anything, as no daemon ran after it.
  const Child child = Spawn(plan_.Find(Role::kNameNode), {"-format", "-force"});
  const std::string failure = child.process.Failure();
  if (failure.empty()) return;
  ShowLog(child.log, child.log_start);
  throw Error(ErrorCode::kIo, "formatting the NameNode " + failure);
}

bool Daemons::IsRunning(const Node& node) const { return PidLockHolder(plan_.LockOf(node)).has_value(); }

// One that was started here counts even if it has died, so that the wait goes on and reports that.
size_t Daemons::CountRunning(Role role) const {
  return std::ranges::count_if(plan_.nodes, [&](const Node& node) {
    return node.role == role && (children_.contains(node.name()) || IsRunning(node));
  });
}

// Called again and again, so a daemon that was still dying at the first look is started too.
void Daemons::KeepAlive(const std::vector<Node>& nodes) {
  for (const auto& [name, child] : children_) {
    if (!child.process.WaitForEnd(0ms)) continue;
    ShowLog(child.log, child.log_start);
    const std::string failure = child.process.Failure();
    throw Error(ErrorCode::kIo, fmt::format("{} {} while starting; its log is {}", name,
                                            failure.empty() ? "stopped" : failure, child.log.name()));
  }
  for (const Node& node : nodes) {
    if (children_.contains(node.name()) || IsRunning(node)) continue;
    RequireFreePorts(plan_, node);
    children_.emplace(node.name(), Spawn(node, {}));
  }
}

std::optional<std::string> Daemons::TryToAwait(const std::vector<Node>& nodes, const std::string& goal,
                                               const std::function<bool()>& reached) {
  const auto deadline = std::chrono::steady_clock::now() + kStartPatience;
  std::string obstacle;
  while (std::chrono::steady_clock::now() < deadline) {
    KeepAlive(nodes);
    try {
      if (reached()) return std::nullopt;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kUnavailable && error.code() != ErrorCode::kRetriable) throw;
      obstacle = fmt::format(" ({})", error.what());
    }
    std::this_thread::sleep_for(kPollInterval);
  }
  return fmt::format("waited {} s for {}{}; see the logs in {}", kStartPatience.count(), goal, obstacle,
                     plan_.log_folder());
}

void Daemons::Await(const std::vector<Node>& nodes, const std::string& goal,
                    const std::function<bool()>& reached) {
  if (const auto failure = TryToAwait(nodes, goal, reached)) throw Error(ErrorCode::kUnavailable, *failure);
}

void Daemons::AwaitPorts(const std::vector<Node>& nodes) {
  for (const Node& node : nodes) {
    Await(nodes, node.name() + " to listen",
          [&] { return IsRunning(node) && Socket::Connect(node.rpc(), 1s).is_open(); });
  }
}

std::optional<Node> Daemons::FindActive(Role role) const {
  for (const Node& node : WithRoles(plan_.nodes, {role})) {
    if (IsRunning(node) && (!plan_.is_ha() || AskState(plan_, node) == "active")) return node;
  }
  return std::nullopt;
}

bool Daemons::AwaitNameNode(const std::vector<Node>& nodes) {
  const auto has_active = [&] { return FindActive(Role::kNameNode).has_value(); };
  const size_t electors =
      CountRunning(Role::kZooKeeper) + CountRunning(Role::kNameNode) + CountRunning(Role::kSecondary);
  if (electors < 4) return has_active();
  std::optional<std::string> impasse;
  Await(nodes, "a NameNode to become active", [&] {
    if (has_active()) return true;
    impasse = WhyOperatorIsNeeded(plan_, WithRoles(plan_.nodes, {Role::kNameNode, Role::kSecondary}));
    return impasse.has_value();
  });
  // The daemons have to stay up for the operator's command.
  if (impasse) fmt::print(stderr, "howdah: no NameNode is active: {}\n", Printable(*impasse));
  return !impasse;
}

// So that the next daemon of a rolling restart may be stopped. A large namespace takes longer to copy than
// anyone wants to wait, which is no reason to stop.
void Daemons::AwaitFollowers(const std::vector<Node>& nodes) {
  const std::vector<Node> members = WithRoles(nodes, {Role::kNameNode, Role::kSecondary});
  if (!plan_.is_ha() || members.empty()) return;
  const auto failure = TryToAwait(nodes, "the members to catch up", [&] {
    const std::optional<Node> active = FindActive(Role::kNameNode);
    return active && AreInSync(plan_, *active, members);
  });
  if (failure) fmt::print(stderr, "howdah: {}, and `howdah haadmin -members`\n", *failure);
}

bool Daemons::AwaitFileSystem(const std::vector<Node>& nodes) {
  if (!AwaitNameNode(nodes)) return false;
  AwaitFollowers(nodes);
  const Path root = Path::Resolve(plan_.file_system(), shared_);
  const auto file_system = ConnectHdfs(root, shared_);
  Await(nodes, "the DataNodes to join",
        [&] { return file_system->CountLiveDataNodes() >= CountRunning(Role::kDataNode); });
  try {
    file_system->CreateFolders(root / "tmp", 01777);
    file_system->CreateFolders(root / "user" / CurrentUserName());
  } catch (const Error& error) {
    // The daemons have to stay up for the operator to end safe mode.
    if (error.code() != ErrorCode::kSafeMode) throw;
    fmt::print(stderr, "howdah: {}\n", error.what());
    return false;
  }
  return true;
}

void Daemons::AwaitNodeManagers(const std::vector<Node>& nodes) {
  if (CountRunning(Role::kResourceManager) == 0) return;
  if (plan_.is_ha() && CountRunning(Role::kZooKeeper) == 0) return;
  Await(nodes, "the NodeManagers to join", [&] {
    return std::cmp_greater_equal(mapreduce::CountNodeManagers(shared_), CountRunning(Role::kNodeManager));
  });
}

void Daemons::Start(const std::vector<Node>& nodes) {
  // A worker that finds its master listening joins at once, with no pause before a second try.
  AwaitPorts(WithRoles(nodes, {Role::kZooKeeper}));
  AwaitPorts(WithRoles(nodes, {Role::kNameNode}));
  AwaitPorts(WithRoles(nodes, {Role::kSecondary, Role::kDataNode}));
  const bool has_files = AwaitFileSystem(
      WithRoles(nodes, {Role::kZooKeeper, Role::kNameNode, Role::kSecondary, Role::kDataNode}));
  AwaitPorts(WithRoles(nodes, {Role::kResourceManager}));
  AwaitPorts(WithRoles(nodes, {Role::kNodeManager}));
  // A ResourceManager keeps its state in the file system.
  if (has_files) return AwaitNodeManagers(nodes);
  // A NameNode listens before it opens its store, so it may have died since, and must not pass for stopped.
  AwaitPorts(WithRoles(nodes, {Role::kNameNode}));
}

void Daemons::StopStarted() const {
  std::vector<Node> started = plan_.nodes;
  std::erase_if(started, [&](const Node& node) { return !children_.contains(node.name()); });
  StopDaemons(plan_, started);
  // One that has not taken its lock yet has not begun to serve either.
  for (const auto& [name, child] : children_) child.process.Signal(SIGKILL);
  for (const auto& [name, child] : children_) child.process.WaitForEnd(kStopPatience);
}

void StopDaemons(const Plan& plan, const std::vector<Node>& nodes) {
  for (const Role role : {Role::kNodeManager, Role::kResourceManager, Role::kDataNode, Role::kSecondary,
                          Role::kNameNode, Role::kZooKeeper}) {
    std::map<std::string, Process> running;
    for (const Node& node : WithRoles(nodes, {role})) {
      if (auto process = Process::Holding(plan.LockOf(node)))
        running.emplace(node.name(), *std::move(process));
    }
    for (const auto& [name, process] : running) {
      process.Signal(SIGTERM);
      process.Signal(SIGCONT);
    }
    for (const auto& [name, process] : running) {
      if (process.WaitForEnd(kStopPatience)) continue;
      fmt::print(stderr, "{} did not stop within {} s; killing it\n", name, kStopPatience.count());
      process.Signal(SIGKILL);
      if (!process.WaitForEnd(kStopPatience)) {
        throw Error(ErrorCode::kIo, name + " does not end even when killed; its disk may be stuck");
      }
    }
  }
}

void RequireFreePorts(const Plan& plan, const Node& node) {
  const std::string advice = plan.formatted
                                 ? fmt::format("the port of {} in cluster.json{}", node.name(),
                                               node.role == Role::kDataNode || node.role == Role::kNodeManager
                                                   ? ""
                                                   : " and in " + plan.conf_folder())
                                 : "it with --port (0 picks a free one)";
  const Listener rpc(node.rpc(), advice);
  const Listener data(node.data(), advice);
  const Listener http(node.http(), advice);
}

}  // namespace howdah::cli
