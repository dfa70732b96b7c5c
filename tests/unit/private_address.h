#pragma once

#include <fmt/core.h>

#include "common/auth/random.h"
#include "common/net.h"

namespace howdah::test {

// A loopback address that stays free while its server is down, as no other test has this host.
inline Endpoint PrivateAddress() {
  const auto part = [] { return 1 + auth::RandomNumber() % 250; };
  return {fmt::format("127.{}.{}.{}", part(), part(), part()), 18485};
}

}  // namespace howdah::test
