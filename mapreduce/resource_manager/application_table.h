#pragma once

#include "common/auth/token.h"
#include "mapreduce/resource_manager/attempt.h"
#include "mapreduce/resource_manager/ended_applications.h"

namespace howdah::mapreduce {

// The life of applications: queued, given an AppMaster and its containers, and ended. A submission, a new
// attempt and an end each take effect only once they are in the store. One thread at a time.
class ApplicationTable {
 public:
  using StatusReply = rpc::Reply<pb::ApplicationStatus>;

  ApplicationTable(const ManagerSettings& settings, const Attempt::Context& context, StateWriter& writer,
                   LaunchKeeper& keeper, std::vector<pb::StoredApplication> stored);

  // From submitters. Anybody may list applications, but only the owner or a superuser may do more.
  // Submit returns false for a call that was sent again, whose `submission` is then not used.
  bool Submit(const pb::Submission& submission, const rpc::Reply<pb::Empty>& reply);
  pb::ApplicationList List(bool with_ended) const;
  pb::ApplicationStatus Status(const auth::Caller& caller, const std::string& id) const;
  // Answered when the application ends, or at the next tick.
  void Watch(const std::string& id, const StatusReply& reply);
  // Answered with how it ended.
  void Kill(const std::string& id, const StatusReply& reply);

  // Throws kInvalidToken once the attempt's application has ended.
  auth::Token TokenOf(const std::string& attempt) const;
  // From the AppMaster of the attempt `name`. These throw kNotFound if it is over.
  void Update(const std::string& name, const pb::MasterUpdate& update,
              const rpc::Reply<pb::MasterAdvice>& reply);
  void AwaitExits(const std::string& name, const pb::ExitQuery& query, const rpc::Reply<pb::ExitList>& reply);

  // About nodes. Containers that have exited are out of the scheduler already.
  void Adopt(const std::string& address, const pb::Holdings& holdings);
  void OnExit(const pb::ContainerExit& exit);
  void OnNodeLost(const std::string& address, const std::string& cause, bool was_expected);
  // Call it once, when the last node that was expected has come back or been lost.
  void Reconcile();

  // Orders the start of every container that can run now.
  void StartContainers(ClusterScheduler::Scope scope = ClusterScheduler::Scope::kChanges);
  // Answers the calls that are held open, preempts, and gives up on what has waited too long.
  void Tick();

 private:
  struct Application {
    pb::StoredApplication record;
    uint64_t rank = 0;
    bool is_inherited = false;
    bool start_is_stored = false;
    std::optional<pb::ApplicationStatus> outcome;  // While it is being stored.
    std::optional<Attempt> attempt;                // Missing while the next one is being stored.
    std::set<std::string> nodes;                   // Those that have its files.
    std::vector<pb::ContainerExit> lost_nodes;     // What the next attempt must hear.
    std::string master_place;
    std::set<std::string> failed_at;  // The places of its AppMasters that failed.
    std::vector<StatusReply> watchers;

    const std::string& id() const { return record.status().application(); }
  };

  Application* Find(const std::string& id);
  Application* Current(const std::string& attempt);
  Application& RequireCurrent(const std::string& attempt);
  pb::ApplicationStatus StatusOf(const Application& application, bool in_full) const;
  // `then` is called with the application once it is stored, if it is still in the table.
  void Save(Application& application, std::function<void(Application&)> then);
  void NextAttempt(Application& application);
  void OnMasterExit(Application& application, const std::string& cause, bool blameless);
  void StopContainers(Application& application, bool keep_files);
  void End(Application& application, pb::ApplicationStatus::State state, const std::string& cause);
  void Retire(Application& application);
  void Inspect(Application& application);

  const ManagerSettings& settings_;
  Attempt::Context context_;
  StateWriter& writer_;
  LaunchKeeper& keeper_;
  std::map<std::string, Application> applications_;
  EndedApplications ended_{settings_, writer_, keeper_};
  uint64_t ranks_ = 0;
};

}  // namespace howdah::mapreduce
