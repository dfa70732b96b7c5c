// Asks the kernel who owns the other end of a loopback TCP connection.
#pragma once

#include <sys/types.h>

#include <optional>

namespace howdah::auth {

// Nothing if the peer is not on loopback, or has already closed its end.
std::optional<uid_t> LoopbackPeerOwner(int descriptor);

}  // namespace howdah::auth
