// A running NameNode.
#pragma once

#include <exception>
#include <functional>
#include <memory>

#include "common/clock.h"
#include "common/config.h"
#include "common/net.h"

namespace howdah::namenode {

class Server {
 public:
  // See FormatNameNode.
  static void Format(const Config& config, bool force);

  // Serves until it is destroyed. After `on_failure`, which any thread may call, it can commit nothing more.
  Server(const Config& config, const Clock& clock, std::function<void(const std::exception&)> on_failure);
  ~Server();

  const Endpoint& address() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace howdah::namenode
