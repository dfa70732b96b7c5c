#include "namenode/store/cached_range.h"

#include <algorithm>
#include <cstring>

namespace howdah::namenode {
namespace {

// Precedes an item's key and value. An edit is far smaller than 4 GiB, and a key than 64 KiB.
struct [[gnu::packed]] Sizes {
  uint16_t key;
  uint32_t value;
};

char TagOf(std::string_view key) { return static_cast<char>(std::hash<std::string_view>()(key)); }

size_t BytesOf(const CachedRange::Item& item) { return sizeof(Sizes) + item.key.size() + item.value.size(); }

}  // namespace

CachedRange::Item CachedRange::ItemAt(uint32_t offset) const {
  Sizes sizes{};
  std::memcpy(&sizes, &items_[offset], sizeof sizes);
  const char* key = &items_[offset + sizeof sizes];
  return {{key, sizes.key}, {key + sizes.key, sizes.value}};
}

CachedRange::Item CachedRange::At(size_t position) const { return ItemAt(offsets_[position]); }

std::optional<std::string_view> CachedRange::Find(std::string_view key) const {
  const char tag = TagOf(key);
  for (size_t at = tags_.find(tag); at != std::string::npos; at = tags_.find(tag, at + 1)) {
    if (const Item item = At(at); item.key == key) return item.value;
  }
  return std::nullopt;
}

size_t CachedRange::LowerBound(std::string_view key) const {
  if (size() == 0 || key <= At(0).key) return 0;  // As for most scans.
  const auto key_at = [this](uint32_t offset) { return ItemAt(offset).key; };
  return std::ranges::lower_bound(offsets_, key, {}, key_at) - offsets_.begin();
}

size_t CachedRange::bytes() const {
  return sizeof(*this) + items_.capacity() + offsets_.capacity() * sizeof(uint32_t) + tags_.capacity();
}

void CachedRange::Set(std::string_view key, std::optional<std::string_view> value) {
  const size_t position = LowerBound(key);
  if (position < size() && At(position).key == key) {
    if (const std::string_view old = At(position).value; value && value->size() == old.size()) {
      value->copy(&items_[old.data() - items_.data()], old.size());
      return;
    }
    offsets_.erase(offsets_.begin() + static_cast<ptrdiff_t>(position));
    tags_.erase(position, 1);
  }
  if (value) Insert(position, key, *value);
}

void CachedRange::Insert(size_t position, std::string_view key, std::string_view value) {
  MakeRoom(BytesOf({key, value}));
  offsets_.insert(offsets_.begin() + static_cast<ptrdiff_t>(position), items_.size());
  tags_.insert(position, 1, TagOf(key));
  const Sizes sizes{static_cast<uint16_t>(key.size()), static_cast<uint32_t>(value.size())};
  items_.append(reinterpret_cast<const char*>(&sizes), sizeof sizes).append(key).append(value);
}

// Leaves the replaced items behind.
void CachedRange::MakeRoom(size_t needed) {
  if (items_.size() + needed <= items_.capacity()) return;
  for (const uint32_t offset : offsets_) needed += BytesOf(ItemAt(offset));
  std::string kept;
  kept.reserve(needed + needed / 2);
  for (uint32_t& offset : offsets_) {
    const size_t moved_to = kept.size();
    kept.append(items_, offset, BytesOf(ItemAt(offset)));
    offset = moved_to;
  }
  items_.swap(kept);
}

void CachedRange::Clear() {
  items_.clear();
  offsets_.clear();
  tags_.clear();
}

}  // namespace howdah::namenode
