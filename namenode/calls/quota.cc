// Content summaries, and setting and reading quotas.
#include <fmt/core.h>

#include "namenode/calls/calls.h"

namespace howdah::namenode {
namespace {

constexpr int64_t kNoQuota = -1;
constexpr int64_t kUnchangedQuota = INT64_MAX;

void AddTo(proto::ContentSummary& sum, const Entry& entry) {
  sum.set_folders(sum.folders() + (entry.is_folder() ? 1 : 0));
  sum.set_files(sum.files() + (entry.is_folder() ? 0 : 1));
  sum.set_length(sum.length() + LengthOf(entry.inode));
  sum.set_space(sum.space() + SpaceOf(entry.inode));
}

// In HDFS the root always has a name quota, at first the largest.
template <typename Message>
void FillQuotas(const Walk& walk, Message& message) {
  const record::Inode& inode = walk.target().inode;
  message.set_name_quota(inode.has_name_quota() ? inode.name_quota() : walk.is_root() ? INT64_MAX : kNoQuota);
  message.set_space_quota(inode.has_space_quota() ? inode.space_quota() : kNoQuota);
}

}  // namespace

proto::GetContentSummaryResponse GetContentSummary::operator()(Operation& operation,
                                                               const proto::PathRequest& request) {
  const Walk walk = Follow(operation, request.path());
  walk.RequireExists();
  if (walk.target().is_folder()) RequireAccess(operation.caller, walk, kRead | kExecute);
  if (scan_.IsNew(walk)) {
    sum_.Clear();
    AddTo(sum_, walk.target());
  }
  scan_.Advance(operation, walk, [&](const Entry&, const Entry& child) {
    if (child.is_folder()) RequireAccess(operation.caller, walk, scan_, child, kRead | kExecute);
    AddTo(sum_, child);
  });
  FillQuotas(walk, sum_);
  sum_.set_erasure_coding_policy(walk.target().is_folder() ? "" : "Replicated");
  proto::GetContentSummaryResponse response;
  *response.mutable_summary() = sum_;
  return response;
}

// Any other caller must be allowed to read the whole tree, which takes a scan.
proto::GetQuotaUsageResponse GetQuotaUsage::operator()(Operation& operation,
                                                       const proto::PathRequest& request) {
  const Walk walk = Follow(operation, request.path());
  walk.RequireExists();
  auto usage = KnownUsage(walk.target().inode);
  if (!usage || !operation.caller.is_superuser) {
    const proto::ContentSummary sum = summary_(operation, request).summary();
    if (!usage)
      usage = {static_cast<int64_t>(sum.files() + sum.folders()), static_cast<int64_t>(sum.space())};
  }
  proto::GetQuotaUsageResponse response;
  response.mutable_usage()->set_names(usage->names);
  response.mutable_usage()->set_space(usage->space);
  FillQuotas(walk, *response.mutable_usage());
  return response;
}

proto::Nothing SetQuota::operator()(Operation& operation, const proto::SetQuotaRequest& request) {
  if (!operation.caller.is_superuser)
    throw Error(ErrorCode::kAccessDenied, "Permission denied: only a superuser may set a quota");
  Walk walk = Follow(operation, request.path());
  if (request.has_storage_type())
    walk.Throw(ErrorCode::kUnsupported, "quotas by type of storage are not supported");
  walk.RequireExists();
  if (!walk.target().is_folder()) walk.Throw(ErrorCode::kNotAFolder, "Is not a directory");
  const auto names = static_cast<int64_t>(request.name_quota());
  const auto space = static_cast<int64_t>(request.space_quota());
  if (names < kNoQuota || names == 0 || space < kNoQuota) {
    walk.Throw(ErrorCode::kIllegalArgument,
               fmt::format("the name quota, {}, must be at least 1, and the space quota, {}, at least 0",
                           names, space));
  }

  const auto is_set = [](int64_t quota) { return quota != kNoQuota && quota != kUnchangedQuota; };
  Entry& folder = walk.entries.back();
  if (is_set(names) || is_set(space)) {
    const auto usage = count_.Advance(operation, walk);
    if (!usage) return {};
    folder.inode.clear_tally();
    folder.inode.mutable_tally()->set_names(usage->names);
    folder.inode.mutable_tally()->set_space(usage->space);
  }
  if (names == kNoQuota) folder.inode.clear_name_quota();
  if (space == kNoQuota) folder.inode.clear_space_quota();
  if (is_set(names)) folder.inode.set_name_quota(names);
  if (is_set(space)) folder.inode.set_space_quota(space);
  if (!HasQuota(folder.inode)) folder.inode.clear_tally();
  SaveEntry(operation, folder);
  return {};
}

}  // namespace howdah::namenode
