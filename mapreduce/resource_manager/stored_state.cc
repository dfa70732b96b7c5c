#include "mapreduce/resource_manager/stored_state.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/error.h"
#include "common/text.h"
#include "mapreduce/resource_manager/launch_secrets.h"

namespace howdah::mapreduce {
namespace {

constexpr uint32_t kStateFormat = 1;
constexpr const char* kNodesRecord = "nodes";

template <typename Message>
Message ParseRecord(const std::string& name, const std::string& record) {
  Message message;
  if (message.ParseFromString(record) && message.version() == kStateFormat) return message;
  // The version comes first, so it is known even if the rest cannot be parsed.
  const bool is_newer = message.version() > kStateFormat;
  throw Error(
      is_newer ? ErrorCode::kUnsupported : ErrorCode::kCorrupt,
      fmt::format("the record {} in the ResourceManager's state folder is {}", Quoted(name),
                  is_newer ? "from a newer version of Howdah; run that version" : "damaged; delete it"));
}

}  // namespace

void StoredState::Check(const std::string& name, const std::string& record) {
  if (name == kNodesRecord) {
    ParseRecord<pb::StoredNodes>(name, record);
  } else {
    ParseRecord<pb::StoredApplication>(name, record);
  }
}

StoredState::StoredState(StateStore& store, const auth::ClusterKey& key) {
  for (const auto& [name, record] : store.ReadAll()) {
    if (name == kNodesRecord) {
      nodes = ParseRecord<pb::StoredNodes>(name, record);
    } else {
      auto& application = applications.emplace_back(ParseRecord<pb::StoredApplication>(name, record));
      if (!application.has_submission()) continue;
      try {
        RestoreSecrets(*application.mutable_submission()->mutable_launch(), key);
      } catch (const Error& error) {
        throw Error(error.code(),
                    fmt::format("cannot resume the job {}: {}; copy the current key file to this "
                                "host, or delete that record in the ResourceManager's state folder",
                                Quoted(name), error.what()));
      }
    }
  }
  std::ranges::stable_sort(applications, {},
                           [](const auto& stored) { return stored.status().submitted_ms(); });
}

void Store(StateWriter& writer, pb::StoredApplication application, std::function<void()> then) {
  application.set_version(kStateFormat);
  if (application.has_submission()) StripSecrets(*application.mutable_submission()->mutable_launch());
  writer.Put(application.status().application(), application.SerializeAsString(), std::move(then));
}

void Store(StateWriter& writer, pb::StoredNodes nodes) {
  nodes.set_version(kStateFormat);
  writer.Put(kNodesRecord, nodes.SerializeAsString());
}

}  // namespace howdah::mapreduce
