#include "common/http/server.h"

#include <fmt/core.h>
#include <pthread.h>

#include <system_error>

#include "common/host_names.h"
#include "common/log.h"
#include "common/text.h"
#include "common/tls/handshake.h"
#include "common/tls/setup.h"

namespace howdah::http {
namespace {

using namespace std::chrono_literals;

std::string HostOf(const Socket& socket) { return Endpoint::Parse(socket.name()).host; }

Listener Bind(const Binding& port) {
  try {
    return {port.address, port.setting};
  } catch (const Error& error) {
    if (!port.may_take_any) throw;
    log::Warning("{}. Meanwhile HTTP takes a free port", error.what());
    return {{port.address.host, 0}, port.setting};
  }
}

std::vector<std::string> NamesOf(const ServerOptions& options) {
  std::vector<std::string> names = options.host_names;
  names.push_back(options.ports.main.address.host);
  if (options.ports.plain) names.push_back(options.ports.plain->address.host);
  return names;
}

}  // namespace

ServerOptions ServerOptions::FromConfig(const Config& config, const std::string& setting,
                                        uint16_t usual_port) {
  ServerOptions options{Ports::FromConfig(config, setting, usual_port)};
  options.make_identity = [config,
                           is_https_only = options.ports.is_https_only](std::vector<std::string> names) {
    const std::shared_ptr<tls::Identity> identity = tls::WebIdentity(config, std::move(names));
    if (!is_https_only) identity->plain_text = tls::PlainTextOf(config);
    return identity;
  };
  const std::string names = config.Get("howdah.http.host.names");
  for (const std::string_view name : Split(names, ',')) options.host_names.emplace_back(Trim(name));
  Limits& limits = options.limits;
  limits.connections = config.GetInt("howdah.http.max.connections", limits.connections, 1, 1 << 16);
  limits.idle_time = config.GetDuration("howdah.http.idle.time", limits.idle_time, 1s);
  limits.body_idle_time = config.GetDuration("howdah.http.body.idle.time", limits.body_idle_time, 1s);
  return options;
}

Server::Server(const ServerOptions& options)
    : limits_(options.limits),
      guard_(NamesOf(options)),
      identity_(options.ports.is_https ? options.make_identity(NamesOf(options)) : nullptr),
      listener_(Bind(options.ports.main)),
      plain_listener_(options.ports.plain ? std::optional(Bind(*options.ports.plain)) : std::nullopt) {}

Server::~Server() {
  listener_.Shutdown();
  if (plain_listener_) plain_listener_->Shutdown();
  for (std::thread& acceptor : acceptors_) acceptor.join();
  std::unique_lock lock(mutex_);
  for (const Peer& peer : peers_) peer.socket.Shutdown();
  has_left_.wait(lock, [this] { return peers_.empty(); });
  if (last_to_leave_.joinable()) last_to_leave_.join();
}

void Server::Handle(std::string prefix, Handler handler) {
  routes_.emplace_back(std::move(prefix), std::move(handler));
}

void Server::Start() {
  acceptors_.emplace_back([this] { Accept(listener_, identity_.get()); });
  if (plain_listener_) acceptors_.emplace_back([this] { Accept(*plain_listener_, nullptr); });
}

uint16_t Server::http_port() const {
  if (plain_listener_) return plain_listener_->address().port;
  const bool is_open = !identity_ || identity_->plain_text == tls::PlainText::kAnywhere ||
                       (identity_->plain_text == tls::PlainText::kThisMachine && IsLoopback(address().host));
  return is_open ? address().port : 0;
}

void Server::Accept(const Listener& listener, const tls::Identity* identity) {
  pthread_setname_np(pthread_self(), "http");
  // The connections' threads inherit this. On a busy core they then wait for their turn, in place of a switch
  // for each request.
  const sched_param priority{};
  pthread_setschedparam(pthread_self(), SCHED_BATCH, &priority);
  while (std::optional<Socket> socket = listener.Accept()) {
    std::unique_ptr<Seats::Seat> seat = seats_.Take(socket->descriptor(), HostOf(*socket));
    if (!seat) {
      TurnAway(*socket, limits_);
      continue;
    }
    const std::lock_guard lock(mutex_);
    const auto peer = peers_.insert(peers_.end(), {.socket = *std::move(socket), .seat = std::move(seat)});
    try {
      peer->thread = std::thread(&Server::Serve, this, peer, identity);
    } catch (const std::system_error& error) {
      log::Warning(
          "cannot start a thread for an HTTP connection: {}; raise TasksMax or `ulimit -u`, or lower "
          "howdah.http.max.connections",
          error.what());
      peers_.erase(peer);
    }
  }
}

void Server::Converse(Peer& peer, const tls::Identity* identity) const {
  Socket& socket = peer.socket;
  try {
    if (identity != nullptr)
      tls::Accept(socket, *identity,
                  std::min<std::chrono::milliseconds>(limits_.idle_time, tls::kHandshakeLimit));
  } catch (const Error&) {
    return;  // Browsers open connections that they never use, so this is not worth a line of the log.
  }
  const Handler handler = [&](Exchange& exchange) {
    try {
      if (identity != nullptr && !socket.has_layer()) tls::AdmitPlainText(socket, *identity);
    } catch (const Error& error) {
      throw Refusal(Status::kForbidden, error.code(), error.what());
    }
    Route(exchange);
  };
  ServeConnection(socket, limits_, handler, [&seat = *peer.seat](bool is_busy) {
    if (!is_busy) return seat.SetWaiting();
    // Its request must not run, as the answer would be lost.
    if (!seat.SetBusy())
      throw Refusal(Status::kUnavailable, ErrorCode::kUnavailable, "the connection has given way to another");
  });
}

void Server::Serve(Peers::iterator peer, const tls::Identity* identity) {
  Converse(*peer, identity);
  std::thread earlier;
  {
    const std::lock_guard lock(mutex_);
    earlier = std::exchange(last_to_leave_, std::move(peer->thread));
    peers_.erase(peer);
    has_left_.notify_all();
  }
  if (earlier.joinable()) earlier.join();
}

void Server::Route(Exchange& exchange) const {
  ++requests_under_way_;
  const std::unique_ptr<std::atomic<int>, decltype([](auto* count) { --*count; })> counted(
      &requests_under_way_);
  guard_.Check(exchange.request());
  const std::string& path = exchange.request().target.path;
  for (const auto& [prefix, handler] : routes_) {
    if (path.starts_with(prefix) && (path.size() == prefix.size() || path[prefix.size()] == '/'))
      return handler(exchange);
  }
  std::string known;
  for (const auto& route : routes_) known += fmt::format(" {}/", route.first);
  throw Refusal(Status::kNotFound, ErrorCode::kNotFound,
                fmt::format("there is nothing at {}; this server has{}", Quoted(path), known));
}

}  // namespace howdah::http
