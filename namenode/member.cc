#include "namenode/member.h"

#include <algorithm>

#include "common/error.h"
#include "common/proto/protocols.h"
#include "namenode/settings.h"
#include "namenode/store/edit.h"
#include "namenode/store/repair.h"

namespace howdah::namenode {
namespace {

constexpr int kLayout = 1;

// Where the start will begin to replay the log. A repair may go back to its beginning.
uint64_t FirstToReplay(const StoreOptions& options) try {
  if (AwaitsRepair(options)) return 0;
  return Database(options.database_folder(), Database::Opening::kReadOnly).position().index + 1;
} catch (const Error&) {
  return 0;
}

// Opening the store rewrites some of its files, so a newer log has to be noticed before that.
void RefuseNewerLog(const DataFolder& folder) {
  const StoreOptions options{.folder = folder.path()};
  if (ha::DiskLog::FirstIndex(options.log()) == 0) return;
  ha::DiskLog::CheckVersions(options.log(), FirstToReplay(options), [](const ha::Batch& batch) {
    std::vector<Change> changes;
    DecodeEdits(batch, 0, changes);
  });
}

}  // namespace

DataFolder ClaimFolder(const Config& config, Daemon daemon, bool create) {
  const bool is_secondary = daemon == Daemon::kSecondary;
  const std::string_view setting = is_secondary ? kSecondaryFolderSetting : kFolderSetting;
  DataFolder folder({.path = OneFolder(config, setting),
                     .role = is_secondary ? "secondarynamenode" : "namenode",
                     .setting = std::string(setting),
                     .layout = kLayout,
                     .create = create});
  RefuseNewerLog(folder);
  return folder;
}

StoreOptions LoneStoreOptions(const Config& config, const DataFolder& folder) {
  StoreOptions options{.folder = folder.path(), .cluster_id = folder.cluster_id()};
  options.memory_bytes = SizeOfAtLeast(config, "howdah.namenode.memory", options.memory_bytes, 16 << 20);
  options.segment_bytes =
      SizeOfAtLeast(config, "howdah.namenode.log.segment.size", options.segment_bytes, 4 << 10);
  options.retain_bytes = config.GetSize("howdah.namenode.log.retain.size", options.retain_bytes);
  options.retained_checkpoints = config.GetInt("dfs.namenode.num.checkpoints.retained", 2, 1, 1000);
  return options;
}

StoreOptions MemberStoreOptions(const Config& config, const DataFolder& folder,
                                const ha::Membership& membership, const auth::ClusterKey& key) {
  StoreOptions options = LoneStoreOptions(config, folder);
  options.membership = membership;
  options.key = key;
  return options;
}

rpc::ClientOptions OptionsToCall(const Endpoint& member, Daemon daemon, const auth::ClusterKey& key,
                                 std::chrono::milliseconds timeout) {
  return {.role = daemon == Daemon::kSecondary ? "secondary NameNode" : "NameNode",
          .address = member,
          .protocol = std::string(proto::kAdminProtocol),
          .token = auth::MakeDaemonToken(key),
          .timeout = timeout};
}

proto::MemberStatus StatusOf(Store& store, proto::MemberStatus::Role role) {
  const Store::Tenure tenure = store.tenure();
  const ha::Status log = store.log().status();
  proto::MemberStatus status;
  status.set_role(tenure.holds_state ? role : proto::MemberStatus::JOINING);
  status.set_name(store.options().membership.self);
  status.set_cluster_id(tenure.cluster_id);
  status.set_epoch(log.epoch);
  status.set_applied_index(store.applied_index());
  if (!log.leader.empty()) status.set_leader(log.leader);
  if (const auto checkpoint = store.checkpoints().newest()) {
    status.set_checkpoint_index(checkpoint->index);
    status.set_checkpoint_ms(checkpoint->taken_ms);
  }
  std::string trouble = log.problem;
  for (const ha::MemberStatus& member : log.members) {
    if (member.is_in_sync) status.add_in_sync(member.name);
    if (!member.problem.empty())
      trouble += (trouble.empty() ? "" : "; ") + member.name + ": " + member.problem;
  }
  if (!trouble.empty()) status.set_trouble(trouble);
  return status;
}

}  // namespace howdah::namenode
