#include "common/rpc/client_connection.h"

#include <fmt/core.h>
#include <poll.h>

#include <algorithm>
#include <cstring>

#include "common/awake_clock.h"
#include "common/rpc/client_login.h"
#include "common/rpc/exceptions.h"
#include "common/text.h"
#include "common/tls/handshake.h"

namespace howdah::rpc {
namespace {

constexpr size_t kFirstBufferBytes = 8 << 10;
constexpr size_t kMaxVarintBytes = 10;
constexpr std::chrono::milliseconds kFirstSilence(100);
constexpr std::chrono::milliseconds kLongestSilence(400);

}  // namespace

ClientConnection::ClientConnection(const ClientOptions& options, const Endpoint& address,
                                   std::string_view client_id, std::chrono::milliseconds timeout)
    : ClientConnection(options, address, client_id, Socket::Connect(address, timeout), timeout) {}

ClientConnection::ClientConnection(const ClientOptions& options, const Endpoint& address,
                                   std::string_view client_id, Socket socket,
                                   std::chrono::milliseconds timeout)
    : options_(options),
      address_(address),
      socket_(std::move(socket)),
      timeout_(timeout),
      input_(kFirstBufferBytes) {
  call_header_.set_encoding(kProtobufEncoding);
  call_header_.set_operation(0);
  call_header_.set_client_id(std::string(client_id));
  method_header_.set_protocol_version(1);
}

std::optional<Error> ClientConnection::Call(Exchange& exchange, std::chrono::milliseconds timeout) {
  if (std::exchange(timeout_, timeout) != timeout) socket_.SetTimeout(timeout);
  should_leave_ = exchange.should_leave ? &exchange.should_leave : nullptr;
  if (!std::exchange(logged_in_, true)) LogIn();
  method_header_.mutable_protocol()->assign(exchange.protocol);
  method_header_.mutable_method()->assign(exchange.method);
  AppendFrame(exchange.call_id, exchange.retry_count, {&method_header_, &exchange.request});
  Send();
  if (auto error = ReceiveHeader(exchange.call_id)) return error;
  if (ReceiveVarint() != frame_left_) ThrowMalformed();
  if (exchange.attachment_field != 0) ReceiveAttachment(exchange);
  ReceiveBody(exchange.response);
  return std::nullopt;
}

// Without SASL nothing is sent yet: the login travels with the first call.
void ClientConnection::LogIn() {
  tls::Connect(socket_, options_.tls.get(), timeout_, [this] {
    if (should_leave_ != nullptr) AwaitSocket(POLLIN);
  });
  ClientLogin login(options_, address_, socket_);
  output_ = kMagic;
  output_ += {kVersion, 0, login.needs_sasl() ? kLoginSasl : kLoginPlain};
  if (login.needs_sasl()) {
    login.RunSasl(
        {.send = [this](const proto::RpcSasl& message) { AppendFrame(kSaslCallId, -1, {&message}); },
         .receive = [this] { return ReceiveSasl(); }});
  }
  const proto::RpcConnectionContext context = login.Context();
  AppendFrame(kContextCallId, -1, {&context});
}

proto::RpcSasl ClientConnection::ReceiveSasl() {
  Send();
  if (const auto error = ReceiveHeader(kSaslCallId)) throw Error(*error);
  if (ReceiveVarint() != frame_left_) ThrowMalformed();
  proto::RpcSasl answer;
  ReceiveBody(answer);
  return answer;
}

void ClientConnection::AppendFrame(int32_t call_id, int32_t retry_count,
                                   std::initializer_list<const Message*> messages) {
  call_header_.set_call_id(call_id);
  call_header_.set_retry_count(retry_count);
  const size_t start = BeginFrame(output_);
  AppendMessage(output_, call_header_);
  for (const Message* message : messages) AppendMessage(output_, *message);
  EndFrame(output_, start);
}

void ClientConnection::Send() {
  const std::string_view bytes = output_;
  socket_.Write(
      {&bytes, 1}, should_leave_ == nullptr ? Socket::AwaitRoom() : [this] { AwaitSocket(POLLOUT); });
  output_.clear();
}

void ClientConnection::AwaitSocket(short event) const {
  const AwakeClock clock;
  const Clock::Instant start = clock.Now();
  pollfd watched{.fd = socket_.descriptor(), .events = event};
  const auto is_ready = [&](std::chrono::milliseconds patience) {
    return event == POLLIN ? socket_.WaitReadable(patience)
                           : poll(&watched, 1, static_cast<int>(patience.count())) > 0;
  };
  for (auto silence = kFirstSilence; !is_ready(silence); silence = std::min(silence * 2, kLongestSilence)) {
    if (timeout_.count() != 0 && clock.Now() - start >= timeout_) {
      throw Error(ErrorCode::kUnavailable, "it does not answer: timed out");
    }
    if ((*should_leave_)()) throw Error(ErrorCode::kUnavailable, "it does not answer, and another is active");
    clock.Now();  // Or asking the others and the next silence together could pass for a sleep.
  }
}

std::optional<Error> ClientConnection::ReceiveHeader(int32_t call_id) {
  frame_left_ = kLengthBytes;
  const size_t length = FrameLength(Peek(kLengthBytes));
  Skip(kLengthBytes);
  if (length > kMaxReplyBytes) ThrowMalformed();
  frame_left_ = length;
  const size_t header_bytes = ReceiveVarint();
  if (header_bytes > frame_left_ || !ParseMessage(Peek(header_bytes), reply_header_)) ThrowMalformed();
  Skip(header_bytes);

  const auto code = [&] { return ErrorCodeOf(reply_header_.exception_class()); };
  if (reply_header_.status() == proto::RpcReplyHeader::FATAL) {
    throw Error(code(), fmt::format("the {} at {} refused the connection: {}", options_.role, socket_.name(),
                                    Printable(reply_header_.message())));
  }
  if (reply_header_.call_id() != static_cast<uint32_t>(call_id)) ThrowMalformed();
  if (reply_header_.status() == proto::RpcReplyHeader::SUCCESS) return std::nullopt;
  if (frame_left_ != 0) ThrowMalformed();
  return Error(code(), reply_header_.message());
}

void ClientConnection::ReceiveAttachment(Exchange& exchange) {
  exchange.attachment_bytes = 0;
  std::string_view start = Peek(kMaxVarintBytes);
  if (TakeVarint(start) != BytesTag(exchange.attachment_field)) return;
  ReceiveVarint();
  const size_t size = ReceiveVarint();
  if (size > frame_left_ || size > exchange.attachment_buffer.size()) ThrowMalformed();
  const size_t buffered =
      Peek(std::min(size, input_end_ - input_start_)).copy(exchange.attachment_buffer.data(), size);
  Skip(buffered);
  socket_.ReadFully(exchange.attachment_buffer.subspan(buffered, size - buffered));
  frame_left_ -= size - buffered;
  exchange.attachment_bytes = size;
}

void ClientConnection::ReceiveBody(Message& response) {
  if (!ParseMessage(Peek(frame_left_), response)) ThrowMalformed();
  Skip(frame_left_);
}

std::string_view ClientConnection::Peek(size_t count) {
  count = std::min(count, frame_left_);
  while (input_end_ - input_start_ < count) {
    if (input_start_ != 0) {
      std::memmove(input_.data(), input_.data() + input_start_, input_end_ - input_start_);
      input_end_ -= std::exchange(input_start_, 0);
    }
    if (input_end_ == input_.size()) input_.resize(input_.size() * 2);
    if (should_leave_ != nullptr) AwaitSocket(POLLIN);
    const size_t received = socket_.ReadSome(std::span(input_).subspan(input_end_));
    if (received == 0) throw Error(ErrorCode::kUnavailable, "it closed the connection");
    input_end_ += received;
  }
  return {input_.data() + input_start_, count};
}

void ClientConnection::Skip(size_t count) {
  input_start_ += count;
  frame_left_ -= count;
}

uint64_t ClientConnection::ReceiveVarint() {
  std::string_view bytes = Peek(kMaxVarintBytes);
  const size_t before = bytes.size();
  const auto number = TakeVarint(bytes);
  if (!number) ThrowMalformed();
  Skip(before - bytes.size());
  return *number;
}

void ClientConnection::ThrowMalformed() const {
  throw Error(ErrorCode::kCorrupt, fmt::format("the reply from {} is malformed; is that the {}'s RPC port?",
                                               socket_.name(), options_.role));
}

}  // namespace howdah::rpc
