// A blocking client for Hadoop RPC, version 9. It starts no threads and connects on first use.
//
// Threads may share one: each call in flight has a connection to itself, and connections are kept for reuse.
// A forked child may go on using it (if no other thread was inside it), and gets connections of its own.
//
// A call whose connection breaks is sent again with the same client id and call id, so every method must be
// idempotent or recognise those ids.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "common/auth/token.h"
#include "common/net.h"
#include "common/rpc/framing.h"

namespace howdah::rpc {

struct ClientOptions {
  std::string role;  // The server's, such as "NameNode", for messages.
  Endpoint address;
  std::string protocol;
  // Without a token the server must be on loopback, and knows us as this process's user.
  std::optional<auth::Token> token;
  // The name to act under, which only superusers and daemons may choose. Empty: our own.
  std::string user;
  // How long the server may stay silent.
  std::chrono::milliseconds timeout = std::chrono::seconds(60);
  // How long to keep trying a server that is unreachable or answers kRetriable or kStandby. Even with zero,
  // a kept connection that turns out to be closed is replaced once.
  std::chrono::milliseconds retry_for{0};
};

// Overrides for one call.
struct CallOptions {
  std::optional<std::chrono::milliseconds> timeout;
  std::optional<std::chrono::milliseconds> retry_for;
};

class Client {
 public:
  explicit Client(ClientOptions options);
  ~Client();

  // Throws the server's Error, or kUnavailable with the server's role and address.
  void Call(std::string_view method, const Message& request, Message& response,
            const CallOptions& options = {});

  template <typename Response>
  Response Call(std::string_view method, const Message& request, const CallOptions& options = {}) {
    Response response;
    Call(method, request, response, options);
    return response;
  }

  // For a method that answers with an Attachment: its bytes go from the socket straight into `buffer`,
  // which must be large enough. Returns their count.
  size_t CallInto(std::string_view method, const Message& request, Message& response, int field_number,
                  std::span<char> buffer, const CallOptions& options = {});

  // From any thread: makes the calls in flight, and all later ones, throw kUnavailable.
  void Shutdown();

  const ClientOptions& options() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace howdah::rpc
