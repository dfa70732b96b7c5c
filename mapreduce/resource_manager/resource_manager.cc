// The ResourceManager's calls, and who may make them. Every event is followed by scheduling, so nothing
// waits for a heartbeat; the tick serves only timeouts and progress.
#include <fmt/core.h>

#include "common/clock.h"
#include "common/error.h"
#include "common/log.h"
#include "common/rpc/server.h"
#include "common/stop_signal.h"
#include "mapreduce/daemons.h"
#include "mapreduce/proto/protocols.h"
#include "mapreduce/resource_manager/application_table.h"
#include "mapreduce/resource_manager/attempt_token.h"

namespace howdah::mapreduce {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds kTick = 100ms;
constexpr std::string_view kTicketPurpose = "application id";

// A job's own token must not let its tasks submit or kill others.
void RequireSubmitter(const auth::Caller& caller) {
  if (caller.proof == auth::Proof::kToken && !caller.is_daemon) {
    throw Error(ErrorCode::kAccessDenied, "a job's containers may not make this call");
  }
  // The name decides which account of the machine runs the job, so not even a superuser may choose it.
  if (caller.user != caller.proven_user) {
    throw Error(ErrorCode::kAccessDenied,
                "a job runs as the user who submits it; no other name may be claimed");
  }
}

void RequireDaemon(const auth::Caller& caller) {
  if (!caller.is_daemon)
    throw Error(ErrorCode::kAccessDenied, "only a NodeManager with the cluster key may make this call");
}

int ExpiryTicks(const Config& config) {
  const auto expiry = config.GetDuration(kNodeExpiryKey, kNodeExpiryDefault, 1ms);
  return static_cast<int>(std::clamp<std::chrono::milliseconds>(expiry, 2s, 24h) / kTick);
}

class ResourceManager {
 public:
  explicit ResourceManager(const Config& config)
      : key_(auth::ClusterKey::Load(config)),
        scheduler_(config.GetDuration("howdah.scheduler.locality.wait", 1s, 1ms)),
        expiry_ticks_(ExpiryTicks(config)),
        nodes_(expiry_ticks_),
        keeper_(config),
        server_({.role = "ResourceManager",
                 .address = Endpoint::FromConfig(config, kResourceManagerKey, kResourceManagerDefault),
                 .address_setting = kResourceManagerKey,
                 .superuser_group = config.Get("dfs.permissions.superusergroup", "supergroup"),
                 .token_verifiers = {auth::DaemonTokenVerifier(key_), AttemptTokenVerifier(key_)}}) {
    ServeSubmitters();
    ServeMasters();
    ServeNodes();
    server_.Start();
    log::Info("the ResourceManager serves {}", server_.address().ToString());
  }

  void Tick() {
    const std::lock_guard lock(mutex_);
    nodes_.Tick();
    DropDeadNodes();
    applications_.StartContainers();
    applications_.Tick(expiry_ticks_);
  }

 private:
  template <typename Request, typename Response = pb::Empty, typename Handler>
  void Serve(const char* protocol, const char* method, Handler handler) {
    server_.HandleLater<Request, Response>(protocol, method,
                                           [this, handler](Request& request, rpc::Reply<Response> reply) {
                                             const std::lock_guard lock(mutex_);
                                             handler(reply.call().caller, request, reply);
                                             if constexpr (std::is_same_v<Response, pb::Empty>)
                                               reply.Send({});
                                             applications_.StartContainers();
                                           });
  }

  void ServeSubmitters() {
    Serve<pb::Empty, pb::ClusterCapacity>(kSubmitterProtocol, "capacity",
                                          [this](auto& caller, auto&, auto& reply) {
                                            RequireSubmitter(caller);
                                            DropDeadNodes();
                                            reply.Send(scheduler_.CapacityFor(caller.user));
                                          });
    Serve<pb::Empty, pb::NewApplicationResponse>(
        kSubmitterProtocol, "newApplication", [this](auto& caller, auto&, auto& reply) {
          RequireSubmitter(caller);
          pb::NewApplicationResponse response;
          response.set_application(fmt::format("application_{}_{:04}", started_ms_, ++last_application_));
          response.set_ticket(key_.Sign(kTicketPurpose, response.application() + "/" + caller.user));
          reply.Send(response);
        });
    Serve<pb::Submission>(kSubmitterProtocol, "submit", [this](auto& caller, auto& submission, auto&) {
      RequireSubmitter(caller);
      constexpr size_t kLargestSubmission = 64 << 10;
      const std::string& id = submission.application();
      if (id.find('/') != std::string::npos ||
          !key_.Verify(kTicketPurpose, id + "/" + caller.user, submission.ticket())) {
        throw Error(ErrorCode::kAccessDenied, "this application id was not issued to " + caller.user);
      }
      if (submission.ByteSizeLong() > kLargestSubmission) {
        throw Error(ErrorCode::kInvalidArgument,
                    "a submission may be 64 KiB; put the rest in the job's folder");
      }
      applications_.Submit(caller.user, submission);
    });
    Serve<pb::ApplicationQuery, pb::ApplicationStatus>(kSubmitterProtocol, "watch",
                                                       [this](auto& caller, auto& query, auto& reply) {
                                                         RequireSubmitter(caller);
                                                         applications_.Watch(query, reply);
                                                       });
    Serve<pb::ApplicationQuery>(kSubmitterProtocol, "kill", [this](auto& caller, auto& query, auto&) {
      RequireSubmitter(caller);
      applications_.Kill(caller, query.application());
    });
  }

  void ServeMasters() {
    Serve<pb::MasterUpdate, pb::MasterAdvice>(
        kMasterProtocol, "update", [this](auto& caller, auto& update, auto& reply) {
          applications_.Update(AttemptOf(caller), update);
          pb::MasterAdvice advice;
          advice.set_others_wait(scheduler_.HoldsUpOthers(AttemptOf(caller)));
          reply.Send(advice);
        });
    Serve<pb::ExitQuery, pb::ExitList>(kMasterProtocol, "awaitExits",
                                       [this](auto& caller, auto& query, auto& reply) {
                                         applications_.AwaitExits(AttemptOf(caller), query.known(), reply);
                                       });
  }

  void ServeNodes() {
    Serve<pb::NodeHeartbeat, pb::NodeOrders>(kNodeProtocol, "heartbeat",
                                             [this](auto& caller, auto& heartbeat, auto& reply) {
                                               RequireDaemon(caller);
                                               if (!nodes_.Recognises(heartbeat)) Register(heartbeat.node());
                                               nodes_.OnHeartbeat(heartbeat, reply);
                                             });
    Serve<pb::ContainerExit>(kNodeProtocol, "containerExited", [this](auto& caller, auto& exit, auto&) {
      RequireDaemon(caller);
      if (scheduler_.Release({exit.attempt(), exit.container()})) applications_.OnExit(exit);
    });
  }

  void Register(const pb::Node& node) {
    if (nodes_.Contains(node.address())) OnNodeLost(node.address(), "has restarted");
    scheduler_.AddNode(node);
    log::Info("the NodeManager at {} offers {} cores and {} MiB", node.address(), node.cores(),
              node.memory_mb());
  }

  void DropDeadNodes() {
    for (const std::string& address : nodes_.TakeDead()) OnNodeLost(address, "stopped answering");
  }

  void OnNodeLost(const std::string& address, std::string_view how) {
    pb::ContainerExit exit;
    exit.set_cause(fmt::format("the NodeManager at {} {}", address, how));
    log::Warning("{}", exit.cause());
    for (const ClusterScheduler::ContainerId& id : scheduler_.RemoveNode(address)) {
      exit.set_attempt(id.attempt);
      exit.set_container(id.container);
      applications_.OnExit(exit);
    }
  }

  const auth::ClusterKey key_;
  const int64_t started_ms_ = Clock::System().WallMs();
  std::mutex mutex_;  // Guards all below.
  uint64_t last_application_ = 0;
  ClusterScheduler scheduler_;
  int expiry_ticks_;
  NodeTable nodes_;
  LaunchKeeper keeper_;
  ApplicationTable applications_{scheduler_, nodes_, keeper_};
  rpc::Server server_;
};

}  // namespace

int RunResourceManager(const Config& config) {
  const StopSignal stop;
  ResourceManager manager(config);
  while (!stop.WaitFor(kTick)) manager.Tick();
  return 0;
}

}  // namespace howdah::mapreduce
