// The ResourceManager's records, as messages.
#pragma once

#include "common/auth/cluster_key.h"
#include "mapreduce/proto/manager_state.pb.h"
#include "mapreduce/resource_manager/state_writer.h"

namespace howdah::mapreduce {

struct StoredState {
  // These throw kUnsupported for a record from a newer version and kCorrupt for a damaged one, rather than
  // forget a job.
  StoredState(StateStore& store, const auth::ClusterKey& key);
  static void Check(const std::string& name, const std::string& record);

  std::vector<pb::StoredApplication> applications;  // In the order of their submission.
  pb::StoredNodes nodes;
};

void Store(StateWriter& writer, pb::StoredApplication application, std::function<void()> then = {});
void Store(StateWriter& writer, pb::StoredNodes nodes);

inline bool HasEnded(const pb::ApplicationStatus& status) { return status.has_ended_ms(); }

}  // namespace howdah::mapreduce
