#include "mapreduce/resource_manager/office.h"

#include "common/error.h"
#include "common/log.h"
#include "mapreduce/resource_manager/stored_state.h"

namespace howdah::mapreduce {
namespace {

constexpr int kMissesBeforeResigning = 50;

}  // namespace

Office::Office(const ManagerSettings& settings, const std::string& id, const Endpoint& address,
               const auth::ClusterKey& key)
    : settings_(settings), key_(key), store_(settings.config) {
  if (id.empty()) {
    term_ = 0;
    return;
  }
  const Config& config = settings.config;
  const auto set_term = [this](std::optional<uint64_t> term) {
    const std::lock_guard lock(mutex_);
    term_ = term;
    if (tenure_) tenure_->Close();
  };
  election_.emplace(ha::ElectionOptions{
      .zookeeper = ha::ZooKeeperOf(
          config, config.Has("hadoop.zk.address") ? "hadoop.zk.address" : "ha.zookeeper.quorum"),
      .group = "resourcemanager",
      .name = id,
      .address = Endpoint::FromConfig(config, "howdah.resourcemanager.election.address." + id,
                                      Endpoint{address.host, 0}.ToString()),
      .key = key,
      .timing = ha::Timing::FromConfig(config),
      .on_elected = set_term,
      .on_deposed = [set_term] { set_term(std::nullopt); }});
}

Office::~Office() { election_.reset(); }

void Office::Serve(const std::function<void(Tables&)>& action) {
  const std::lock_guard lock(mutex_);
  if (tenure_) {
    tenure_->Serve(action);
  } else if (!term_) {
    throw Error(ErrorCode::kStandby, "this ResourceManager is a standby");
  } else {
    throw Error(ErrorCode::kStandby, obstacle_.empty() ? "the ResourceManager is starting" : obstacle_);
  }
}

bool Office::IsActive() {
  const std::lock_guard lock(mutex_);
  return tenure_ && tenure_->IsServing();
}

std::optional<uint64_t> Office::Term() {
  const std::lock_guard lock(mutex_);
  return term_;
}

void Office::Tick() {
  if (tenure_ && tenure_->IsOver()) End();
  if (tenure_) {
    tenure_->Tick();
  } else if (const std::optional<uint64_t> term = Term()) {
    Begin(*term);
  }
}

void Office::Begin(uint64_t term) {
  try {
    store_.TakeOver(known_epoch_, term, StoredState::Check);
    auto tenure = std::make_unique<Tenure>(settings_, store_, key_);
    const std::lock_guard lock(mutex_);
    if (term_ != term) return;
    tenure_ = std::move(tenure);
    tenure_term_ = term;
    obstacle_.clear();
    log::Info("this ResourceManager is active, in epoch {}", store_.epoch());
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kUnsupported) throw;  // Waiting would not help.
    const std::string obstacle =
        std::string("the ResourceManager cannot open the state of jobs: ") + error.what();
    // If the obstacle is ours alone, another may fare better.
    if (election_ && ++misses_ % kMissesBeforeResigning == 0) {
      election_->Resign();
    }
    const std::lock_guard lock(mutex_);
    if (std::exchange(obstacle_, obstacle) != obstacle)
      log::Warning("{}; trying again. If this lasts, run `howdah doctor`", obstacle);
  }
}

void Office::End() {
  std::unique_lock lock(mutex_);
  std::unique_ptr<Tenure> ended = std::move(tenure_);
  const bool has_to_resign = election_ && term_ == tenure_term_;
  if (has_to_resign) term_.reset();
  lock.unlock();
  known_epoch_ = ended->Close();
  log::Warning("this ResourceManager is no longer active; if no other takes over, run `howdah doctor`");
  if (has_to_resign) election_->Resign();
  ended.reset();
  if (!election_ && store_.HasSuccessor()) {
    throw Error(ErrorCode::kAlreadyExists,
                "another ResourceManager has taken over this cluster's jobs; to run two, set "
                "yarn.resourcemanager.ha.enabled");
  }
}

}  // namespace howdah::mapreduce
