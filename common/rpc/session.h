// The server's side of one connection, without the I/O: bytes come in, and replies go to an Outbox.
#pragma once

#include <future>
#include <memory>
#include <string>

#include "common/rpc/login_threads.h"
#include "common/rpc/open_call.h"
#include "common/rpc/server.h"
#include "common/rpc/turn.h"

namespace howdah::rpc {

class ServerLogin;

// What a server offers. Constant once it has started.
struct Services {
  ServerOptions options;
  const Routes& routes;
  mutable LoginThreads login_threads = {};
};

class Session {
 public:
  // `descriptor` is the connection's socket, for asking who owns its other end.
  Session(const Services& services, std::shared_ptr<Channel> channel, int descriptor);

  // Handles the whole frames at the start of `input`, while the outbox has room. Returns the bytes used.
  // With a `turn`, it also stops when that is over, and after the login, as the calls belong in another.
  // It is then on an event loop, so it has the user's account looked up elsewhere: a directory may be slow.
  size_t Consume(std::string_view input, Turn* turn = nullptr);

  // False if Consume stopped for any reason but the lack of it.
  bool wants_input() const { return starved_ || has_failed(); }
  // For that lookup, whose end wakes the outbox.
  bool is_waiting() const;
  bool is_logged_in() const { return stage_ == Stage::kCalls; }
  // A FATAL reply is in the outbox, and all further input is ignored.
  bool has_failed() const { return stage_ == Stage::kFailed; }

 private:
  using Admission = std::packaged_task<auth::Caller()>;
  enum class Stage { kPreamble, kSasl, kContext, kAdmission, kCalls, kFailed };

  size_t ConsumeOne(std::string_view input);
  void OnPreamble(std::string_view preamble);
  void OnFrame(std::string_view frame);
  void FollowLogin();
  void OnSasl(std::string_view body);
  void OnContext(std::string_view body);
  void StartAdmission(bool may_block);
  void FinishAdmission();
  void OnCall(std::string_view body);
  void Route(std::string_view arguments, const AnyReply& reply) const;

  const Services& services_;
  std::shared_ptr<Channel> channel_;
  int descriptor_;
  Stage stage_ = Stage::kPreamble;
  bool starved_ = false;
  std::shared_ptr<ServerLogin> login_;  // From a SASL preamble until the context.
  Admission admission_;                 // From the context until it is started.
  std::future<auth::Caller> admitted_;
  std::function<void()> check_token_;
  // Of the frame in hand. The messages are reused to keep their buffers.
  Addressee addressee_;
  proto::RpcCallHeader call_header_;
  proto::RpcMethodHeader method_header_;
};

}  // namespace howdah::rpc
