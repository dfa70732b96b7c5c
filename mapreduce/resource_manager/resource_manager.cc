// The ResourceManager's calls, and who may make them.
#include <fmt/core.h>

#include <algorithm>

#include "common/audit.h"
#include "common/auth/kerberos.h"
#include "common/error.h"
#include "common/log.h"
#include "common/metrics/monitor.h"
#include "common/proto/ha_service.pb.h"
#include "common/proto/protocols.h"
#include "common/rpc/server.h"
#include "common/stop_signal.h"
#include "common/text.h"
#include "mapreduce/daemons.h"
#include "mapreduce/resource_manager/addresses.h"
#include "mapreduce/resource_manager/attempt_token.h"
#include "mapreduce/resource_manager/launch_secrets.h"
#include "mapreduce/resource_manager/monitoring.h"
#include "mapreduce/resource_manager/office.h"
#include "mapreduce/resource_manager/token_desk.h"

namespace howdah::mapreduce {
namespace {

constexpr std::string_view kTicketPurpose = "application id";

void RequireUser(const auth::Caller& caller) {
  if (IsContainer(caller)) throw Error(ErrorCode::kAccessDenied, "a job's containers may not make this call");
}

void RequireSubmitter(const auth::Caller& caller) {
  RequireUser(caller);
  // The name decides which account of the machine runs the job, so not even a superuser may choose it,
  // but only a proxy user.
  if (caller.user != caller.proven_user && !caller.is_proxied) {
    throw Error(ErrorCode::kAccessDenied,
                "a job runs as the user who submits it; no other name may be claimed");
  }
}

void RequireContainer(const auth::Caller& caller) { AttemptOf(caller); }

void RequireDaemon(const auth::Caller& caller) {
  if (!caller.is_daemon)
    throw Error(ErrorCode::kAccessDenied, "only a NodeManager with the cluster key may make this call");
}

struct Protocol {
  const char* name;
  void (*admit)(const auth::Caller&);
};
constexpr Protocol kForReaders{kSubmitterProtocol, RequireUser};
constexpr Protocol kForSubmitters{kSubmitterProtocol, RequireSubmitter};
constexpr Protocol kForMasters{kMasterProtocol, RequireContainer};
constexpr Protocol kForNodes{kNodeProtocol, RequireDaemon};

// Submissions and kills get a line each, and other calls if they are refused.
template <typename Request>
void Audit(std::string_view method, const Request& request, const rpc::AnyReply& reply) {
  rpc::AuditNote& note = reply.Audit();
  note.is_routine = method != "submit" && method != "kill";
  note.command = std::string(method) + (note.is_routine ? "" : "Job");
  if constexpr (requires { JobOf(request.application()); }) note.source = JobOf(request.application());
}

Endpoint AddressToBind(const Config& config, const Endpoint& own) {
  return {config.Get("yarn.resourcemanager.bind-host", own.host), own.port};
}

class ResourceManager {
 public:
  ResourceManager(const Config& config, const http::AddHandlers& add_handlers)
      : key_(auth::ClusterKey::Load(config)),
        settings_(config),
        self_(IdentifyResourceManager(config)),
        monitor_(config, "resourcemanager", key_),
        server_({.role = "ResourceManager",
                 .address = AddressToBind(config, self_.second),
                 .address_setting = kResourceManagerKey + (self_.first.empty() ? "" : "." + self_.first),
                 .admission =
                     auth::Admission(config, auth::KerberosService::ForRpc(
                                                 config, auth::kResourceManagerKerberos, self_.second.host)),
                 .token_verifiers = {auth::DaemonTokenVerifier(key_),
                                     AttemptTokenVerifier(std::bind_front(&ResourceManager::TokenOf, this)),
                                     std::bind_front(&TokenDesk::Verify, &desk_)}}),
        office_(settings_, self_.first, self_.second, key_),
        desk_(config, key_),
        web_(http::ResourceManagerPort(config, self_.first, self_.second)) {
    ServeSubmitters();
    ServeMasters();
    ServeNodes();
    ServeStatus();
    ServeCheckups();
    monitor_.Serve(web_);
    add_handlers(web_);
    server_.Start();
    web_.Start();
    log::Info("the ResourceManager serves {}", server_.address().ToString());
  }
  ~ResourceManager() { server_.Stop(); }

  void Tick() { office_.Tick(); }

 private:
  // `handler(tables, request, reply)` answers when it likes.
  template <typename Request, typename Response, typename Handler>
  void Serve(const Protocol& protocol, const char* method, Handler handler) {
    server_.HandleLater<Request, Response>(
        protocol.name, method,
        [this, protocol, method, handler](Request& request, const rpc::Reply<Response>& reply) {
          Audit(method, request, reply);
          desk_.WhileInForce(reply, [=, this, request = std::move(request)] {
            protocol.admit(reply.call().caller);
            office_.Serve([&](Tables& tables) { handler(tables, request, reply); });
          });
        });
  }

  // With the port that it has got, which may not be the usual one.
  std::string PagesUrl() const {
    http::ServerOptions options = http::ResourceManagerPort(settings_.config, self_.first, self_.second);
    options.ports.main.address.port = web_.address().port;
    return http::UrlOf(options, self_.second.host);
  }

  auth::Token TokenOf(const std::string& attempt) {
    auth::Token token;
    office_.Serve([&](Tables& tables) { token = tables.applications().TokenOf(attempt); });
    return token;
  }

  void CheckSubmission(const pb::Submission& submission, const std::string& user) const {
    constexpr size_t kLargestSubmission = 1 << 20;
    const std::string& id = submission.application();
    // The key may have been retired while the job's files were being stored.
    const auto has_signed = [&](const auth::Secret& secret) {
      return secret.state() != auth::KeyState::kRevoked &&
             secret.Verify(kTicketPurpose, id + "/" + user, submission.ticket());
    };
    if (id.find('/') != std::string::npos || std::ranges::none_of(key_.Remembered(), has_signed)) {
      throw Error(ErrorCode::kAccessDenied, "this application id was not issued to " + user);
    }
    if (submission.ByteSizeLong() > kLargestSubmission || submission.name().size() > kLongestJobName) {
      throw Error(ErrorCode::kInvalidArgument,
                  "a submission may be 1 MiB; put many small files of the job into an archive");
    }
  }

  // The job's token is not the submitter's, so that neither ends with the other.
  void Submit(const pb::Submission& request, const rpc::Reply<pb::Empty>& reply) {
    CheckSubmission(request, reply.call().caller.user);
    desk_.IssueToJob(
        JobOf(request.application()), reply, [this, request, reply](const DelegationToken& token) {
          pb::Submission submission = request;
          SetSecrets(*submission.mutable_launch(), token.bytes);
          bool is_new = false;
          office_.Serve([&](Tables& tables) { is_new = tables.applications().Submit(submission, reply); });
          return is_new;
        });
  }

  void ServeSubmitters() {
    Serve<pb::Empty, pb::ClusterCapacity>(kForReaders, "capacity", [](Tables& tables, auto&, auto& reply) {
      reply.Send(tables.CapacityFor(reply.call().caller.user));
    });
    Serve<pb::Empty, pb::NewApplicationResponse>(
        kForSubmitters, "newApplication", [this](Tables& tables, auto&, auto& reply) {
          pb::NewApplicationResponse response;
          response.set_application(tables.NewApplicationId());
          response.set_user(reply.call().caller.user);
          response.set_pages(PagesUrl());
          response.set_ticket(
              key_.Sign(kTicketPurpose, response.application() + "/" + reply.call().caller.user));
          reply.Send(response);
        });
    Serve<pb::Submission, pb::Empty>(kForSubmitters, "submit",
                                     [this](Tables&, auto& request, auto& reply) { Submit(request, reply); });
    Serve<pb::Empty, pb::NodeList>(kForReaders, "nodes",
                                   [](Tables& tables, auto&, auto& reply) { reply.Send(tables.Nodes()); });
    Serve<pb::ListQuery, pb::ApplicationList>(kForReaders, "list",
                                              [](Tables& tables, auto& query, auto& reply) {
                                                reply.Send(tables.applications().List(query.with_ended()));
                                              });
    using Query = pb::ApplicationQuery;
    Serve<Query, pb::ApplicationStatus>(kForReaders, "status", [](Tables& tables, auto& query, auto& reply) {
      reply.Send(tables.applications().Status(reply.call().caller, query.application()));
    });
    Serve<Query, pb::ApplicationStatus>(kForSubmitters, "watch",
                                        [](Tables& tables, auto& query, auto& reply) {
                                          tables.applications().Watch(query.application(), reply);
                                        });
    Serve<Query, pb::ApplicationStatus>(kForSubmitters, "kill", [](Tables& tables, auto& query, auto& reply) {
      tables.applications().Kill(query.application(), reply);
    });
  }

  void ServeMasters() {
    Serve<pb::MasterUpdate, pb::MasterAdvice>(
        kForMasters, "update", [](Tables& tables, auto& update, auto& reply) {
          tables.applications().Update(AttemptOf(reply.call().caller), update, reply);
        });
    Serve<pb::ExitQuery, pb::ExitList>(
        kForMasters, "awaitExits", [](Tables& tables, auto& query, auto& reply) {
          tables.applications().AwaitExits(AttemptOf(reply.call().caller), query, reply);
        });
  }

  void ServeNodes() {
    Serve<pb::NodeHeartbeat, pb::NodeOrders>(
        kForNodes, "heartbeat",
        [](Tables& tables, auto& heartbeat, auto& reply) { tables.OnHeartbeat(heartbeat, reply); });
    Serve<pb::NodeExits, pb::Empty>(kForNodes, "containersExited",
                                    [](Tables& tables, auto& exits, auto& reply) {
                                      tables.OnExits(exits);
                                      reply.Send({});
                                    });
  }

  // The monitor cannot tell that an administrator's token was revoked.
  void ServeCheckups() {
    rpc::Routes routes;
    monitor_.Serve(routes);
    const auto check_up = *routes.Find(std::string(metrics::kHealthProtocol), "checkUp");
    server_.HandleRaw(metrics::kHealthProtocol, "checkUp",
                      [this, check_up](std::string_view request, const rpc::AnyReply& reply) {
                        desk_.WhileInForce(reply, [check_up, reply, request = std::string(request)] {
                          check_up(request, reply);
                        });
                      });
  }

  void ServeStatus() {
    server_.Handle<pb::Empty>(proto::kHaServiceProtocol, "getServiceStatus", [this](const auto&, auto&) {
      proto::ServiceStatus status;
      status.set_state(office_.IsActive() ? proto::ServiceStatus::ACTIVE : proto::ServiceStatus::STANDBY);
      status.set_ready_to_become_active(true);
      return status;
    });
  }

  const auth::ClusterKey key_;
  const ManagerSettings settings_;
  const std::pair<std::string, Endpoint> self_;
  metrics::Monitor monitor_;
  rpc::Server server_;  // First, so that one whose port is taken neither stands nor touches the store.
  Office office_;
  TokenDesk desk_;
  http::Server web_;
  const metrics::Monitor::Watch watch_{monitor_,
                                       [this](metrics::Report& report) { Examine(report, office_); }};
};

}  // namespace

int RunResourceManager(const Config& config, const http::AddHandlers& add_handlers) {
  const StopSignal stop;
  const audit::Log audit_log(config, "resourcemanager");
  ResourceManager manager(config, add_handlers);
  for (manager.Tick(); !stop.WaitFor(kTick);) manager.Tick();
  return 0;
}

}  // namespace howdah::mapreduce
