#include "mapreduce/resource_manager/application_table.h"

#include <fmt/core.h>

#include "common/error.h"
#include "common/log.h"
#include "common/text.h"
#include "mapreduce/proto/protocols.h"
#include "mapreduce/resource_manager/attempt_token.h"

namespace howdah::mapreduce {
namespace {

constexpr size_t kMostActive = 10'000;
constexpr size_t kMostRemembered = 1'000;

ClusterScheduler::Instant Now() { return std::chrono::steady_clock::now(); }

}  // namespace

void ApplicationTable::Submit(const std::string& user, const pb::Submission& submission) {
  if (applications_.contains(submission.application())) return;  // The call was sent again.
  if (applications_.size() - ended_.size() >= kMostActive) {
    throw Error(ErrorCode::kNoSpace,
                fmt::format("{} jobs are waiting or running; try again later", kMostActive));
  }
  Application& application =
      applications_[submission.application()] = {.user = user, .submission = submission};
  log::Info("{} was submitted by {}", submission.application(), user);
  keeper_.Keep(submission.application(), submission.launch());
  StartAttempt(application);
}

void ApplicationTable::StartAttempt(Application& application) {
  const std::string name = AttemptName(application.submission.application(), ++application.attempts);
  application.attempt = {.name = name};
  pb::Ask master;
  master.set_id(kMasterContainer);
  master.set_memory_mb(ClusterScheduler::kMasterMemoryMb);
  *master.mutable_arguments() = application.submission.master_arguments();
  scheduler_.AddAttempt(name, application.user);
  scheduler_.Ask(name, master, Now());
}

void ApplicationTable::EndAttempt(Application& application) {
  Attempt& attempt = *application.attempt;
  scheduler_.RemoveAttempt(attempt.name);
  pb::NodeOrder stop;
  stop.set_attempt(attempt.name);
  for (const std::string& node : attempt.nodes) nodes_.Order(node, stop);
  AnswerListener(attempt);
  application.attempt.reset();
}

void ApplicationTable::End(Application& application, pb::ApplicationStatus::State state,
                           const std::string& cause) {
  const std::string id = application.submission.application();
  log::Info("{} ended{}{}", id, cause.empty() ? "" : ": ", cause);
  application.status.set_state(state);
  if (!cause.empty()) application.status.set_cause(cause);
  AnswerWatchers(application);
  EndAttempt(application);
  application.submission.clear_launch();
  keeper_.Release(id);
  ended_.push_back(id);
  for (; ended_.size() > kMostRemembered; ended_.pop_front()) applications_.erase(ended_.front());
}

ApplicationTable::Application& ApplicationTable::Owned(const auth::Caller& caller, const std::string& id) {
  const auto entry = applications_.find(id);
  if (entry == applications_.end()) {
    throw Error(ErrorCode::kNotFound,
                fmt::format("the ResourceManager does not know {}; if it has restarted, run the job again",
                            Quoted(id)));
  }
  if (entry->second.user != caller.user && !caller.is_superuser) {
    throw Error(ErrorCode::kAccessDenied, fmt::format("{} belongs to {}", id, entry->second.user));
  }
  return entry->second;
}

void ApplicationTable::Watch(const pb::ApplicationQuery& query,
                             const rpc::Reply<pb::ApplicationStatus>& reply) {
  Application& application = Owned(reply.call().caller, query.application());
  if (!application.attempt) {
    reply.Send(application.status);
  } else {
    application.watchers.push_back(reply);
  }
}

void ApplicationTable::Kill(const auth::Caller& caller, const std::string& id) {
  Application& application = Owned(caller, id);
  if (application.attempt) End(application, pb::ApplicationStatus::KILLED, "it was killed by " + caller.user);
}

ApplicationTable::Application* ApplicationTable::Current(const std::string& attempt) {
  const auto entry = applications_.find(ApplicationOf(attempt));
  const bool is_current =
      entry != applications_.end() && entry->second.attempt && entry->second.attempt->name == attempt;
  return is_current ? &entry->second : nullptr;
}

ApplicationTable::Application& ApplicationTable::RequireCurrent(const std::string& attempt) {
  if (Application* application = Current(attempt)) return *application;
  throw Error(ErrorCode::kNotFound, attempt + " is over, or the ResourceManager has restarted");
}

void ApplicationTable::Update(const std::string& name, const pb::MasterUpdate& update) {
  Application& application = RequireCurrent(name);
  application.status.set_report(update.report());
  if (update.finished()) {
    End(application, pb::ApplicationStatus::FINISHED, "");
    return;
  }
  Attempt& attempt = *application.attempt;
  for (const pb::Ask& ask : update.demand().asks()) {
    if (ask.id() <= attempt.last_ask) continue;  // The call was sent again.
    attempt.last_ask = ask.id();
    scheduler_.Ask(name, ask, Now());
  }
  for (const uint64_t ask : update.demand().cancelled()) scheduler_.Cancel(name, ask);
  // Progress can wait for the next tick.
  application.status.set_state(pb::ApplicationStatus::RUNNING);
}

void ApplicationTable::AwaitExits(const std::string& name, uint64_t known,
                                  const rpc::Reply<pb::ExitList>& reply) {
  Attempt& attempt = *RequireCurrent(name).attempt;
  for (; !attempt.exits.empty() && attempt.exits_confirmed < known; ++attempt.exits_confirmed) {
    attempt.exits.pop_front();
  }
  attempt.listener = reply;
  if (!attempt.exits.empty()) AnswerListener(attempt);
}

void ApplicationTable::OnExit(const pb::ContainerExit& exit) {
  Application* application = Current(exit.attempt());
  if (application == nullptr) return;
  if (exit.container() != kMasterContainer) {
    application->attempt->exits.push_back(exit);
    AnswerListener(*application->attempt);
  } else if (application->attempts == kMostMasterAttempts) {
    End(*application, pb::ApplicationStatus::FAILED,
        fmt::format("its AppMaster failed {} times: {}", kMostMasterAttempts, exit.cause()));
  } else {
    log::Warning("the AppMaster of {} failed, and is started again: {}", exit.attempt(), exit.cause());
    EndAttempt(*application);
    StartAttempt(*application);
  }
}

void ApplicationTable::StartContainers() {
  for (ClusterScheduler::Grant& grant : scheduler_.Schedule(Now())) {
    Application& application = RequireCurrent(grant.attempt);
    application.attempt->nodes.insert(grant.node);
    pb::NodeOrder order;
    order.set_attempt(grant.attempt);
    *order.mutable_ask() = std::move(grant.ask);
    order.set_user(application.user);
    *order.mutable_launch() = application.submission.launch();
    nodes_.Order(grant.node, std::move(order));
  }
}

void ApplicationTable::Tick(int patience) {
  std::vector<Application*> stranded;
  for (auto& [id, application] : applications_) {
    if (!application.attempt) continue;
    Attempt& attempt = *application.attempt;
    AnswerWatchers(application);
    AnswerListener(attempt);
    attempt.stranded_ticks = scheduler_.IsStranded(attempt.name) ? attempt.stranded_ticks + 1 : 0;
    if (attempt.stranded_ticks > patience) stranded.push_back(&application);
  }
  for (Application* application : stranded) {
    End(*application, pb::ApplicationStatus::FAILED,
        "no NodeManager that can run it is left; see `howdah cluster status`");
  }
}

void ApplicationTable::AnswerWatchers(Application& application) {
  for (const auto& watcher : application.watchers) watcher.Send(application.status);
  application.watchers.clear();
}

void ApplicationTable::AnswerListener(Attempt& attempt) {
  if (!attempt.listener) return;
  pb::ExitList list;
  list.mutable_exits()->Assign(attempt.exits.begin(), attempt.exits.end());
  attempt.listener->Send(list);
  attempt.listener.reset();
}

}  // namespace howdah::mapreduce
