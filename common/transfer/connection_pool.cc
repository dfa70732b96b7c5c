#include "common/transfer/connection_pool.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/tls/handshake.h"
#include "common/transfer/local_socket.h"

namespace howdah::transfer {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;
using std::chrono::steady_clock;

constexpr size_t kMostIdle = 128;
constexpr auto kLongestIdle = kConnectionKeptFor - 1s;
constexpr milliseconds kLongestConnect = 10s;

Exchange Ask(Exchange exchange, Operation operation, const Message& request, milliseconds timeout,
             const std::function<void()>& on_sent = {}) {
  Connection& connection = *exchange.connection;
  connection.SetTimeout(timeout);
  QueueOperation(connection, operation, request);
  try {
    connection.Send();
  } catch (const Error&) {
    // A full DataNode says so and closes, without waiting for the request.
    if (!connection.AwaitInput(0us)) throw;
  }
  if (on_sent) {
    // The time that it takes counts, or whoever waits for the caller would give up first, and blame it.
    const auto deadline = steady_clock::now() + timeout;
    on_sent();
    const auto left = std::chrono::ceil<milliseconds>(deadline - steady_clock::now());
    if (!connection.AwaitInput(std::max(left, 0ms)))
      throw Error(ErrorCode::kUnavailable, fmt::format("cannot read from {}: timed out", connection.name()));
  }
  if (operation == Operation::kReadLocalBlock) exchange.descriptors = connection.AwaitDescriptors();
  connection.ReadMessage(exchange.response, "response");
  return exchange;
}

Socket Dial(const Endpoint& endpoint, milliseconds timeout) {
  try {
    return Socket::Connect(endpoint, std::min(timeout, kLongestConnect));
  } catch (const Error& error) {
    throw Error(
        ErrorCode::kUnavailable,
        fmt::format("{} (start that DataNode or, if it runs, set its dfs.datanode.address to an address "
                    "that can be reached from here, or its dfs.datanode.hostname if names are used)",
                    error.what()));
  }
}

}  // namespace

Exchange ConnectionPool::Start(const proto::DataNodeId& node, Operation operation, const Message& request,
                               milliseconds timeout, const std::function<void()>& on_sent) {
  const Endpoint endpoint{use_host_names_ ? node.host() : node.ip(),
                          static_cast<uint16_t>(node.transfer_port())};
  const std::string route = endpoint.ToString();
  if (auto exchange = StartOnKept(route, operation, request, timeout, on_sent)) return std::move(*exchange);
  Socket socket = Dial(endpoint, timeout);
  tls::Connect(socket, trust_.get(), timeout);
  return Ask({route, std::make_unique<Connection>(std::move(socket))}, operation, request, timeout, on_sent);
}

std::optional<Exchange> ConnectionPool::StartLocalRead(const proto::DataNodeId& node,
                                                       const proto::ReadBlockRequest& request,
                                                       milliseconds timeout) {
  const std::string route = "local " + AddressOf(node);
  if (auto exchange = StartOnKept(route, Operation::kReadLocalBlock, request, timeout)) return exchange;
  std::optional<Socket> socket = ConnectLocally(node);
  if (!socket) return std::nullopt;
  if (trust_) VerifyLocalSocket(*socket, *trust_, node, timeout);
  return Ask({route, std::make_unique<Connection>(std::move(*socket))}, Operation::kReadLocalBlock, request,
             timeout);
}

std::optional<Exchange> ConnectionPool::StartOnKept(const std::string& route, Operation operation,
                                                    const Message& request, milliseconds timeout,
                                                    const std::function<void()>& on_sent) {
  std::unique_ptr<Connection> connection = Take(route);
  if (!connection) return std::nullopt;
  const auto start = steady_clock::now();
  try {
    return Ask({route, std::move(connection)}, operation, request, timeout, on_sent);
  } catch (const Error& error) {
    // The DataNode may have closed the connection as it lay here, which says nothing against a new one.
    if (error.code() != ErrorCode::kUnavailable || steady_clock::now() - start > timeout / 2) throw;
    return std::nullopt;
  }
}

std::unique_ptr<Connection> ConnectionPool::Take(const std::string& route) {
  const std::lock_guard lock(mutex_);
  const auto oldest_useful = steady_clock::now() - kLongestIdle;
  while (!idle_.empty() && idle_.front().since < oldest_useful) idle_.pop_front();
  const auto newest = std::ranges::find(idle_.rbegin(), idle_.rend(), route, &Idle::route);
  if (newest == idle_.rend()) return nullptr;
  std::unique_ptr<Connection> connection = std::move(newest->connection);
  idle_.erase(std::next(newest).base());
  return connection;
}

void ConnectionPool::Keep(Exchange& exchange) {
  const std::lock_guard lock(mutex_);
  if (idle_.size() == kMostIdle) idle_.pop_front();
  idle_.push_back({exchange.route, std::move(exchange.connection), steady_clock::now()});
}

}  // namespace howdah::transfer
