// The keys of a short range and their values, packed into one buffer. The keys lack the range's prefix.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace howdah::namenode {

class CachedRange {
 public:
  struct Item {
    std::string_view key;
    std::string_view value;
  };

  // Views are valid until the next change.
  std::optional<std::string_view> Find(std::string_view key) const;
  // Positions follow the order of the keys.
  Item At(size_t position) const;
  size_t LowerBound(std::string_view key) const;
  size_t size() const { return offsets_.size(); }
  // All that it has allocated.
  size_t bytes() const;

  // No value erases the key.
  void Set(std::string_view key, std::optional<std::string_view> value);
  // Quicker, for a key after all the others.
  void Append(std::string_view key, std::string_view value) { Insert(size(), key, value); }
  void Clear();

 private:
  Item ItemAt(uint32_t offset) const;
  void Insert(size_t position, std::string_view key, std::string_view value);
  void MakeRoom(size_t needed);

  std::string items_;              // In no order, and with those since replaced.
  std::vector<uint32_t> offsets_;  // Into items_.
  // A byte of each key's hash. Searching these takes one miss in the CPU's cache, and a binary search ten.
  std::string tags_;
};

}  // namespace howdah::namenode
