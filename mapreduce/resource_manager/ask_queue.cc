#include "mapreduce/resource_manager/ask_queue.h"

namespace howdah::mapreduce {

void AskQueue::Add(const pb::Ask& ask, Instant now, const Racks& racks) {
  if (!asks_.try_emplace(ask.id(), Waiting{ask, now}).second) return;
  memory_mb_ += ask.memory_mb();
  sizes_mb_.insert(ask.memory_mb());
  Index(ask, racks);
}

void AskQueue::Index(const pb::Ask& ask, const Racks& racks) {
  const auto enter = [&](const std::string& where) {
    std::set<uint64_t>& ids = index_[where];
    if (ids.insert(ask.id()).second) entries_[ask.id()].push_back(&ids);
  };
  enter("");
  for (const std::string& place : ask.places()) {
    enter(place);
    if (const auto rack = racks.find(place); rack != racks.end()) enter(rack->second);
  }
}

bool AskQueue::Remove(uint64_t id) {
  const auto removed = asks_.extract(id);
  if (removed.empty()) return false;
  memory_mb_ -= removed.mapped().ask.memory_mb();
  sizes_mb_.extract(removed.mapped().ask.memory_mb());
  for (std::set<uint64_t>* ids : entries_.at(id)) ids->erase(id);
  entries_.erase(id);
  if (asks_.empty()) index_.clear();
  return true;
}

void AskQueue::Reindex(const Racks& racks) {
  index_.clear();
  entries_.clear();
  for (const auto& [id, waiting] : asks_) Index(waiting.ask, racks);
}

}  // namespace howdah::mapreduce
