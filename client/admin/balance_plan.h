// One round of the balancer: who sends how much to whom.
#pragma once

#include <random>

#include "common/proto/admin_protocol.pb.h"

namespace howdah::admin {

struct BalancePlan {
  uint64_t bytes_left = 0;  // To bring every node within the threshold. 0: the cluster is balanced.
  uint64_t bytes_planned = 0;
  proto::StartMovesRequest request;
};

// `threshold` is how far a node's use of its capacity may be from the cluster's, in per cent. Only fresh
// nodes in service take part. No node is planned past the average, or for more than `most_bytes`. Nodes pair
// up at random, within a rack first, so a pair that can move nothing is not chosen for ever.
BalancePlan PlanBalance(const proto::Overview& overview, double threshold, uint64_t most_bytes,
                        std::minstd_rand& random);

}  // namespace howdah::admin
