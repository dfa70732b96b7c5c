// The choice of copies, deletions, moves and pipelines, on made-up clusters.
#include "namenode/blocks/diagnosis.h"

#include <rapidcheck/catch.h>

#include <algorithm>
#include <catch2/catch.hpp>
#include <set>

#include "namenode/blocks/placement.h"

namespace howdah::namenode {
namespace {

using Storages = std::vector<uint32_t>;

uint32_t Below(uint32_t limit) { return *rc::gen::resize(100, rc::gen::inRange(0U, limit)); }

// Node N has the one storage N.
struct MadeUpCluster : ClusterView {
  void Add(uint32_t rack, Presence presence = Presence::kSure, bool is_leaving = false) {
    const auto index = static_cast<uint32_t>(nodes.size());
    const bool is_usable = presence != Presence::kLost && !is_leaving;
    nodes.push_back(
        {.rack = rack,
         .service = is_leaving ? proto::DataNodeInfo::DECOMMISSIONING : proto::DataNodeInfo::IN_SERVICE,
         .is_usable = is_usable,
         .is_fresh = presence == Presence::kSure,
         .room = 100,
         .fullness = index / 100.0,
         .storages = {index}});
    storages[index] = {index, presence};
    if (!is_usable) return;
    ++usable_nodes;
    racks.insert(rack);
    usable_racks = racks.size();
  }

  size_t RacksOf(const Storages& holders) const {
    std::set<uint32_t> distinct;
    for (const uint32_t holder : holders) distinct.insert(nodes[holder].rack);
    return distinct.size();
  }

  std::set<uint32_t> racks;
};

struct AnyBlock {
  AnyBlock() {
    for (uint32_t node = 0, count = 2 + Below(7); node < count; ++node) {
      const uint32_t health = Below(12);
      cluster.Add(Below(3),
                  health == 0 ? Presence::kLost : (health == 1 ? Presence::kDoubtful : Presence::kSure),
                  Below(10) == 0);
      if (const uint32_t holding = Below(8); holding < 5) (holding == 0 ? corrupt : good).push_back(node);
    }
  }

  MadeUpCluster cluster;
  Storages good;
  Storages corrupt;
  uint32_t replication = 1 + Below(4);
};

TEST_CASE("needs are ranked by danger") {
  MadeUpCluster cluster;
  for (const uint32_t rack : {0, 0, 0, 1}) cluster.Add(rack);
  cluster.Add(1, Presence::kLost);
  cluster.Add(1, Presence::kSure, /*is_leaving=*/true);
  const auto need = [&](const Storages& good, uint32_t replication, const Storages& corrupt = {}) {
    return Replicas(cluster, good, corrupt, replication).need();
  };
  CHECK(need({0, 1, 3}, 3) == Need::kNone);
  CHECK(need({0}, 1) == Need::kNone);
  CHECK(need({0, 4}, 3) == Need::kSecondCopy);
  CHECK(need({5}, 1) == Need::kSecondCopy);
  CHECK(need({0, 1, 5}, 3) == Need::kMoreCopies);
  CHECK(need({0, 1, 2}, 3) == Need::kAnotherRack);
  CHECK(need({0, 1, 3}, 2) == Need::kTrimming);
  CHECK(need({0, 3}, 2, {1}) == Need::kTrimming);
  CHECK(need({0, 1, 2, 3}, 10) == Need::kMoreNodes);
  CHECK(need({4}, 3, {1}) == Need::kMissing);
}

TEST_CASE("a copy on a large cluster looks at few nodes, yet finds the only one that will do") {
  MadeUpCluster cluster;
  for (uint32_t node = 0; node < 1000; ++node) cluster.Add(node == 999 ? 1 : 0);
  std::minstd_rand random;
  int asked = 0;
  const auto idle = [&](uint32_t) {
    ++asked;
    return std::optional(0);
  };
  const Replicas on_two_racks(cluster, Storages{0, 999}, {}, 3);
  CHECK(on_two_racks.ChooseCopy(1, idle, random));
  CHECK(asked < 50);
  const auto few_free = [](uint32_t node) { return node % 500 == 0 ? std::optional(0) : std::nullopt; };
  CHECK(on_two_racks.ChooseCopy(1, few_free, random).value().target == 500);
  CHECK(Replicas(cluster, Storages{0, 1}, {}, 3).ChooseCopy(1, idle, random).value().target == 999);
}

TEST_CASE("repairs are safe on any cluster") {
  rc::prop("a deletion leaves enough sure replicas, on enough racks", [] {
    const AnyBlock block;
    const Replicas replicas(block.cluster, block.good, block.corrupt, block.replication);
    const auto victim = replicas.ChooseVictim();
    if (!victim) return;
    Storages left = replicas.good;
    std::erase(left, *victim);
    const auto is_sure = [&](uint32_t storage) {
      return block.cluster.PresenceOf(storage) == Presence::kSure;
    };
    RC_ASSERT(std::cmp_greater_equal(std::ranges::count_if(left, is_sure), block.replication));
    RC_ASSERT(block.cluster.RacksOf(left) >=
              std::min<size_t>(block.cluster.RacksOf(replicas.good), block.replication));
  });

  rc::prop("a copy goes from a good replica to a usable node without one", [] {
    const AnyBlock block;
    std::minstd_rand random(Below(1000));
    const auto copy = Replicas(block.cluster, block.good, block.corrupt, block.replication)
                          .ChooseCopy(1, [](uint32_t) { return 0; }, random);
    if (!copy) return;
    RC_ASSERT(std::ranges::count(block.good, copy->source) == 1);
    RC_ASSERT(std::ranges::count(block.good, copy->target) == 0);
    RC_ASSERT(block.cluster.nodes[copy->target].is_usable);
  });

  rc::prop("a move frees its source, and loses no rack", [] {
    const AnyBlock block;
    const uint32_t replication = std::max<size_t>(Replicas(block.cluster, block.good, {}, 1).good.size(), 1);
    const Replicas before(block.cluster, block.good, {}, replication);
    for (const uint32_t source : block.good) {
      for (uint32_t target = 0; target < block.cluster.nodes.size(); ++target) {
        const NodeView& node = block.cluster.nodes[target];
        if (!node.is_usable || !node.is_fresh || !before.CanMove(source, target)) continue;
        Storages after = before.good;
        after.push_back(target);
        const auto victim = Replicas(block.cluster, after, {}, replication).ChooseVictim({{source, target}});
        RC_ASSERT(victim.value_or(UINT32_MAX) == source);
        std::erase(after, source);
        RC_ASSERT(block.cluster.RacksOf(after) >= block.cluster.RacksOf(before.good));
      }
    }
  });

  rc::prop("a pipeline of two or more spans racks if it can", [] {
    MadeUpCluster cluster;
    std::vector<Candidate> candidates;
    for (uint32_t node = 0, count = 2 + Below(7); node < count; ++node) {
      cluster.Add(Below(3));
      candidates.push_back({.storage = node,
                            .load = Below(5),
                            .is_favoured = Below(3) == 0,
                            .rack = cluster.nodes[node].rack});
    }
    std::minstd_rand random(Below(1000));
    const size_t count = 2 + Below(3);
    const Storages pipeline = ChoosePipeline(candidates, count, random);
    RC_ASSERT(std::set(pipeline.begin(), pipeline.end()).size() == std::min(count, candidates.size()));
    RC_ASSERT(cluster.RacksOf(pipeline) >= std::min<size_t>(cluster.usable_racks, 2));
  });
}

}  // namespace
}  // namespace howdah::namenode
