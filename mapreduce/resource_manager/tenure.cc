#include "mapreduce/resource_manager/tenure.h"

#include "common/error.h"

namespace howdah::mapreduce {
namespace {

// Well below the silence after which another is elected.
constexpr std::chrono::milliseconds kLongestPause(1000);
// For a successor of whom nobody tells us.
constexpr uint64_t kTicksBetweenChecks = 20;

}  // namespace

Tenure::Tenure(const ManagerSettings& settings, StateStore& store, const auth::ClusterKey& key)
    : epoch_(store.epoch()),
      writer_(store, [this](const auto& action) { Execute(action); }),
      keeper_(settings.config, [this](const auto& action) { Execute(action); }) {
  StoredState stored(store, key);
  const std::lock_guard lock(mutex_);
  racks_.emplace(settings.config,
                 [this](Racks racks) { Execute([&] { tables_->SetRacks(std::move(racks)); }); });
  tables_.emplace(settings, epoch_, std::move(stored), writer_, keeper_, *racks_);
}

bool Tenure::IsSure() {
  const BootTime now = BootNow();
  if (now - last_tick_ > kLongestPause) {
    last_tick_ = now;
    ++doubts_;
    writer_.Confirm([this] { --doubts_; });
  }
  return tables_ && doubts_ == 0 && !writer_.is_fenced() && tables_->highest_epoch() == epoch_;
}

void Tenure::Execute(const std::function<void()>& action) {
  const std::lock_guard lock(mutex_);
  if (!tables_) return;
  action();
  if (IsSure()) tables_->applications().StartContainers();
}

void Tenure::Serve(const std::function<void(Tables&)>& action) {
  const std::lock_guard lock(mutex_);
  if (!IsSure()) throw Error(ErrorCode::kStandby, "this ResourceManager may have been replaced");
  action(*tables_);
  tables_->applications().StartContainers();
}

bool Tenure::IsServing() {
  const std::lock_guard lock(mutex_);
  return IsSure();
}

void Tenure::Tick() {
  const std::lock_guard lock(mutex_);
  if (IsSure()) tables_->Tick();
  last_tick_ = BootNow();
  if (++ticks_ % kTicksBetweenChecks == 0) writer_.Confirm({});
}

bool Tenure::IsOver() {
  const std::lock_guard lock(mutex_);
  return !tables_ || writer_.is_fenced() || tables_->highest_epoch() > epoch_;
}

uint64_t Tenure::Close() {
  const std::lock_guard lock(mutex_);
  if (tables_) highest_epoch_ = tables_->highest_epoch();
  tables_.reset();
  return highest_epoch_;
}

}  // namespace howdah::mapreduce
