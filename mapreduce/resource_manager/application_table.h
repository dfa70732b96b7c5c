#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>

#include "mapreduce/resource_manager/cluster_scheduler.h"
#include "mapreduce/resource_manager/launch_keeper.h"
#include "mapreduce/resource_manager/node_table.h"

namespace howdah::mapreduce {

// The life of applications: queued, given an AppMaster and its containers, and ended. One thread at a time.
class ApplicationTable {
 public:
  ApplicationTable(ClusterScheduler& scheduler, NodeTable& nodes, LaunchKeeper& keeper)
      : scheduler_(scheduler), nodes_(nodes), keeper_(keeper) {}

  // From submitters. Only an application's owner or a superuser may watch or kill it.
  // Watch is answered when the application ends, or at the next tick.
  void Submit(const std::string& user, const pb::Submission& submission);
  void Watch(const pb::ApplicationQuery& query, const rpc::Reply<pb::ApplicationStatus>& reply);
  void Kill(const auth::Caller& caller, const std::string& id);

  // From the AppMaster of the attempt `name`. These throw if it is over.
  void Update(const std::string& name, const pb::MasterUpdate& update);
  void AwaitExits(const std::string& name, uint64_t known, const rpc::Reply<pb::ExitList>& reply);

  // For a container that the scheduler has released.
  void OnExit(const pb::ContainerExit& exit);
  // Orders the start of every container that can run now.
  void StartContainers();
  // Answers the calls that are held open, and fails what has been stranded for more than `patience` ticks.
  void Tick(int patience);

 private:
  struct Attempt {
    std::string name;
    uint64_t last_ask = 0;
    int stranded_ticks = 0;
    std::set<std::string> nodes;
    std::deque<pb::ContainerExit> exits;  // Those that its AppMaster has not confirmed.
    uint64_t exits_confirmed = 0;
    std::optional<rpc::Reply<pb::ExitList>> listener;
  };
  struct Application {
    std::string user;
    pb::Submission submission;
    pb::ApplicationStatus status;
    uint32_t attempts = 0;
    std::optional<Attempt> attempt;  // Until it ends.
    std::vector<rpc::Reply<pb::ApplicationStatus>> watchers;
  };

  Application& Owned(const auth::Caller& caller, const std::string& id);
  Application* Current(const std::string& attempt);
  Application& RequireCurrent(const std::string& attempt);
  void StartAttempt(Application& application);
  void EndAttempt(Application& application);
  void End(Application& application, pb::ApplicationStatus::State state, const std::string& cause);
  static void AnswerWatchers(Application& application);
  static void AnswerListener(Attempt& attempt);

  ClusterScheduler& scheduler_;
  NodeTable& nodes_;
  LaunchKeeper& keeper_;
  std::map<std::string, Application> applications_;
  std::deque<std::string> ended_;  // Oldest first.
};

}  // namespace howdah::mapreduce
