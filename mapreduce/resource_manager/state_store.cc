#include "mapreduce/resource_manager/state_store.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/clock.h"
#include "common/error.h"
#include "common/text.h"

namespace howdah::mapreduce {
namespace {

constexpr const char* kFolderKey = "yarn.resourcemanager.fs.state-store.uri";
constexpr std::string_view kFolderName = "epoch";
constexpr std::string_view kAttribute = "user.howdah.record";
constexpr std::string_view kUnfinished = ".unfinished";

}  // namespace

std::unique_ptr<HdfsFileSystem> ConnectAsDaemon(Config config, const std::string& user) {
  const Path root = Path::Resolve("/", config);
  if (root.scheme() != "hdfs") {
    throw Error(ErrorCode::kInvalidArgument,
                "a ResourceManager keeps its state on the cluster; set fs.defaultFS to an hdfs:// address");
  }
  config.Set("howdah.client.retry.time", "1s");
  return ConnectHdfs(root, config, {.kind = HdfsLogin::Kind::kClusterKey, .user = user});
}

StateStore::StateStore(const Config& config)
    : root_(Path::Resolve(config.Get(kFolderKey, "/system/resourcemanager"), config)),
      largest_attribute_(config.GetInt("dfs.namenode.fs-limits.max-xattr-size", 16 << 10, 1)),
      file_system_(ConnectAsDaemon(config)) {
  const Path cluster = Path::Resolve("/", config);
  if (root_.is_root() || root_.scheme() != cluster.scheme() || root_.authority() != cluster.authority()) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("the setting {} must name a folder on fs.defaultFS", kFolderKey));
  }
}

Path StateStore::FolderOf(Owner owner) const {
  return root_ / fmt::format("{}-{}-{}", kFolderName, owner.epoch, owner.term);
}

StateStore::Owner StateStore::LatestOwner() {
  Owner latest;
  for (const FileStatus& entry : file_system_->List(root_)) {
    const std::vector<std::string_view> parts = Split(entry.path.name(), '-');
    if (parts.size() != 3 || parts[0] != kFolderName) continue;
    const Owner owner{ToInteger<uint64_t>(parts[1]).value_or(0), ToInteger<uint64_t>(parts[2]).value_or(0)};
    if (owner.epoch > latest.epoch) latest = owner;
  }
  return latest;
}

void StateStore::TakeOver(uint64_t known_epoch, uint64_t term, const Visitor& check) {
  file_system_->CreateFolders(root_.parent(), 0755);
  file_system_->CreateFolders(root_, 0700);
  // A record says as whom a job runs, so nobody else may have been able to write one.
  const FileStatus root = file_system_->Stat(root_).value();
  if ((root.permission & 077) != 0) {
    throw Error(
        ErrorCode::kAccessDenied,
        fmt::format("{} is open to other users, but holds jobs' tokens; delete it, or set its mode to 700",
                    Printable(root_.ToString())));
  }
  const Owner before = LatestOwner();
  if (term != 0 && before.term > term) {
    throw Error(ErrorCode::kAlreadyExists, "a ResourceManager that was elected later has the state of jobs");
  }
  const auto refuse_unless_alone = [&](Owner owner) {
    const auto is_other = [&](const FileStatus& entry) {
      return entry.path.name() != FolderOf(owner).name();
    };
    if (std::ranges::none_of(file_system_->List(root_), is_other)) return;
    if (owner.epoch != 0) file_system_->Delete(FolderOf(owner), /*recursive=*/false);
    throw Error(ErrorCode::kRetriable, Printable(root_.ToString()) + " holds something else already");
  };
  if (before.epoch == 0) {
    refuse_unless_alone(before);
  } else {
    for (const FileStatus& entry : file_system_->List(FolderOf(before))) {
      if (const std::string record = Read(entry); !record.empty())
        check(std::string(entry.path.name()), record);
    }
  }
  const auto now_ms = static_cast<uint64_t>(Clock::System().WallMs());
  self_ = {std::max({before.epoch + 1, known_epoch + 1, now_ms}), term};
  if (before.epoch == 0) file_system_->CreateFolders(FolderOf(before), 0700);
  file_system_->Rename(FolderOf(before), FolderOf(self_));
  // A rival who also found no folder has made one of its own meanwhile.
  if (before.epoch == 0) refuse_unless_alone(self_);
}

bool StateStore::HasSuccessor() { return file_system_->Stat(root_) && LatestOwner().epoch > self_.epoch; }

bool StateStore::IsOurs() { return file_system_->Stat(FolderOf(self_)).has_value(); }

std::string StateStore::Read(const FileStatus& entry) try {
  if (entry.path.name() == kUnfinished) return "";
  std::string record = file_system_->GetAttributes(entry.path)[std::string(kAttribute)];
  if (record.empty() && entry.length > 0) {
    record.resize(entry.length);
    file_system_->Open(entry.path)->ReadAt(0, record);
  }
  return record;
} catch (const Error& error) {
  const bool is_removed = error.code() == ErrorCode::kNotFound && !file_system_->Stat(entry.path) &&
                          file_system_->Stat(entry.path.parent());
  if (!is_removed) throw;
  return "";
}

std::map<std::string, std::string> StateStore::ReadAll() {
  std::map<std::string, std::string> records;
  for (const FileStatus& entry : file_system_->List(FolderOf(self_))) {
    std::string record = Read(entry);
    if (record.empty()) {
      file_system_->Delete(entry.path, false);  // Its writer died in the middle.
    } else {
      records.emplace(entry.path.name(), std::move(record));
    }
  }
  return records;
}

void StateStore::Put(const std::string& name, const std::string& record) {
  const Path path = FolderOf(self_) / name;
  if (kAttribute.size() + record.size() > largest_attribute_) {
    const Path unfinished = FolderOf(self_) / kUnfinished;
    const auto file = file_system_->Create(unfinished, {.overwrite = true, .permission = 0600});
    file->Write(record);
    file->Close();
    file_system_->Rename(unfinished, path, IfExists::kReplace);
    return;
  }
  if (!file_system_->Stat(path)) file_system_->Create(path, {.permission = 0600})->Close();
  file_system_->SetAttribute(path, std::string(kAttribute), record);
}

void StateStore::Remove(const std::string& name) { file_system_->Delete(FolderOf(self_) / name, false); }

}  // namespace howdah::mapreduce
