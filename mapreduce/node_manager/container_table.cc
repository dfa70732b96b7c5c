#include "mapreduce/node_manager/container_table.h"

#include <fmt/core.h>

#include "common/error.h"

namespace howdah::mapreduce {

void ContainerTable::Spawn(const std::string& attempt, std::function<void(ChildProcess&)> work) {
  activities_.remove_if([](const Activity& activity) { return activity.done.load(); });
  Activity& activity = activities_.emplace_back();
  activity.attempt = attempt;
  activity.thread = std::jthread([&activity, work = std::move(work)]() mutable {
    work(activity.process);
    work = nullptr;  // It may hold the last claim on a workspace, which takes a while to delete.
    activity.done = true;
  });
}

void ContainerTable::Start(const pb::NodeOrder& order) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Workspace>& workspace = workspaces_[order.attempt()];
  if (!workspace) workspace = std::make_shared<Workspace>(node_, order);
  Spawn(order.attempt(), [this, workspace, order](ChildProcess& process) {
    pb::ContainerExit exit;
    exit.set_attempt(order.attempt());
    exit.set_container(order.ask().id());
    try {
      exit.set_cause(workspace->Run(order.ask(), process));
    } catch (const std::exception& error) {
      exit.set_cause(fmt::format("could not start: {}", error.what()));
    }
    on_exit_(exit);
  });
}

void ContainerTable::Stop(const std::string& attempt) {
  const std::lock_guard lock(mutex_);
  for (Activity& activity : activities_) {
    if (activity.attempt == attempt) activity.process.Kill();
  }
  if (auto entry = workspaces_.extract(attempt)) {
    Spawn(attempt, [workspace = std::move(entry.mapped())](ChildProcess&) {});
  }
}

void ContainerTable::StopAll() {
  const std::lock_guard lock(mutex_);
  for (Activity& activity : activities_) activity.process.Kill();
  activities_.clear();
  workspaces_.clear();
}

std::shared_ptr<Workspace> ContainerTable::WorkspaceOf(const std::string& attempt) {
  const std::lock_guard lock(mutex_);
  const auto entry = workspaces_.find(attempt);
  if (entry == workspaces_.end()) {
    throw Error(ErrorCode::kNotFound,
                "the job's map output was lost when its NodeManager restarted; run the job again");
  }
  return entry->second;
}

}  // namespace howdah::mapreduce
