// The client's side of one connection, which carries one call at a time.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/error.h"
#include "common/proto/rpc.pb.h"
#include "common/rpc/client.h"

namespace howdah::rpc {

struct Exchange {
  std::string_view protocol;
  std::string_view method;
  const Message& request;
  Message& response;
  int32_t call_id = 0;
  int32_t retry_count = 0;
  int attachment_field = 0;  // 0: none is expected.
  std::span<char> attachment_buffer;
  size_t attachment_bytes = 0;  // Set with the response.
  // If set, it is called now and then while the server is silent, and ends the call by returning true.
  std::function<bool()> should_leave;
};

// A method that throws leaves the connection unusable. The code is kUnavailable if the cause is the network.
class ClientConnection {
 public:
  // Connects. `options` and `address` must outlive this.
  ClientConnection(const ClientOptions& options, const Endpoint& address, std::string_view client_id,
                   std::chrono::milliseconds timeout);
  // Adopts `socket`, which is connected to `address` and has that timeout.
  ClientConnection(const ClientOptions& options, const Endpoint& address, std::string_view client_id,
                   Socket socket, std::chrono::milliseconds timeout);

  // Logs in first if need be. Returns the error if the server failed this call alone.
  std::optional<Error> Call(Exchange& exchange, std::chrono::milliseconds timeout);

  const Socket& socket() const { return socket_; }

 private:
  void LogIn();
  proto::RpcSasl ReceiveSasl();

  void AppendFrame(int32_t call_id, int32_t retry_count, std::initializer_list<const Message*> messages);
  void Send();
  void AwaitSocket(short event) const;
  std::optional<Error> ReceiveHeader(int32_t call_id);
  void ReceiveAttachment(Exchange& exchange);
  void ReceiveBody(Message& response);

  // The next `count` bytes of the frame, or all that are left of it.
  std::string_view Peek(size_t count);
  void Skip(size_t count);
  uint64_t ReceiveVarint();
  [[noreturn]] void ThrowMalformed() const;

  const ClientOptions& options_;
  const Endpoint& address_;
  Socket socket_;
  std::chrono::milliseconds timeout_;
  const std::function<bool()>* should_leave_ = nullptr;  // That of the call in progress.
  bool logged_in_ = false;
  std::string output_;
  std::vector<char> input_;
  size_t input_start_ = 0;
  size_t input_end_ = 0;
  size_t frame_left_ = 0;
  // Reused to keep their buffers.
  proto::RpcCallHeader call_header_;
  proto::RpcMethodHeader method_header_;
  proto::RpcReplyHeader reply_header_;
};

}  // namespace howdah::rpc
