// Picks loopback ports so that clusters on one machine stay out of each other's way.
//
// Ports come in blocks, and a block is taken only if all of it is free, so one running daemon keeps the ports
// of its stopped fellows too. Nothing serves on a block's first port: whoever listens there has the block to
// itself while no daemon runs.
#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "common/net.h"

namespace howdah::cli {

// Its blocks are its own while it lives, so keep it until the daemons listen.
class PortPicker {
 public:
  // For a port that has been given out in another way.
  void Avoid(uint16_t port) { avoided_.insert(port); }

  uint16_t Pick();
  uint16_t Prefer(uint16_t port) { return IsFree(port) ? port : Pick(); }

 private:
  bool IsFree(uint16_t port) const;
  void TakeBlock();

  std::set<uint16_t> avoided_;
  std::vector<Listener> claims_;
  uint16_t next_ = 0;
};

}  // namespace howdah::cli
