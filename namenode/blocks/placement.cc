#include "namenode/blocks/placement.h"

#include <algorithm>

namespace howdah::namenode {

std::vector<uint32_t> ChoosePipeline(std::vector<Candidate> candidates, size_t count,
                                     std::minstd_rand& random, std::vector<uint32_t> racks) {
  if (std::ranges::any_of(candidates, &Candidate::is_healthy)) {
    std::erase_if(candidates, [](const Candidate& candidate) { return !candidate.is_healthy; });
  }
  std::ranges::shuffle(candidates, random);
  std::ranges::stable_sort(candidates, {}, &Candidate::load);
  if (const auto local = std::ranges::find_if(candidates, &Candidate::is_local); local != candidates.end()) {
    std::rotate(candidates.begin(), local, local + 1);
  }
  std::ranges::stable_partition(candidates, &Candidate::is_favoured);

  std::vector<uint32_t> pipeline;
  while (pipeline.size() < count && !candidates.empty()) {
    const bool has_one_rack = !racks.empty() && std::ranges::count(racks, racks[0]) == std::ssize(racks);
    // A writer's favourites give way only to keep the block from being on one rack.
    const bool is_free = !candidates[0].is_favoured || (has_one_rack && pipeline.size() + 1 == count);
    auto next = std::ranges::find_if(candidates, [&](const Candidate& candidate) {
      if (has_one_rack) return candidate.rack != racks[0];
      return racks.size() == 2 && candidate.rack == racks[1];
    });
    if (!is_free || next == candidates.end()) next = candidates.begin();
    pipeline.push_back(next->storage);
    racks.push_back(next->rack);
    candidates.erase(next);
  }
  return pipeline;
}

}  // namespace howdah::namenode
