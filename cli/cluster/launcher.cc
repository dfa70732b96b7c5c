#include "cli/cluster/launcher.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "cli/cluster/daemons.h"
#include "cli/cluster/settings.h"
#include "cli/cluster/zookeeper.h"
#include "cli/pid_lock.h"
#include "common/data_folder.h"
#include "common/error.h"
#include "common/users.h"

namespace howdah::cli {
namespace {

using namespace std::chrono_literals;

constexpr int kDefaultWorkers = 3;

[[noreturn]] void Refuse(const std::string& message) { throw Error(ErrorCode::kInvalidArgument, message); }

// Waits for any other start or stop of this cluster.
DataFolder Claim(const std::string& folder) {
  struct stat status{.st_mode = S_IFDIR | 0755};
  stat(folder.c_str(), &status);
  if (!S_ISDIR(status.st_mode)) Refuse(folder + " is not a folder; choose another --dir");
  const auto deadline = std::chrono::steady_clock::now() + 5min;
  while (true) {
    try {
      return DataFolder(
          {.path = folder, .role = "cluster", .setting = "--dir", .mode = status.st_mode & 07777});
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kAlreadyExists || std::chrono::steady_clock::now() > deadline) throw;
    }
    std::this_thread::sleep_for(10ms);
  }
}

// Daemons of another user, root above all, would leave files that the owner's daemons cannot open.
void RequireOwner(const std::string& folder) {
  struct stat status{};
  if (stat((folder + "/cluster.json").c_str(), &status) == 0 && status.st_uid != geteuid()) {
    Refuse(fmt::format("the cluster in {} belongs to {}; start it as that user", folder,
                       UserName(status.st_uid)));
  }
}

void RequireStopped(const Plan& plan) {
  for (const Node& node : plan.nodes) {
    if (!PidLockHolder(plan.LockOf(node))) continue;
    Refuse(
        fmt::format("{} is running; to turn HA on, first stop the cluster in {}", node.name(), plan.folder));
  }
}

Plan PlanFor(const StartRequest& request, PortPicker& ports) {
  std::optional<Plan> plan = Plan::Load(request.folder);
  if (!plan || !plan->formatted) {
    plan = {.folder = request.folder};
    plan->Grow(request.workers.value_or(kDefaultWorkers), request.port.value_or(kDefaultPort), request.ha,
               ports);
    return *plan;
  }
  const uint16_t port = plan->Find(Role::kNameNode).rpc_port;
  if (request.port.value_or(0) != 0 && request.port != port) {
    Refuse(fmt::format("the cluster in {} has port {}; leave out --port, or choose another --dir",
                       plan->folder, port));
  }
  const int workers = plan->Count(Role::kDataNode);
  if (request.workers.value_or(workers) < workers) {
    Refuse(
        fmt::format("the cluster in {} has {} DataNodes and cannot shrink; leave out --datanodes, or choose "
                    "another --dir",
                    plan->folder, workers));
  }
  if (request.ha && !plan->is_ha()) RequireStopped(*plan);
  plan->Grow(request.workers.value_or(workers), port, request.ha, ports);
  return *plan;
}

}  // namespace

Plan StartCluster(const StartRequest& request) {
  RequireOwner(request.folder);
  if (request.ha) RequireZooKeeper();
  // The daemons act as their own user, whatever the caller's shell says.
  for (const char* variable : {"HADOOP_TOKEN_FILE_LOCATION", "HADOOP_USER_NAME", "HADOOP_PROXY_USER"})
    unsetenv(variable);
  std::signal(SIGCHLD, SIG_DFL);
  CreateFolders(std::filesystem::path(request.folder).parent_path());
  umask(022);  // Others may read DIR/conf. All that is private has a mode of its own.

  const DataFolder claim = Claim(request.folder);
  PortPicker ports;
  Plan plan = PlanFor(request, ports);
  const std::vector<Node> nodes = plan.Select(request.names);
  if (!plan.formatted) {
    RequireFreePorts(plan, plan.Find(Role::kNameNode));
    // Only a folder that has never held a NameNode's data may be formatted.
    if (!Plan::Load(plan.folder) && std::filesystem::exists(plan.FolderOf(plan.Find(Role::kNameNode)))) {
      Refuse(plan.folder + " has lost its cluster.json; restore it, or choose another --dir");
    }
  }
  plan.Save();

  const bool has_conf = plan.formatted && std::filesystem::exists(plan.conf_folder());
  const Config found = has_conf ? Config::Load(plan.conf_folder()) : Config();
  const Config before = WithAddresses(plan, has_conf ? found : SharedSettings(plan));
  Config shared = before;
  if (request.names.empty()) {
    for (const auto& [key, value] : request.settings.entries()) shared.Set(key, value);
  }
  const bool changed = shared.entries() != before.entries();
  if (shared.entries() != found.entries()) WriteSiteFiles(plan, shared);

  Daemons daemons(plan, request.names.empty() ? Config() : request.settings);
  try {
    if (!plan.formatted) {
      daemons.FormatNameNode();
      plan.formatted = true;
      plan.Save();
    }
    daemons.Start(nodes);
  } catch (const std::exception&) {
    daemons.StopStarted();
    if (changed) WriteSiteFiles(plan, before);
    throw;
  }
  return plan;
}

void StopCluster(const std::string& folder, const std::vector<std::string>& names) {
  RequirePlan(folder);
  const DataFolder claim = Claim(folder);
  const Plan plan = RequirePlan(folder);
  StopDaemons(plan, plan.Select(names));
}

Plan RequirePlan(const std::string& folder) {
  if (auto plan = Plan::Load(folder)) return *std::move(plan);
  throw Error(ErrorCode::kNotFound,
              fmt::format("there is no cluster in {}; name its folder with --dir, or make one with "
                          "`howdah cluster start`",
                          folder));
}

}  // namespace howdah::cli
