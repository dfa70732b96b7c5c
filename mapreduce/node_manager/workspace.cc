#include "mapreduce/node_manager/workspace.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "common/auth/token_file.h"
#include "common/log.h"
#include "common/text.h"
#include "common/tls/setup.h"
#include "mapreduce/cache/tree_writer.h"
#include "mapreduce/node_manager/janitor.h"
#include "mapreduce/node_manager/launch_folder.h"
#include "mapreduce/node_manager/unpacker.h"
#include "mapreduce/proto/protocols.h"
#include "mapreduce/resource_manager/attempt_token.h"
#include "mapreduce/task/patience.h"

namespace howdah::mapreduce {
namespace {

// An earlier workspace of the same application may still be being deleted.
std::atomic<uint64_t> workspaces_made = 0;

void RequirePlainName(std::string_view name) {
  if (name.find_first_of(std::string_view("/\0", 2)) != std::string_view::npos) {
    throw Error(ErrorCode::kInvalidPath, Quoted(name) + " is not the name of a file in the job's folder");
  }
}

void CreatePassage(const std::string& path) {
  std::filesystem::create_directory(path);
  if (chmod(path.c_str(), 0711) != 0) ThrowErrno("set the mode of", path);
}

}  // namespace

void PrepareNodeFolders(const std::string& top, NodeSettings& node) {
  node.folder = top + "/applications";
  node.cache_folder = top + "/cache";
  CacheLimit(node.config);  // Refuses a bad setting now, rather than at each job.
  AwaitJanitors(node.folder);
  RemoveTree(node.folder);
  CreatePassage(node.folder);
  CreatePassage(node.cache_folder);
}

Workspace::Workspace(const NodeSettings& node, const pb::NodeOrder& order)
    : node_(node),
      application_(ApplicationOf(order.attempt())),
      user_(order.user()),
      launch_(order.launch()),
      path_(fmt::format("{}/{}.{}", node.folder, application_, ++workspaces_made)),
      janitor_({"/bin/rm", "-rf", "--", path_}, LockForJanitors(node.folder)) {}

Workspace::~Workspace() {
  if (!RemoveTree(path_)) log::Warning("cannot delete {}", path_);
}

void Workspace::Prepare(ChildProcess& process) {
  const std::lock_guard lock(preparing_);
  if (prepared_) return;
  account_ = node_.rights.AccountOf(user_);
  std::filesystem::remove_all(path_);  // Of a try that failed.
  CreatePassage(path_);
  const std::string working_path = path_ + "/work";
  if (mkdir(working_path.c_str(), 0700) != 0) ThrowErrno("create", working_path);
  working_folder_ = File::Open(working_path, O_RDONLY | O_DIRECTORY);
  FetchFiles(process);
  RequirePlainName(launch_.program());
  program_ = File::Open(working_path + "/" + launch_.program(), O_RDONLY);
  std::vector<std::string> own_folders = cached_files_->Folders();
  own_folders.push_back(working_path);
  rights_ = node_.rights.For(account_, own_folders);
  HandOver(working_folder_);
  prepared_ = true;
}

void Workspace::FetchFiles(ChildProcess& process) {
  const LaunchFolder folder(launch_, WithPatience(node_.config));
  cached_files_.emplace(node_.cache_folder, CacheLimit(node_.config), account_);
  for (const pb::Resource& resource : launch_.resources()) {
    RequirePlainName(resource.name());
    const Path source = LaunchFolder::OnCluster(resource.location(), node_.config);
    CachedFiles::Wanted wanted{source, resource.version()};
    // As the container's process, so that it is killed with the container.
    if (resource.unpack())
      wanted.unpack = std::bind_front(UnpackAs, std::ref(process), std::cref(node_.rights), account_);
    if (cached_files_->Link(*folder.file_system, wanted, working_folder_.name() + "/" + resource.name())) {
      log::Info("fetched {} for {}", Printable(source.ToString()), application_);
    }
  }
  std::vector<char> buffer(1 << 20);
  for (const FileStatus& status : folder.file_system->List(folder.path)) {
    if (status.is_directory) continue;  // The AppMaster's journal.
    const std::unique_ptr<InputFile> source = folder.file_system->Open(status.path);
    const File copy = CreateFile(std::string(status.path.name()), 0500);
    for (uint64_t offset = 0; offset < source->size(); offset += buffer.size()) {
      copy.Write({buffer.data(), source->ReadAt(offset, buffer)});
    }
  }
  file_system_tokens_ = auth::DecodeTokenFile(
      folder.file_system->TokenFileContent({launch_.delegation_token()}), "the job's token");
}

auth::Token Workspace::TokenOf(const std::string& attempt) const {
  return MakeAttemptToken(attempt, user_, launch_.password());
}

std::string Workspace::TokenFileOf(const std::string& attempt) {
  std::string name = fmt::format(".howdah-tokens.{}", NumberOf(attempt));
  const std::lock_guard lock(preparing_);
  if (attempts_.contains(attempt)) return name;
  std::vector<auth::Token> tokens = file_system_tokens_;
  tokens.push_back(TokenOf(attempt));
  if (const auto authorities = tls::AuthorityToken(node_.config)) tokens.push_back(*authorities);
  CreateFile(name, 0400).Write(auth::EncodeTokenFile(tokens));
  attempts_.insert(attempt);
  return name;
}

File Workspace::CreateFile(const std::string& name, mode_t mode) const {
  RequirePlainName(name);
  File file = File::Open(working_folder_.name() + "/" + name, O_WRONLY | O_CREAT | O_EXCL, mode);
  HandOver(file);
  return file;
}

void Workspace::HandOver(const File& file) const {
  if (account_ && fchown(file.descriptor(), account_->uid, account_->gid) != 0)
    ThrowErrno("hand over", file.name());
}

std::string Workspace::Run(const std::string& attempt, const pb::Ask& ask, ChildProcess& process) {
  Prepare(process);
  const File log = File::Open(fmt::format("{}/{}.{}.log", path_, NumberOf(attempt), ask.id()),
                              O_RDWR | O_CREAT | O_APPEND);
  ProcessOptions options{.program = program_,
                         .working_folder = working_folder_,
                         .arguments = {application_},
                         .environment = node_.environment,
                         .log = &log,
                         .rights = &rights_};
  options.arguments.insert(options.arguments.end(), ask.arguments().begin(), ask.arguments().end());
  options.environment.insert(
      options.environment.end(),
      {fmt::format("{}={}", kAttemptVariable, NumberOf(attempt)),
       fmt::format("{}={}", kContainerVariable, ask.id()),
       fmt::format("{}={}", auth::kTokenFileVariable, TokenFileOf(attempt)), "USER=" + user_});
  const std::string end = process.Run(std::move(options));
  return end + LastWords(log, 0);
}

File Workspace::OpenOutput(const std::string& name) {
  RequirePlainName(name);
  if (!prepared_) throw Error(ErrorCode::kNotFound, "no container of the job has run here");
  // No link, pipe or device may lead the daemon to what the job's user could not read.
  File file(
      openat(working_folder_.descriptor(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC),
      name);
  struct stat status{};
  if (!file.is_open() || fstat(file.descriptor(), &status) != 0)
    ThrowErrno("open the map output", Printable(name));
  if (!S_ISREG(status.st_mode) || status.st_uid != (account_ ? account_->uid : geteuid())) {
    throw Error(ErrorCode::kAccessDenied, Quoted(name) + " is not a file that the job wrote");
  }
  return file;
}

}  // namespace howdah::mapreduce
