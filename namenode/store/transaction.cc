#include "namenode/store/transaction.h"

#include <fmt/core.h>

#include <algorithm>
#include <cassert>

#include "common/error.h"
#include "namenode/store/keys.h"

namespace howdah::namenode {

void ParseRecord(std::string_view value, rpc::Message& record) {
  if (rpc::ParseMessage(value, record)) return;
  throw Error(ErrorCode::kCorrupt,
              fmt::format("the NameNode's store has a malformed {}", record.GetTypeName()));
}

Transaction::Transaction(Store& store, Mode mode) : store_(store), mode_(mode) {
  store_.Lock(mode == Mode::kWrite);
}

Transaction::~Transaction() { Unlock(); }

void Transaction::Unlock() {
  if (!std::exchange(locked_, false)) return;
  mode_ == Mode::kWrite ? store_.lock_.unlock() : store_.lock_.unlock_shared();
}

std::optional<std::string_view> Transaction::View(std::string_view key, IsHot is_hot) {
  if (const auto own = changes_.find(key); own != changes_.end()) return own->second.value;
  if (const auto pending = store_.pending_.find(key); pending != store_.pending_.end()) {
    RestOn(pending->second.index);
    return pending->second.value;
  }
  thread_local std::string value;
  const std::string_view prefix = keys::RangeOf(key);
  const auto [range, is_unfit] = prefix.empty() ? RangeCache::Found() : store_.ranges_.Find(prefix);
  if (range) {
    const auto found = range->Find(key.substr(prefix.size()));
    if (!found) return std::nullopt;
    return value = *found;
  }
  if (is_hot != nullptr && store_.cache_.Find(key, value)) return value;
  if (!prefix.empty() && !is_unfit) store_.ranges_.LoadIfDue(prefix);
  auto stored = store_.database_.Get(key);
  if (!stored) return std::nullopt;
  value = std::move(*stored);
  if (is_hot != nullptr && is_hot(value)) store_.cache_.Add(std::string(key), value);
  return value;
}

// The database may be taking edits meanwhile, but only for keys that are still pending and so hide it.
void Transaction::Scan(std::string_view prefix, std::string_view after, const Database::Visitor& visitor) {
  const std::string from = after < prefix ? std::string(prefix) : std::string(after) + '\0';
  // There are only as many pending changes as calls in flight, and lookups far outnumber scans.
  std::vector<std::pair<std::string_view, const Store::Version*>> in_range;
  for (const auto& [key, version] : store_.pending_) {
    if (key.starts_with(prefix) && key >= from) in_range.emplace_back(key, &version);
  }
  if (in_range.empty()) return ScanStored(prefix, from, visitor);
  std::ranges::sort(in_range);
  auto pending = in_range.begin();
  const auto has_pending = [&] { return pending != in_range.end(); };
  bool wants_more = true;
  const auto visit_pending = [&] {
    const auto& [key, version] = *pending++;
    RestOn(version->index);
    if (version->value) wants_more = visitor(key, *version->value);
  };
  ScanStored(prefix, from, [&](std::string_view key, std::string_view value) {
    bool is_hidden = false;
    while (wants_more && has_pending() && pending->first <= key) {
      is_hidden = pending->first == key;
      visit_pending();
    }
    if (wants_more && !is_hidden) wants_more = visitor(key, value);
    return wants_more;
  });
  while (wants_more && has_pending()) visit_pending();
}

void Transaction::ScanStored(std::string_view prefix, std::string_view from,
                             const Database::Visitor& visitor) const {
  const bool is_range = !prefix.empty() && keys::RangeOf(prefix) == prefix && from.starts_with(prefix);
  const auto range = is_range ? store_.ranges_.Find(prefix).range : nullptr;
  if (!range) return store_.database_.Scan(prefix, from, visitor);
  std::string key(prefix);
  for (size_t at = range->LowerBound(from.substr(prefix.size())); at < range->size(); ++at) {
    const auto [rest, value] = range->At(at);
    key.resize(prefix.size());
    key += rest;
    if (!visitor(key, value)) return;
  }
}

void Transaction::CacheRange(std::string_view prefix) {
  const auto [range, is_unfit] = store_.ranges_.Find(prefix);
  if (!range && !is_unfit) store_.ranges_.Load(prefix);
}

void Transaction::Put(std::string key, std::string value, bool is_hot) {
  changes_[std::move(key)] = {.value = std::move(value), .is_hot = is_hot};
}

void Transaction::Delete(std::string key) { changes_[std::move(key)].value.reset(); }

void Transaction::WriteHints(std::span<const Change> changes) {
  assert(mode_ == Mode::kWrite);
  store_.database_.Write(changes);
  store_.RefreshCaches(changes);
}

void Transaction::Submit() {
  assert(mode_ == Mode::kWrite || !has_changes());
  if (has_changes()) RestOn(store_.Submit(changes_));
  submitted_ = true;
}

void Transaction::Finish(std::function<void()> done) {
  Unlock();
  if (submitted_ && !effects_.empty()) {
    done = [effects = std::move(effects_), last = std::move(done)] {
      for (const auto& effect : effects) effect();
      last();
    };
  }
  store_.WhenCommitted(rests_on_, std::move(done));
}

}  // namespace howdah::namenode
