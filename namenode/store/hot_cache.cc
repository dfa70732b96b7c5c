#include "namenode/store/hot_cache.h"

#include <utility>

namespace howdah::namenode {
namespace {

constexpr size_t kOverheadBytes = 160;  // The table's slots and the allocator's, for one value.

size_t BytesOf(std::string_view key, std::string_view value) {
  return key.size() + value.size() + kOverheadBytes;
}

}  // namespace

bool HotCache::Find(std::string_view key, std::string& value) {
  const std::lock_guard lock(mutex_);
  if (const auto found = young_.find(key); found != young_.end()) {
    value = found->second;
    return true;
  }
  const auto found = old_.find(key);
  if (found == old_.end()) return false;
  value = found->second;
  old_.erase(found);
  AddYoung(std::string(key), value);
  return true;
}

void HotCache::Add(std::string key, std::string value) {
  const std::lock_guard lock(mutex_);
  Forget(key);
  AddYoung(std::move(key), std::move(value));
}

void HotCache::Refresh(std::string_view key, std::optional<std::string_view> value) {
  const std::lock_guard lock(mutex_);
  if (Forget(key) && value) AddYoung(std::string(key), std::string(*value));
}

void HotCache::Clear() {
  const std::lock_guard lock(mutex_);
  young_.clear();
  old_.clear();
  young_bytes_ = 0;
}

bool HotCache::Forget(std::string_view key) {
  const auto found = young_.find(key);
  if (found == young_.end()) {
    if (!old_.empty()) old_.erase(key);
    return false;
  }
  young_bytes_ -= BytesOf(key, found->second);
  young_.erase(found);
  return true;
}

void HotCache::AddYoung(std::string key, std::string value) {
  if (young_bytes_ > generation_bytes_) {
    old_.swap(young_);
    young_.clear();
    young_bytes_ = 0;
  }
  young_bytes_ += BytesOf(key, value);
  young_.emplace(std::move(key), std::move(value));
}

}  // namespace howdah::namenode
