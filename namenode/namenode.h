// The NameNode's entry points. Its data is in `dfs.namenode.name.dir`, and it listens on
// `dfs.namenode.rpc-address` (default: the address in `fs.defaultFS`).
#pragma once

#include "common/config.h"

namespace howdah {

// Creates an empty file system, and the cluster key if there is none. A folder that is already formatted
// needs `force`; one that is not a Howdah NameNode's is never touched.
void FormatNameNode(const Config& config, bool force);

// Serves until SIGTERM or SIGINT, and returns the exit code. Throws Error if it cannot start.
int RunNameNode(const Config& config);

}  // namespace howdah
