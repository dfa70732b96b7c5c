#include "common/fair_limit.h"

#include <algorithm>

namespace howdah {

void FairLimit::EvictLocked() {
  const auto largest =
      std::ranges::max_element(parties_, {}, [](const auto& party) { return party.second.total; });
  Claim& oldest = *largest->second.claims.front();
  Remove(oldest);
  oldest.is_evicted_ = true;
  oldest.evict_();
}

void FairLimit::Remove(Claim& claim) {
  Party& party = claim.party_->second;
  party.total -= claim.amount_;
  total_ -= claim.amount_;
  claim.amount_ = 0;
  party.claims.erase(claim.place_);
  if (party.claims.empty()) parties_.erase(claim.party_);
}

void FairLimit::Claim::Set(const std::string& party, size_t amount) {
  const std::lock_guard lock(limit_.mutex_);
  if (amount_ != 0 && (amount == 0 || party != party_->first)) limit_.Remove(*this);
  if (amount == 0 || is_evicted_) return;
  if (amount_ == 0) {
    party_ = limit_.parties_.try_emplace(party).first;
    place_ = party_->second.claims.insert(party_->second.claims.end(), this);
  }
  party_->second.total += amount - amount_;
  limit_.total_ += amount - amount_;
  amount_ = amount;
  while (limit_.total_ > limit_.capacity_) limit_.EvictLocked();
}

}  // namespace howdah
