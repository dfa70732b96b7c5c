#include "datanode/store/claims.h"

#include <fmt/core.h>

#include <chrono>

#include "common/error.h"

namespace howdah::datanode {
namespace {

// A reader may have learnt the length from a node further down the pipeline, which acknowledges earlier.
constexpr std::chrono::seconds kWaitForBytes{3};
constexpr std::chrono::seconds kWaitForHolder{50};

}  // namespace

Claims::Claim::~Claim() {
  if (table_ == nullptr) return;
  const std::lock_guard lock(table_->mutex_);
  table_->holders_.erase(id_);
  table_->changed_.notify_all();
}

void Claims::Claim::StartWriting(const Writing& writing, std::function<void()> interrupt) {
  const std::lock_guard lock(table_->mutex_);
  table_->holders_.at(id_) = {.writing = writing, .interrupt = std::move(interrupt)};
  table_->changed_.notify_all();
}

void Claims::Claim::Publish(Extent visible) {
  const std::lock_guard lock(table_->mutex_);
  if (std::optional<Writing>& writing = table_->holders_.at(id_).writing) writing->visible = visible;
  table_->changed_.notify_all();
}

void Claims::Claim::CheckWanted() const {
  const std::lock_guard lock(table_->mutex_);
  const Holder& holder = table_->holders_.at(id_);
  if (!holder.doomed && !holder.superseded) return;
  throw Error(ErrorCode::kIo, fmt::format("block {} was {} while it was being written", id_,
                                          holder.doomed ? "deleted" : "taken over by a recovery"));
}

bool Claims::Claim::is_doomed() const {
  const std::lock_guard lock(table_->mutex_);
  return table_->holders_.at(id_).doomed;
}

bool Claims::Claim::StopWriting() {
  const std::lock_guard lock(table_->mutex_);
  return std::exchange(table_->holders_.at(id_), {}).doomed;
}

Claim Claims::Take(BlockId id, uint64_t stamp) {
  std::unique_lock lock(mutex_);
  const bool taken = changed_.wait_for(lock, kWaitForHolder, [&] {
    const auto [place, was_free] = holders_.try_emplace(id);
    Holder& holder = place->second;
    if (!holder.writing) return was_free;
    if (holder.writing->stamp >= stamp) {
      throw Error(ErrorCode::kBeingWritten,
                  fmt::format("block {} has a writer here, with stamp {}", id, holder.writing->stamp));
    }
    if (!std::exchange(holder.superseded, true) && holder.interrupt) holder.interrupt();
    return false;
  });
  if (!taken) throw Error(ErrorCode::kIo, fmt::format("block {} is still in use here; is a disk stuck?", id));
  return {*this, id};
}

std::optional<Claim> Claims::TryTake(BlockId id) {
  const std::lock_guard lock(mutex_);
  if (!holders_.try_emplace(id).second) return std::nullopt;
  return Claim(*this, id);
}

std::optional<Claim> Claims::TakeToDelete(BlockId id, uint64_t stamp) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !holders_.contains(id) || holders_.at(id).writing; });
  Holder& holder = holders_[id];
  if (!holder.writing) return Claim(*this, id);
  holder.doomed |= holder.writing->stamp <= stamp;
  return std::nullopt;
}

std::optional<Writing> Claims::FindWriting(BlockId id, uint64_t needed_length) {
  std::unique_lock lock(mutex_);
  std::optional<Writing> writing;
  changed_.wait_for(lock, kWaitForBytes, [&] {
    const auto found = holders_.find(id);
    writing = found == holders_.end() ? std::nullopt : found->second.writing;
    if (writing && writing->is_copy) writing.reset();
    return !writing || writing->visible.length >= needed_length;
  });
  return writing;
}

}  // namespace howdah::datanode
