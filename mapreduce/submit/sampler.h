#pragma once

#include "mapreduce/api/job_code.h"

namespace howdah::mapreduce {

// Bounds for KeyRanges that give each reducer about as many records. It maps small windows, spread evenly
// over the whole input, and takes quantiles of the keys that they emit.
std::vector<std::string> SampleKeyBounds(const JobCode& code, const SplitRequest& request,
                                         const std::vector<InputSplit>& splits, uint32_t reducers);

}  // namespace howdah::mapreduce
