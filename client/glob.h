// Hadoop's path patterns: * ? [a-z] [^a] {one,two} and \ to escape.
#pragma once

#include <vector>

#include "client/file_system.h"

namespace howdah {

// What `pattern` matches, in order of path; empty if nothing does.
// Throws kInvalidPath for a malformed pattern.
std::vector<FileStatus> Glob(FileSystem& file_system, const Path& pattern);

}  // namespace howdah
