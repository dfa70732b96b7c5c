// This machine's files, as a FileSystem. Symbolic links are followed, except by Rename and Delete.
#pragma once

#include <memory>

#include "client/file_system.h"

namespace howdah {

std::unique_ptr<FileSystem> ConnectLocal();

}  // namespace howdah
