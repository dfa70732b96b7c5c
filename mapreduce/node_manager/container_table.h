#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <thread>

#include "mapreduce/node_manager/workspace.h"

namespace howdah::mapreduce {

// The containers that run on this node, each watched by a thread of its own. Threads may share the table.
class ContainerTable {
 public:
  // Called on the container's thread.
  using OnExit = std::function<void(const pb::ContainerExit&)>;

  ContainerTable(const NodeSettings& node, OnExit on_exit) : node_(node), on_exit_(std::move(on_exit)) {}
  ~ContainerTable() { StopAll(); }

  void Start(const pb::NodeOrder& order);
  // Kills the attempt's containers and deletes its files, without waiting for either.
  void Stop(const std::string& attempt);
  // The same for every attempt, but waits.
  void StopAll();

  // Throws kNotFound unless the attempt is live here.
  std::shared_ptr<Workspace> WorkspaceOf(const std::string& attempt);

 private:
  struct Activity {
    std::string attempt;
    ChildProcess process;
    std::atomic<bool> done = false;
    std::jthread thread;
  };

  void Spawn(const std::string& attempt, std::function<void(ChildProcess&)> work);

  const NodeSettings& node_;
  OnExit on_exit_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Workspace>> workspaces_;
  std::list<Activity> activities_;
};

}  // namespace howdah::mapreduce
