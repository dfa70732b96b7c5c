#include "client/admin/balance_plan.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace howdah::admin {
namespace {

struct Party {
  const proto::DataNodeInfo* node;
  uint64_t bytes;   // That it may still send or take.
  bool is_outlier;  // Beyond the threshold.
};

template <typename Suits>
void Pair(std::vector<Party>& sources, std::vector<Party>& targets, Suits suits, BalancePlan& plan) {
  for (Party& source : sources) {
    for (Party& target : targets) {
      const uint64_t bytes = std::min(source.bytes, target.bytes);
      if (bytes == 0 || !suits(source, target)) continue;
      auto& move = *plan.request.add_moves();
      move.set_source(source.node->id().uuid());
      move.set_target(target.node->id().uuid());
      move.set_bytes(bytes);
      source.bytes -= bytes;
      target.bytes -= bytes;
      plan.bytes_planned += bytes;
    }
  }
}

}  // namespace

BalancePlan PlanBalance(const proto::Overview& overview, double threshold, uint64_t most_bytes,
                        std::minstd_rand& random) {
  std::vector<const proto::DataNodeInfo*> nodes;
  double used = 0;
  double capacity = 0;
  for (const auto& node : overview.nodes()) {
    const proto::DataNodeInfo& info = node.info();
    if (!node.is_live() || node.is_stale() || info.service() != proto::DataNodeInfo::IN_SERVICE) continue;
    if (info.capacity() != 0) nodes.push_back(&info);
    used += static_cast<double>(info.used());
    capacity += static_cast<double>(info.capacity());
  }
  std::ranges::shuffle(nodes, random);

  std::vector<Party> sources;
  std::vector<Party> targets;
  uint64_t overfull = 0;
  uint64_t underfull = 0;
  for (const proto::DataNodeInfo* node : nodes) {
    const auto size = static_cast<double>(node->capacity());
    const double surplus = static_cast<double>(node->used()) - size * used / capacity;
    const auto beyond = static_cast<uint64_t>(std::max(std::abs(surplus) - size * threshold / 100, 0.0));
    const uint64_t bytes = std::min(static_cast<uint64_t>(std::abs(surplus)), most_bytes);
    if (surplus > 0) {
      sources.push_back({node, bytes, beyond != 0});
      overfull += beyond;
    } else {
      targets.push_back({node, std::min(bytes, node->remaining()), beyond != 0});
      underfull += beyond;
    }
  }

  BalancePlan plan{.bytes_left = std::max(overfull, underfull)};
  for (const int outliers : {2, 1}) {
    for (const bool within_rack : {true, false}) {
      const auto suits = [&](const Party& source, const Party& target) {
        return (source.is_outlier ? 1 : 0) + (target.is_outlier ? 1 : 0) == outliers &&
               (!within_rack || source.node->rack() == target.node->rack());
      };
      Pair(sources, targets, suits, plan);
    }
  }
  return plan;
}

}  // namespace howdah::admin
