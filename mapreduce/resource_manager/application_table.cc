#include "mapreduce/resource_manager/application_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/clock.h"
#include "common/crash_point.h"
#include "common/error.h"
#include "common/log.h"
#include "common/text.h"
#include "mapreduce/resource_manager/attempt_token.h"
#include "mapreduce/resource_manager/tallies.h"

namespace howdah::mapreduce {
namespace {

constexpr size_t kMostActive = 10'000;
// Its node may have much to fetch first.
constexpr int kMasterStartTicks = std::chrono::minutes(10) / kTick;

// What anybody may see. A report and a cause can hold the job's data.
pb::ApplicationStatus Outline(const pb::ApplicationStatus& status) {
  pb::ApplicationStatus outline;
  outline.set_application(status.application());
  outline.set_user(status.user());
  outline.set_name(status.name());
  outline.set_state(status.state());
  outline.set_submitted_ms(status.submitted_ms());
  if (status.has_started_ms()) outline.set_started_ms(status.started_ms());
  if (HasEnded(status)) outline.set_ended_ms(status.ended_ms());
  return outline;
}

}  // namespace

ApplicationTable::ApplicationTable(const ManagerSettings& settings, const Attempt::Context& context,
                                   StateWriter& writer, LaunchKeeper& keeper,
                                   std::vector<pb::StoredApplication> stored)
    : settings_(settings), context_(context), writer_(writer), keeper_(keeper) {
  for (pb::StoredApplication& record : stored) {
    if (HasEnded(record.status())) {
      ended_.Add(record);
      continue;
    }
    Application& application = applications_[record.status().application()];
    application.record = std::move(record);
    application.rank = ++ranks_;
    application.is_inherited = true;
    application.attempt.emplace(context_, AttemptName(application.id(), application.record.attempt()),
                                application.record.status().user(), application.rank,
                                application.record.submission().size(), /*is_inherited=*/true);
    keeper_.Keep(application.record.submission());
  }
}

ApplicationTable::Application* ApplicationTable::Find(const std::string& id) {
  const auto entry = applications_.find(id);
  return entry == applications_.end() ? nullptr : &entry->second;
}

ApplicationTable::Application* ApplicationTable::Current(const std::string& attempt) {
  Application* application = Find(ApplicationOf(attempt));
  const bool is_current =
      application != nullptr && application->attempt && application->attempt->name() == attempt;
  return is_current ? application : nullptr;
}

ApplicationTable::Application& ApplicationTable::RequireCurrent(const std::string& attempt) {
  if (Application* application = Current(attempt)) return *application;
  throw Error(ErrorCode::kNotFound, attempt + " is over");
}

void ApplicationTable::Save(Application& application, std::function<void(Application&)> then) {
  pb::StoredApplication record = application.record;
  if (application.outcome) {
    *record.mutable_status() = *application.outcome;
  } else {
    record.mutable_status()->clear_report();  // Its AppMaster keeps sending it.
  }
  Store(writer_, std::move(record), [this, id = application.id(), then = std::move(then)] {
    if (Application* stored = Find(id)) then(*stored);
  });
}

bool ApplicationTable::Submit(const pb::Submission& submission, const rpc::Reply<pb::Empty>& reply) {
  const std::string& id = submission.application();
  if (ended_.Find(id) != nullptr) {  // The call was sent again.
    reply.Send({});
    return false;
  }
  const bool is_new = !applications_.contains(id);
  if (is_new) {
    if (applications_.size() >= kMostActive) {
      throw Error(ErrorCode::kNoSpace,
                  fmt::format("{} jobs are waiting or running; try again later", kMostActive));
    }
    Application& application = applications_[id];
    application.rank = ++ranks_;
    *application.record.mutable_submission() = submission;
    pb::ApplicationStatus& status = *application.record.mutable_status();
    status.set_application(id);
    status.set_user(reply.call().caller.user);
    status.set_name(submission.name());
    status.set_submitted_ms(Clock::System().WallMs());
    log::Info("{} was submitted by {}", id, status.user());
    keeper_.Keep(submission);
    NextAttempt(application);
  }
  writer_.After(id, [reply] { reply.Send({}); });
  return is_new;
}

void ApplicationTable::NextAttempt(Application& application) {
  if (application.record.attempt() >= kMostMasterAttempts) {
    End(application, pb::ApplicationStatus::FAILED,
        fmt::format("its AppMaster had to be started {} times", kMostMasterAttempts));
    return;
  }
  if (application.attempt) {
    std::ranges::copy_if(application.attempt->unconfirmed(), std::back_inserter(application.lost_nodes),
                         &pb::ContainerExit::has_lost_node);
    StopContainers(application, /*keep_files=*/true);
  }
  application.record.set_attempt(application.record.attempt() + 1);
  Save(application, [this](Application& stored) {
    CrashPoint("resourcemanager-attempt-stored");
    if (stored.outcome) return;
    Attempt& attempt = stored.attempt.emplace(context_, AttemptName(stored.id(), stored.record.attempt()),
                                              stored.record.status().user(), stored.rank,
                                              stored.record.submission().size(), /*is_inherited=*/false);
    for (const pb::ContainerExit& lost : std::exchange(stored.lost_nodes, {})) attempt.Tell(lost);
    pb::Ask master;
    master.set_id(kMasterContainer);
    master.mutable_shunned_places()->Assign(stored.failed_at.begin(), stored.failed_at.end());
    master.set_memory_mb(ClusterScheduler::kMasterMemoryMb);
    *master.mutable_arguments() = stored.record.submission().master_arguments();
    context_.scheduler.Ask(attempt.name(), master, std::chrono::steady_clock::now());
  });
}

void ApplicationTable::StopContainers(Application& application, bool keep_files) {
  pb::NodeOrder stop;
  stop.set_attempt(AttemptName(application.id(), application.record.attempt()));
  stop.set_keep_files(keep_files);
  for (const std::string& node : application.nodes) context_.nodes.Order(node, stop);
  application.attempt.reset();
}

void ApplicationTable::End(Application& application, pb::ApplicationStatus::State state,
                           const std::string& cause) {
  if (application.outcome) return;
  pb::ApplicationStatus& outcome = application.outcome.emplace(application.record.status());
  outcome.set_state(state);
  outcome.set_masters(application.record.attempt());
  outcome.set_ended_ms(Clock::System().WallMs());
  if (!cause.empty()) outcome.set_cause(cause);
  Save(application, [this](Application& stored) { Retire(stored); });
}

void ApplicationTable::Retire(Application& application) {
  CrashPoint("resourcemanager-end-stored");
  const std::string id = application.id();
  const pb::ApplicationStatus& outcome = *application.record.mutable_status() = *application.outcome;
  ++tallies.ended_jobs[outcome.state()];
  for (const StatusReply& watcher : application.watchers) watcher.Send(outcome);
  log::Info("{} ended: {}", id,
            outcome.has_cause() ? outcome.cause() : pb::ApplicationStatus::State_Name(outcome.state()));
  StopContainers(application, /*keep_files=*/false);
  ended_.Add(application.record);
  applications_.erase(id);
}

pb::ApplicationStatus ApplicationTable::StatusOf(const Application& application, bool in_full) const {
  pb::ApplicationStatus status = in_full ? application.record.status() : Outline(application.record.status());
  if (application.attempt) *status.mutable_usage() = context_.scheduler.UsageOf(application.attempt->name());
  return status;
}

pb::ApplicationList ApplicationTable::List(bool with_ended) const {
  pb::ApplicationList list;
  if (with_ended) ended_.ForEach([&](const auto& status) { *list.add_applications() = Outline(status); });
  for (const auto& [id, application] : applications_) *list.add_applications() = StatusOf(application, false);
  return list;
}

pb::ApplicationStatus ApplicationTable::Status(const auth::Caller& caller, const std::string& id) const {
  const auto active = applications_.find(id);
  const pb::ApplicationStatus* status =
      active == applications_.end() ? ended_.Find(id) : &active->second.record.status();
  if (status == nullptr) {
    throw Error(ErrorCode::kNotFound, "the ResourceManager does not know " + Quoted(JobOf(id)));
  }
  if (status->user() != caller.user && !caller.is_superuser) {
    throw Error(ErrorCode::kAccessDenied,
                fmt::format("{} belongs to {}; only its owner or an administrator may see or change it",
                            JobOf(id), status->user()));
  }
  return active == applications_.end() ? *status : StatusOf(active->second, true);
}

void ApplicationTable::Watch(const std::string& id, const StatusReply& reply) {
  const pb::ApplicationStatus status = Status(reply.call().caller, id);
  if (HasEnded(status)) {
    reply.Send(status);
  } else {
    applications_.at(id).watchers.push_back(reply);
  }
}

void ApplicationTable::Kill(const std::string& id, const StatusReply& reply) {
  Watch(id, reply);
  if (Application* application = Find(id)) {
    End(*application, pb::ApplicationStatus::KILLED, "it was killed by " + reply.call().caller.user);
  }
}

auth::Token ApplicationTable::TokenOf(const std::string& attempt) const {
  const auto entry = applications_.find(ApplicationOf(attempt));
  if (entry == applications_.end()) throw Error(ErrorCode::kInvalidToken, "the token's job has ended");
  const pb::StoredApplication& record = entry->second.record;
  return MakeAttemptToken(attempt, record.status().user(), record.submission().launch().password());
}

void ApplicationTable::Update(const std::string& name, const pb::MasterUpdate& update,
                              const rpc::Reply<pb::MasterAdvice>& reply) {
  Application& application = RequireCurrent(name);
  pb::ApplicationStatus& status = *application.record.mutable_status();
  if (update.has_report()) status.set_report(update.report());
  status.set_state(pb::ApplicationStatus::RUNNING);
  if (!status.has_started_ms()) status.set_started_ms(Clock::System().WallMs());
  if (!update.has_succeeded()) {
    reply.Send(application.attempt->Update(update));
    return;
  }
  End(application, update.succeeded() ? pb::ApplicationStatus::SUCCEEDED : pb::ApplicationStatus::FAILED, "");
  writer_.After(application.id(), [reply] { reply.Send({}); });
}

void ApplicationTable::AwaitExits(const std::string& name, const pb::ExitQuery& query,
                                  const rpc::Reply<pb::ExitList>& reply) {
  RequireCurrent(name).attempt->AwaitExits(query, reply);
}

void ApplicationTable::Adopt(const std::string& address, const pb::Holdings& holdings) {
  for (const pb::Holdings::Container& container : holdings.containers()) {
    context_.scheduler.Adopt({container.attempt(), container.id()}, address, container.memory_mb());
  }
  for (const std::string& attempt : holdings.attempts()) {
    Application* application = Find(ApplicationOf(attempt));
    if (application != nullptr) application->nodes.insert(address);
    if (Current(attempt) != nullptr) continue;
    pb::NodeOrder stop;
    stop.set_attempt(attempt);
    stop.set_keep_files(application != nullptr);
    context_.nodes.Order(address, std::move(stop));
  }
}

void ApplicationTable::Reconcile() {
  std::map<uint64_t, Application*> by_rank;
  for (auto& [id, application] : applications_) {
    if (application.is_inherited && application.attempt && !application.outcome) {
      by_rank[application.rank] = &application;
    }
  }
  for (const auto& [rank, application] : by_rank) {
    if (application->attempt->has_master()) {
      application->attempt->Reconcile();
    } else if (application->attempt->is_inherited()) {
      NextAttempt(*application);
    }
  }
}

void ApplicationTable::OnExit(const pb::ContainerExit& exit) {
  Application* application = Current(exit.attempt());
  if (application == nullptr) return;
  const pb::ContainerExit explained = application->attempt->Explain(exit);
  if (exit.container() == kMasterContainer) {
    OnMasterExit(*application, explained.cause(), explained.blameless());
  } else {
    application->attempt->Tell(explained);
  }
}

void ApplicationTable::OnMasterExit(Application& application, const std::string& cause, bool blameless) {
  if (application.outcome) return;
  pb::StoredApplication& record = application.record;
  if (!blameless) {
    record.set_failures(record.failures() + 1);
    application.failed_at.insert(application.master_place);
  }
  if (!blameless && record.failures() >= record.submission().most_failures()) {
    const std::string times = record.failures() > 1 ? fmt::format(" {} times", record.failures()) : "";
    End(application, pb::ApplicationStatus::FAILED, fmt::format("its AppMaster failed{}: {}", times, cause));
    return;
  }
  log::Warning("the AppMaster of {} is started again: {}; if this repeats, see `howdah job -logs`",
               application.attempt->name(), cause);
  NextAttempt(application);
}

void ApplicationTable::OnNodeLost(const std::string& address, const std::string& cause, bool was_expected) {
  pb::ContainerExit lost;
  lost.set_lost_node(address);
  lost.set_cause(cause);
  lost.set_blameless(true);
  for (auto& [id, application] : applications_) {
    // A node that never came back has not said whose files it had.
    if (application.nodes.erase(address) == 0 && !(was_expected && application.is_inherited)) continue;
    if (application.attempt) {
      application.attempt->Tell(lost);
    } else {
      application.lost_nodes.push_back(lost);
    }
  }
}

void ApplicationTable::StartContainers(ClusterScheduler::Scope scope) {
  for (ClusterScheduler::Grant& grant :
       context_.scheduler.Schedule(std::chrono::steady_clock::now(), scope)) {
    Application& application = RequireCurrent(grant.attempt);
    application.nodes.insert(grant.node);
    if (grant.ask.id() == kMasterContainer) {
      application.master_place = grant.place;
    } else {
      application.attempt->NoteStart(grant.ask.id(), grant.place);
    }
    pb::NodeOrder order;
    order.set_attempt(grant.attempt);
    *order.mutable_ask() = std::move(grant.ask);
    order.set_user(application.record.status().user());
    *order.mutable_launch() = application.record.submission().launch();
    context_.nodes.Order(grant.node, std::move(order));
  }
}

void ApplicationTable::Tick() {
  for (const ClusterScheduler::ContainerId& id :
       context_.scheduler.Preempt(std::chrono::steady_clock::now())) {
    log::Info("container {} of {} is preempted", id.container, id.attempt);
    RequireCurrent(id.attempt).attempt->Stop(id.container, "it was preempted for another job");
  }
  for (auto& [id, application] : applications_) {
    if (!application.outcome) Inspect(application);
  }
  ended_.Tick();
}

void ApplicationTable::Inspect(Application& application) {
  for (const StatusReply& watcher : std::exchange(application.watchers, {})) {
    watcher.Send(application.record.status());
  }
  if (!application.attempt) return;
  if (application.record.status().has_started_ms() && !std::exchange(application.start_is_stored, true)) {
    Save(application, [](Application&) {});
  }
  Attempt& attempt = *application.attempt;
  attempt.Tick();
  const bool is_starting = !attempt.has_called() && !attempt.is_inherited();
  if (attempt.silent_ticks() > (is_starting ? kMasterStartTicks : settings_.master_expiry_ticks)) {
    OnMasterExit(application, "it stopped answering", /*blameless=*/false);
  } else if (attempt.stranded_ticks() > 3 * settings_.node_expiry_ticks) {
    End(application, pb::ApplicationStatus::FAILED,
        "no NodeManager that can run it is left; see `howdah cluster status`");
  }
}

}  // namespace howdah::mapreduce
