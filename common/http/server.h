// A small server of HTTP/1.1 and HTTPS. Each connection has a thread, so handlers may block.
#pragma once

#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "common/config.h"
#include "common/http/browser_guard.h"
#include "common/http/connection.h"
#include "common/http/ports.h"
#include "common/net.h"
#include "common/seats.h"
#include "common/tls/own.h"

namespace howdah::http {

struct ServerOptions {
  // As Ports::FromConfig. A usual port that is taken gives way to a free one, so that several daemons on a
  // machine need no set-up.
  static ServerOptions FromConfig(const Config& config, const std::string& setting, uint16_t usual_port);

  Ports ports;
  // For HTTPS. It is given the server's names.
  std::function<std::shared_ptr<const tls::Identity>(std::vector<std::string>)> make_identity;
  std::vector<std::string> host_names;  // Besides those of the ports; see BrowserGuard.
  Limits limits;
};

// No request gets to a handler unless it passes the BrowserGuard.
class Server {
 public:
  // Binds the ports.
  explicit Server(const ServerOptions& options);
  // Breaks off all connections, and waits for their handlers.
  ~Server();

  // For the path `prefix` and those below it. The first that fits is taken. Call it before Start.
  void Handle(std::string prefix, Handler handler);
  void Start();

  // The main one: numeric, with the real port.
  const Endpoint& address() const { return listener_.address(); }
  std::string_view scheme() const { return identity_ ? "https" : "http"; }
  // Where all who can reach the server may use each scheme; 0 if nowhere.
  uint16_t http_port() const;
  uint16_t https_port() const { return identity_ ? address().port : 0; }

  size_t most_connections() const { return limits_.connections; }
  int requests_under_way() const { return requests_under_way_; }

 private:
  struct Peer {
    Socket socket;
    std::unique_ptr<Seats::Seat> seat;
    std::thread thread;
  };
  using Peers = std::list<Peer>;

  void Accept(const Listener& listener, const tls::Identity* identity);
  void Serve(Peers::iterator peer, const tls::Identity* identity);
  void Converse(Peer& peer, const tls::Identity* identity) const;
  void Route(Exchange& exchange) const;

  const Limits limits_;
  const BrowserGuard guard_;
  const std::shared_ptr<const tls::Identity> identity_;
  const Listener listener_;
  const std::optional<Listener> plain_listener_;
  std::vector<std::pair<std::string, Handler>> routes_;

  mutable std::atomic<int> requests_under_way_ = 0;
  std::mutex mutex_;
  std::condition_variable has_left_;
  Seats seats_{limits_.connections};
  Peers peers_;
  std::thread last_to_leave_;  // Each thread joins the one that left before it.
  std::vector<std::thread> acceptors_;
};

}  // namespace howdah::http
