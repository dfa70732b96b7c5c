// Starts operations on DataNodes, over connections that earlier ones left where it can. Threads may share
// one.
#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "common/tls/own.h"
#include "common/transfer/connection.h"
#include "common/transfer/operation.h"

namespace howdah::transfer {

// An operation that a DataNode has answered, though perhaps with a refusal.
struct Exchange {
  std::string route;  // Which connections can stand in for this one.
  std::unique_ptr<Connection> connection;
  proto::TransferResponse response;
  std::vector<File> descriptors;
};

class ConnectionPool {
 public:
  // With `use_host_names`, DataNodes are dialled by name instead of by address.
  explicit ConnectionPool(bool use_host_names = false,
                          std::shared_ptr<const tls::Trust> trust = tls::OwnTrust())
      : use_host_names_(use_host_names), trust_(std::move(trust)) {}

  // Over TCP. `timeout` bounds each later wait on the connection too. `on_sent` runs between the request and
  // the wait for its answer, and again if the request has to be repeated.
  Exchange Start(const proto::DataNodeId& node, Operation operation, const Message& request,
                 std::chrono::milliseconds timeout, const std::function<void()>& on_sent = {});
  // Over the local socket; nothing if the DataNode has none on this machine.
  std::optional<Exchange> StartLocalRead(const proto::DataNodeId& node,
                                         const proto::ReadBlockRequest& request,
                                         std::chrono::milliseconds timeout);

  // Takes the connection of an operation that has ended cleanly.
  void Keep(Exchange& exchange);

 private:
  struct Idle {
    std::string route;
    std::unique_ptr<Connection> connection;
    std::chrono::steady_clock::time_point since;
  };

  std::optional<Exchange> StartOnKept(const std::string& route, Operation operation, const Message& request,
                                      std::chrono::milliseconds timeout,
                                      const std::function<void()>& on_sent = {});
  std::unique_ptr<Connection> Take(const std::string& route);

  const bool use_host_names_;
  const std::shared_ptr<const tls::Trust> trust_;
  std::mutex mutex_;
  std::deque<Idle> idle_;  // Oldest first.
};

}  // namespace howdah::transfer
