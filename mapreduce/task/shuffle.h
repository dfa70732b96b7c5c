#pragma once

#include "mapreduce/proto/job.pb.h"
#include "mapreduce/task/run.h"

namespace howdah::mapreduce {

// The runs that a reducer has to merge. None is copied ahead: the merge pulls each from the NodeManager
// that holds it, a buffer at a time, so map output touches a disk once.
std::vector<Run> FindRuns(const pb::Task& reduce);

}  // namespace howdah::mapreduce
