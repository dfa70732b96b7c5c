#include "namenode/blocks/diagnosis.h"

#include <algorithm>
#include <set>

namespace howdah::namenode {
namespace {

constexpr size_t kMostDraws = 64;
constexpr size_t kEnoughTargets = 4;

// Of those that are not saturated; chance breaks ties.
template <typename LoadOf>
std::optional<uint32_t> LeastLoaded(std::vector<uint32_t> choices, const LoadOf& load_of,
                                    std::minstd_rand& random) {
  std::erase_if(choices, [&](uint32_t choice) { return !load_of(choice); });
  if (choices.empty()) return std::nullopt;
  std::ranges::shuffle(choices, random);
  return std::ranges::min(choices, {}, load_of);
}

}  // namespace

Replicas::Replicas(const ClusterView& view, std::span<const uint32_t> good_storages,
                   std::span<const uint32_t> corrupt_storages, uint32_t replication)
    : view(view), replication(replication) {
  const auto counts = [&](uint32_t storage) {
    return view.PresenceOf(storage) != Presence::kLost && !HasGoodOn(view.IndexOf(storage));
  };
  for (const uint32_t storage : good_storages) {
    if (counts(storage)) (view.NodeOf(storage).is_leaving() ? leaving : good).push_back(storage);
  }
  // An order to delete goes to a node, so it must never reach one that has a good replica.
  std::ranges::copy_if(corrupt_storages, std::back_inserter(corrupt), counts);
}

bool Replicas::HasGoodOn(uint32_t node) const {
  const auto is_there = [&](uint32_t storage) { return view.IndexOf(storage) == node; };
  return std::ranges::any_of(good, is_there) || std::ranges::any_of(leaving, is_there);
}

size_t Replicas::CountSure() const {
  return std::ranges::count(good, Presence::kSure,
                            [&](uint32_t storage) { return view.PresenceOf(storage); });
}

size_t Replicas::CountRacks() const {
  std::set<uint32_t> racks;
  for (const uint32_t storage : good) racks.insert(view.NodeOf(storage).rack);
  return racks.size();
}

size_t Replicas::CountInRack(uint32_t rack) const {
  return std::ranges::count(good, rack, [&](uint32_t storage) { return view.NodeOf(storage).rack; });
}

bool Replicas::lacks_a_rack() const { return replication > 1 && view.usable_racks > 1 && CountRacks() == 1; }

Need Replicas::need() const {
  const size_t copies = good.size() + leaving.size();
  if (copies == 0) return Need::kMissing;
  if (good.size() < replication) {
    if (good.size() >= view.usable_nodes) return Need::kMoreNodes;
    return copies == 1 ? Need::kSecondCopy : Need::kMoreCopies;
  }
  if (lacks_a_rack()) return Need::kAnotherRack;
  return good.size() > replication || !corrupt.empty() ? Need::kTrimming : Need::kNone;
}

bool Replicas::CanSpareLeavers(uint32_t default_replication) const {
  const size_t enough =
      std::min<size_t>(replication, std::max<size_t>(view.usable_nodes, default_replication));
  return CountSure() >= enough && !lacks_a_rack();
}

std::optional<Replicas::Copy> Replicas::ChooseCopy(uint64_t length, const LoadOf& load_of,
                                                   std::minstd_rand& random) const {
  const bool is_short = good.size() < replication;
  if (!is_short && !lacks_a_rack()) return std::nullopt;

  std::vector<uint32_t> sources = good;
  sources.insert(sources.end(), leaving.begin(), leaving.end());
  std::erase_if(sources, [&](uint32_t storage) { return !view.NodeOf(storage).is_fresh; });
  const auto source = LeastLoaded(
      std::move(sources), [&](uint32_t storage) { return load_of(view.IndexOf(storage)); }, random);
  if (!source) return std::nullopt;

  const auto can_take = [&](uint32_t index) {
    const NodeView& node = view.nodes[index];
    return node.is_usable && node.is_fresh && node.room > length && !HasGoodOn(index);
  };
  const bool needs_rack = lacks_a_rack();
  const auto adds_no_rack = [&](uint32_t index) { return CountInRack(view.nodes[index].rack) != 0; };
  std::vector<uint32_t> targets;
  // On a large cluster a few that are free will do, so that a copy costs the same on one of any size.
  for (size_t draws = 0;
       view.nodes.size() > kMostDraws && draws < kMostDraws && targets.size() < kEnoughTargets; ++draws) {
    const uint32_t index = random() % view.nodes.size();
    if (load_of(index) && can_take(index) && !(needs_rack && adds_no_rack(index))) targets.push_back(index);
  }
  if (targets.empty()) {
    for (uint32_t index = 0; index < view.nodes.size(); ++index) {
      if (can_take(index)) targets.push_back(index);
    }
    if (needs_rack && (!is_short || !std::ranges::all_of(targets, adds_no_rack)))
      std::erase_if(targets, adds_no_rack);
  }
  const auto target = LeastLoaded(std::move(targets), load_of, random);
  return target ? std::optional(Copy{*source, *target}) : std::nullopt;
}

std::optional<uint32_t> Replicas::ChooseVictim(std::optional<Move> move) const {
  const size_t sure = CountSure();
  if (sure < replication || sure == 0) return std::nullopt;
  for (const uint32_t storage : corrupt) {
    if (view.NodeOf(storage).is_fresh) return storage;
  }
  if (sure < good.size() || sure <= std::max(replication, 1U)) return std::nullopt;

  if (move && HasGoodOn(move->target)) {
    const bool has_new_rack = CountInRack(view.nodes[move->target].rack) == 1;
    for (const uint32_t storage : good) {
      if (view.IndexOf(storage) == move->source &&
          (has_new_rack || CountInRack(view.NodeOf(storage).rack) > 1))
        return storage;
    }
  }
  // With more replicas than it needs, either two share a rack or it has a rack to spare.
  std::vector<uint32_t> spare = good;
  if (CountRacks() <= replication)
    std::erase_if(spare, [&](uint32_t storage) { return CountInRack(view.NodeOf(storage).rack) == 1; });
  return std::ranges::max(spare, {}, [&](uint32_t storage) { return view.NodeOf(storage).fullness; });
}

bool Replicas::CanMove(uint32_t storage, uint32_t target) const {
  if (need() != Need::kNone || CountSure() != good.size() || HasGoodOn(target) ||
      std::ranges::count(good, storage) == 0) {
    return false;
  }
  const uint32_t from = view.NodeOf(storage).rack;
  const uint32_t to = view.nodes[target].rack;
  return from == to || CountInRack(from) > 1 || CountInRack(to) == 0;
}

}  // namespace howdah::namenode
