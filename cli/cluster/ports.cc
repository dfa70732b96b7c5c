#include "cli/cluster/ports.h"

#include <optional>
#include <random>

#include "common/error.h"

namespace howdah::cli {
namespace {

// Enough for the default cluster with HA.
constexpr int kBlockPorts = 32;
// Below the ports that Linux gives to outgoing connections, so that none of those takes the port of a daemon
// that is down.
constexpr int kFirstBlock = 10'016 / kBlockPorts;
constexpr int kLastBlock = 32'767 / kBlockPorts;

std::optional<Listener> TryToListen(uint16_t port) try {
  return Listener({"127.0.0.1", port}, "");
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace

uint16_t PortPicker::Pick() {
  if (next_ % kBlockPorts == 0) TakeBlock();
  return next_++;
}

bool PortPicker::IsFree(uint16_t port) const { return !avoided_.contains(port) && TryToListen(port); }

// At random, so that a cluster that is wholly stopped rarely loses its block.
void PortPicker::TakeBlock() {
  std::random_device random;
  for (int attempt = 0; attempt < 1000; ++attempt) {
    const int first = std::uniform_int_distribution(kFirstBlock, kLastBlock)(random) * kBlockPorts;
    if (avoided_.contains(first)) continue;
    std::optional<Listener> claim = TryToListen(first);
    if (!claim) continue;
    int port = first + 1;
    while (port < first + kBlockPorts && IsFree(port)) ++port;
    if (port < first + kBlockPorts) continue;
    claims_.push_back(*std::move(claim));
    next_ = first + 1;
    return;
  }
  throw Error(ErrorCode::kIo, "found no free ports on 127.0.0.1; is the loopback interface up?");
}

}  // namespace howdah::cli
