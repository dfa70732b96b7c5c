#pragma once

#include "common/net.h"

namespace howdah::mapreduce {

// The life of a container: asks the AppMaster for tasks until it has no more. Each task runs in a fork of
// this process, which costs no start-up, yet leaves no two tasks sharing the job's globals.
void RunWorker(const Endpoint& master);

}  // namespace howdah::mapreduce
