// Chooses the DataNodes for a new block.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

namespace howdah::namenode {

// A DataNode that is not excluded, with its best storage.
struct Candidate {
  uint32_t storage = 0;
  uint64_t load = 0;
  bool is_healthy = true;  // Heard from lately, with room for a whole block.
  bool is_favoured = false;
  bool is_local = false;  // On the writer's host.
  uint32_t rack = 0;
};

// Returns up to `count` storages, in the order of the pipeline: favoured nodes, then one on the writer's
// host, then the least loaded. Unhealthy nodes are used only if there is no other. The second replica goes to
// another rack than the first, and the third beside the second, so the bytes cross racks once. `racks` are
// those of the replicas that the pipeline has already.
std::vector<uint32_t> ChoosePipeline(std::vector<Candidate> candidates, size_t count,
                                     std::minstd_rand& random, std::vector<uint32_t> racks = {});

}  // namespace howdah::namenode
