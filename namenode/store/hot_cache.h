// Values that calls are likely to read, such as the folders near the root, within a budget. Threads may share
// it.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

namespace howdah::namenode {

struct KeyHash : std::hash<std::string_view> {
  using is_transparent = void;
};

// A lookup needs no copy of the key.
template <typename Value>
using MapByKey = boost::unordered_flat_map<std::string, Value, KeyHash, std::equal_to<>>;

// Two generations stand in for LRU: a hit moves a value to the young one, and when that is full the old one
// goes.
class HotCache {
 public:
  explicit HotCache(size_t budget_bytes) : generation_bytes_(budget_bytes / 2) {}

  // Returns whether it has set `value`.
  bool Find(std::string_view key, std::string& value);
  // Replaces any value that the key has.
  void Add(std::string key, std::string value);
  // Keeps the cache true to a change, without making the key hot.
  void Refresh(std::string_view key, std::optional<std::string_view> value);
  void Clear();

 private:
  using Generation = MapByKey<std::string>;

  void AddYoung(std::string key, std::string value);
  // Returns whether the key was young.
  bool Forget(std::string_view key);

  const size_t generation_bytes_;
  std::mutex mutex_;
  Generation young_;
  Generation old_;  // Has no key that young_ has.
  size_t young_bytes_ = 0;
};

}  // namespace howdah::namenode
