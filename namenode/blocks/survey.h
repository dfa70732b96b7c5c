// A pass, in slices, over the blocks whose ids end the keys under some prefixes.
#pragma once

#include <algorithm>
#include <deque>
#include <span>

#include "namenode/store/keys.h"
#include "namenode/store/transaction.h"

namespace howdah::namenode {

class Survey {
 public:
  // Starts that prefix again if it has been begun.
  void Add(const std::string& prefix) {
    if (!prefixes_.empty() && prefixes_.front() == prefix) after_key_.clear();
    if (std::ranges::count(prefixes_, prefix) == 0) prefixes_.push_back(prefix);
  }

  void AddStorages(std::span<const uint32_t> storages) {
    for (const uint32_t storage : storages) Add(keys::Of(keys::Table::kReplica, storage));
  }

  bool is_done() const { return prefixes_.empty(); }

  // Offers up to `most` ids. One for which `take` returns false ends the slice, and is offered again.
  // Returns whether it could have gone on.
  template <typename Take>
  bool Advance(Transaction& transaction, int most, Take take) {
    if (is_done()) return false;
    bool has_stopped = false;
    transaction.Scan(prefixes_.front(), after_key_, [&](std::string_view key, std::string_view) {
      has_stopped = most-- == 0 || !take(keys::LastNumber(key));
      if (!has_stopped) after_key_ = key;
      return !has_stopped;
    });
    if (has_stopped) return most < 0;
    prefixes_.pop_front();
    after_key_.clear();
    return !is_done();
  }

 private:
  std::deque<std::string> prefixes_;
  std::string after_key_;
};

}  // namespace howdah::namenode
