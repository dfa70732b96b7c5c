#include "namenode/server.h"

#include <fmt/core.h>

#include "common/auth/random.h"
#include "common/crash_point.h"
#include "common/data_folder.h"
#include "common/log.h"
#include "common/text.h"
#include "common/users.h"
#include "namenode/blocks/admin.h"
#include "namenode/blocks/healer.h"
#include "namenode/blocks/lineage.h"
#include "namenode/blocks/reports.h"
#include "namenode/calls/calls.h"
#include "namenode/calls/trash.h"
#include "namenode/leases/recovery.h"
#include "namenode/services.h"
#include "namenode/tree/remains.h"

namespace howdah::namenode {
namespace {

constexpr int kLayout = 1;
constexpr size_t kMaxRequestBytes = 4 << 20;

DataFolder ClaimFolder(const Settings& settings, bool create) {
  return DataFolder({.path = settings.folder,
                     .role = "namenode",
                     .setting = std::string(kFolderSetting),
                     .layout = kLayout,
                     .create = create});
}

DataFolder ClaimFormattedFolder(const Settings& settings) {
  DataFolder folder = ClaimFolder(settings, /*create=*/false);
  if (folder.cluster_id().empty()) {
    throw Error(ErrorCode::kNotFound,
                fmt::format("the formatting of {} did not finish; run `howdah namenode -format`",
                            Printable(folder.path())));
  }
  return folder;
}

StoreOptions StoreOptionsOf(const DataFolder& folder, const Settings& settings) {
  return {folder.path(), settings.memory_bytes, settings.segment_bytes};
}

auth::Caller Itself() { return {.user = CurrentUserName(), .is_superuser = true}; }

void CreateFileSystem(const DataFolder& folder, Cluster& cluster) {
  const StoreOptions options = StoreOptionsOf(folder, cluster.settings);
  Store::Create(options);
  bool committed = false;
  {
    Store store(options, cluster.clock,
                [](const std::exception& error) { log::Failure("{}", error.what()); });
    Transaction transaction(store, Mode::kWrite);
    const auth::Caller caller = Itself();
    Operation operation{cluster, transaction, caller};
    CreateRoot(operation);
    Lineage(operation).BeginEpoch();
    transaction.Submit();
    transaction.Finish([&] { committed = true; });
  }
  if (!committed)
    throw Error(ErrorCode::kIo, fmt::format("cannot format {}; check its disk", Printable(folder.path())));
}

}  // namespace

class Server::Impl {
 public:
  Impl(const Config& config, const Clock& clock, ha::Log::FailureHandler on_failure)
      : config_(config),
        folder_(ClaimFormattedFolder(Settings(config))),
        cluster_{Settings(config), clock, folder_.cluster_id(), auth::ClusterKey::Load(config)},
        server_({.role = "NameNode",
                 .address = cluster_.settings.address,
                 .address_setting = cluster_.settings.address_setting,
                 .threads = cluster_.settings.threads,
                 .max_request_bytes = kMaxRequestBytes,
                 .superuser_group = cluster_.settings.superuser_group,
                 .token_verifiers = {auth::DaemonTokenVerifier(cluster_.key),
                                     [this](std::string_view identifier) {
                                       return VerifyDelegationToken(cluster_, *store_, identifier);
                                     }}}),
        store_(std::in_place, StoreOptionsOf(folder_, cluster_.settings), clock, std::move(on_failure)),
        dispatcher_(cluster_, *store_, background_) {
    cluster_.datanodes.SetRules(HostRules(config));
    // For a heartbeat that comes before the new epoch is committed, and is only told to register.
    cluster_.datanodes.SetAuthority(cluster_.id, 0, 0);
    const uint64_t epoch = BeginEpoch();
    {
      Transaction transaction(*store_, Mode::kRead);
      RecallDataNodes(transaction, cluster_.datanodes);
      RecallOpenFiles(transaction, cluster_.leases);
    }
    ServeClients(server_, dispatcher_, cluster_);
    ServeDataNodes(server_, dispatcher_, cluster_);
    ServeOperators(server_, dispatcher_, background_, cluster_, healer_.foreman(), config_);
    background_.Start([this] { Tick(); });
    healer_.Start();
    server_.Start();
    log::Info("the NameNode of cluster {} serves on {}, in epoch {}", cluster_.id, address().ToString(),
              epoch);
  }

  // The store's last commits run callbacks that use everything else, so it goes first.
  ~Impl() {
    server_.Stop();
    dispatcher_.Stop();
    background_.Stop();
    healer_.Stop();
    store_.reset();
  }

  const Endpoint& address() const { return server_.address(); }

 private:
  // Nothing waits for this commit but the calls that rest on it, such as registrations.
  uint64_t BeginEpoch() {
    Transaction transaction(*store_, Mode::kWrite);
    Operation operation{cluster_, transaction, itself_};
    Lineage lineage(operation);
    lineage.BeginEpoch();
    lineage.Publish();
    transaction.Submit();
    transaction.Finish([] {});
    if (lineage.is_behind()) log::Failure("the NameNode is in safe mode: {}", cluster_.safe_mode.Explain());
    return lineage.current().first().epoch();
  }

  void Tick() {
    cluster_.datanodes.AnswerDueHeartbeats();
    dispatcher_.RetryWaiting();
    if (!is_sweeping_ && cluster_.has_remains.exchange(false)) Sweep();
    if (lease_monitor_.IsDue(cluster_))
      dispatcher_.RunOwn(itself_, [this](Operation& operation) { lease_monitor_.Check(operation); });
    if (!is_emptying_ && emptier_.IsDue()) EmptyTrash();
  }

  void EmptyTrash() {
    is_emptying_ = dispatcher_.RunOwn(
        itself_, [this](Operation& operation) { emptier_.Advance(operation); }, [this] { EmptyTrash(); });
  }

  // Each slice waits for the commit of the one before, which leaves the lock and the log mostly to calls.
  void Sweep() {
    Transaction transaction(*store_, Mode::kWrite);
    Operation operation{cluster_, transaction, itself_};
    try {
      is_sweeping_ = sweeper_.Sweep(operation);
      transaction.Submit();
    } catch (const Error& error) {
      is_sweeping_ = false;
      cluster_.has_remains = error.code() == ErrorCode::kNoSpace;
      if (error.code() != ErrorCode::kNoSpace) throw;
    }
    if (!is_sweeping_) return;
    transaction.Finish([this] {
      CrashPoint("delete-slice-committed");
      background_.Post([this] { Sweep(); });
    });
  }

  const auth::Caller itself_ = Itself();
  const Config config_;
  DataFolder folder_;
  Cluster cluster_;
  // Bound before the log is replayed, so that early callers wait instead of being refused.
  rpc::Server server_;
  Background background_;
  std::optional<Store> store_;
  Dispatcher dispatcher_;
  Healer healer_{cluster_, *store_, itself_};
  // These belong to the background thread.
  Sweeper sweeper_;
  bool is_sweeping_ = false;
  LeaseMonitor lease_monitor_;
  TrashEmptier emptier_{cluster_};
  bool is_emptying_ = false;
};

Server::Server(const Config& config, const Clock& clock,
               std::function<void(const std::exception&)> on_failure)
    : impl_(std::make_unique<Impl>(config, clock, std::move(on_failure))) {}

Server::~Server() = default;

const Endpoint& Server::address() const { return impl_->address(); }

// The cluster id is written last, so a folder that has one is whole.
void Server::Format(const Config& config, bool force) {
  const Settings settings(config);
  DataFolder folder = ClaimFolder(settings, /*create=*/true);
  if (!folder.cluster_id().empty() && !force) {
    throw Error(ErrorCode::kAlreadyExists,
                fmt::format("{} is already formatted; to erase every file of its cluster, add -force",
                            Printable(folder.path())));
  }
  Cluster cluster{settings, Clock::System(), auth::RandomId(), auth::ClusterKey::LoadOrCreate(config)};
  folder.Erase();
  CreateFileSystem(folder, cluster);
  CrashPoint("format-store-created");
  folder.JoinCluster(cluster.id);
}

}  // namespace howdah::namenode
