#include "namenode/blocks/placement.h"

#include <algorithm>

namespace howdah::namenode {

std::vector<uint32_t> ChoosePipeline(std::vector<Candidate> candidates, size_t count,
                                     std::minstd_rand& random) {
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
  for (size_t i = 0; i < std::min(count, candidates.size()); ++i) pipeline.push_back(candidates[i].storage);
  return pipeline;
}

}  // namespace howdah::namenode
