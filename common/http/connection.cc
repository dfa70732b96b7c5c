// The only file that includes Beast, which is slow to compile.
#include "common/http/connection.h"

#include <fmt/core.h>
#include <poll.h>

#include <array>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>
#include <climits>
#include <cstring>

#include "common/auth/socket_owner.h"
#include "common/log.h"
#include "common/text.h"
#include "common/users.h"

namespace howdah::http {
namespace {

namespace beast = boost::beast;
using namespace std::chrono_literals;
using std::chrono::steady_clock;

constexpr size_t kFirstBufferBytes = 4 << 10;
constexpr size_t kBodyBufferBytes = 256 << 10;
constexpr auto kLingerTime = 30s;
constexpr std::string_view kPlainText = "text/plain; charset=utf-8";
constexpr std::string_view kGuardFields =
    "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\nX-Frame-Options: DENY\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n";

// Hands out a body as views of its input, one for each call of `put`.
class Parser final : public beast::http::basic_parser<true> {
 public:
  explicit Parser(const Limits& limits) : field_room_(limits.header_bytes) {
    header_limit(limits.header_bytes);
    body_limit(UINT64_MAX);
  }

  Request request;
  bool is_version_1_0 = false;
  std::string_view piece;

 private:
  using Code = beast::error_code;
  using Text = beast::string_view;

  void on_request_impl(beast::http::verb, Text method, Text target, int version, Code&) override {
    request.method = method;
    request.target = Target::Parse(target);
    is_version_1_0 = version == 10;
  }

  void on_field_impl(beast::http::field, Text name, Text value, Code& code) override {
    if (has_header_) return;  // A trailer.
    // Beast's own count can start again with each piece that arrives.
    if (name.size() + value.size() > field_room_) {
      code = beast::http::error::header_limit;
      return;
    }
    field_room_ -= name.size() + value.size();
    const auto [field, is_new] = request.fields.try_emplace(LowerCase(name));
    field->second.append(is_new ? "" : ", ").append(value);
  }

  void on_header_impl(Code& code) override {
    has_header_ = true;
    // Beast would take any other coding for no body at all.
    const auto coding = request.fields.find("transfer-encoding");
    if (coding != request.fields.end() && LowerCase(coding->second) != "chunked")
      code = beast::http::error::bad_transfer_encoding;
  }

  size_t on_body_impl(Text body, Code&) override { return (piece = body).size(); }
  size_t on_chunk_body_impl(uint64_t, Text body, Code&) override { return (piece = body).size(); }

  void on_response_impl(int, Text, int, Code&) override {}
  void on_body_init_impl(const boost::optional<uint64_t>&, Code&) override {}
  void on_chunk_header_impl(uint64_t, Text, Code&) override {}
  void on_finish_impl(Code&) override {}

  size_t field_room_;
  bool has_header_ = false;
};

using Fields = decltype(Response::fields);

std::string HeaderOf(const Response& response, const Fields& added, std::optional<uint64_t> length,
                     bool is_chunked, bool is_last) {
  const std::string_view reason = obsolete_reason(static_cast<beast::http::status>(response.status));
  std::string text =
      fmt::format("HTTP/1.1 {} {}\r\n{}", static_cast<int>(response.status), reason, kGuardFields);
  const auto add = [&](std::string_view name, std::string_view value) {
    if (value.find_first_of("\r\n") != std::string_view::npos)
      throw std::logic_error(fmt::format("the field {} holds a line break", name));
    text.append(name).append(": ").append(value).append("\r\n");
  };
  if (!response.content_type.empty()) add("Content-Type", response.content_type);
  for (const auto& [name, value] : response.fields) add(name, value);
  for (const auto& [name, value] : added) add(name, value);
  if (length) add("Content-Length", std::to_string(*length));
  if (is_chunked) add("Transfer-Encoding", "chunked");
  if (is_last) add("Connection", "close");
  return text.append("\r\n");
}

class Connection final : public Exchange {
 public:
  Connection(const Socket& socket, const Limits& limits, const OnBusy& on_busy)
      : socket_(socket), limits_(limits), on_busy_(on_busy), peer_host_(socket.PeerAddress().host) {}

  void Serve(const Handler& handler) {
    do {
      parser_.emplace(limits_);
      progress_ = {};
      try {
        if (!ReadHeader()) return;
        on_busy_(true);
        handler(*this);
        Finish();
        on_busy_(false);
      } catch (const std::exception& error) {
        if (has_begun()) return;
        const auto* refusal = dynamic_cast<const Refusal*>(&error);
        if (refusal == nullptr)
          log::Failure("an HTTP request from {} failed: {}; if this repeats, run `howdah doctor`", peer_host_,
                       error.what());
        Send({refusal != nullptr ? refusal->status : Status::kInternalError, kPlainText},
             Printable(error.what()) + "\n");
      }
    } while (!progress_.is_last);
    socket_.EndOutput();
    if (!parser_->is_done()) Linger();
  }

  const Request& request() const override { return parser_->request; }
  bool is_secure() const override { return socket_.has_layer(); }
  const std::string& peer_host() const override { return peer_host_; }

  const std::optional<std::string>& PeerUser() override {
    if (!peer_user_) {
      if (const auto owner = auth::LoopbackPeerOwner(socket_.descriptor())) peer_user_ = UserName(*owner);
    }
    return peer_user_;
  }

  std::string_view ReadBody() override {
    if (!parser_->is_done() && !std::exchange(progress_.has_asked_for_body, true)) {
      UseTimeout(limits_.body_idle_time);
      if (LowerCase(request().Field("expect")) == "100-continue" && !parser_->is_version_1_0)
        socket_.Write("HTTP/1.1 100 Continue\r\n\r\n");
      buffer_.resize(std::max(buffer_.size(), kBodyBufferBytes));
    }
    parser_->piece = {};
    while (!parser_->is_done() && parser_->piece.empty()) {
      if (!Parse() && !Receive())
        throw Error(ErrorCode::kUnavailable, "the sender closed the connection before the end of the body");
    }
    return parser_->piece;
  }

  void AddField(std::string_view name, std::string value) override {
    progress_.added_fields.emplace_back(name, std::move(value));
  }

  void Send(const Response& response, std::string_view body) override {
    const std::string header = Open(response, body.size());
    progress_.bytes_left = 0;
    // A peer that does not read must give way to others. One that does gets the answer to what has been done.
    socket_.Write(std::array<std::string_view, 2>{header, wants_body() ? body : ""}, [this] {
      on_busy_(false);
      AwaitRoom();
    });
    on_busy_(false);
  }

  void Begin(const Response& response, std::optional<uint64_t> length) override {
    UseTimeout(limits_.body_idle_time);
    socket_.Write(Open(response, length));
  }

  void Write(std::string_view bytes) override {
    if (progress_.bytes_left) {
      if (bytes.size() > *progress_.bytes_left) throw std::logic_error("a body is longer than announced");
      *progress_.bytes_left -= bytes.size();
    }
    if (bytes.empty() || !wants_body()) return;
    if (!progress_.is_chunked) return socket_.Write(bytes);
    socket_.Write({fmt::format("{:x}\r\n", bytes.size()), bytes, "\r\n"});
  }

  bool has_begun() const override { return progress_.has_begun; }

 private:
  struct Progress {
    bool has_asked_for_body = false;
    bool has_begun = false;
    bool is_chunked = false;
    bool is_last = false;
    std::optional<uint64_t> bytes_left;
    Fields added_fields;
  };

  bool wants_body() const { return request().method != "HEAD"; }

  bool AwaitInput(steady_clock::time_point deadline) const {
    const auto patience = std::chrono::ceil<std::chrono::milliseconds>(deadline - steady_clock::now());
    return patience > 0ms && socket_.WaitReadable(patience);
  }

  void AwaitRoom() const {
    pollfd room{.fd = socket_.descriptor(), .events = POLLOUT};
    const auto patience = std::min<int64_t>(limits_.body_idle_time.count(), INT_MAX);
    if (poll(&room, 1, static_cast<int>(patience)) != 0) return;
    throw Error(ErrorCode::kUnavailable, socket_.name() + " does not read the response");
  }

  void UseTimeout(std::chrono::milliseconds timeout) {
    if (std::exchange(timeout_, timeout) != timeout) socket_.SetTimeout(timeout);
  }

  // False if the peer leaves, or takes too long.
  bool ReadHeader() {
    const auto deadline = steady_clock::now() + limits_.idle_time;
    UseTimeout(limits_.idle_time);
    // Most headers take one system call. Under TLS one read may be many, each with the whole timeout.
    if (start_ == end_ && !socket_.has_layer() && !ReceiveUnlessReset()) return false;
    while (!parser_->is_header_done()) {
      if (!Parse() && !(AwaitInput(deadline) && ReceiveUnlessReset())) return false;
    }
    return true;
  }

  // Returns false if it needs more input.
  bool Parse() {
    if (start_ == end_) return false;
    beast::error_code code;
    start_ += parser_->put(boost::asio::buffer(buffer_.data() + start_, end_ - start_), code);
    if (!code) return true;
    if (code == beast::http::error::need_more && end_ - start_ < limits_.header_bytes) return false;
    progress_.is_last = true;
    if (code == beast::http::error::need_more || code == beast::http::error::header_limit) {
      throw Refusal(Status::kHeaderTooLarge, ErrorCode::kIllegalArgument,
                    fmt::format("the request's header is over the limit of {} bytes", limits_.header_bytes));
    }
    throw Refusal(Status::kBadRequest, ErrorCode::kIllegalArgument,
                  fmt::format("this is an HTTP port, and the request is malformed: {}", code.message()));
  }

  // Returns false once the peer has closed.
  bool Receive() {
    if (start_ != 0) std::memmove(buffer_.data(), buffer_.data() + start_, end_ - start_);
    end_ -= std::exchange(start_, 0);
    if (end_ == buffer_.size()) buffer_.resize(std::max(kFirstBufferBytes, 2 * buffer_.size()));
    const size_t count = socket_.ReadSome(std::span(buffer_).subspan(end_));
    end_ += count;
    return count != 0;
  }

  bool ReceiveUnlessReset() try { return Receive(); } catch (const Error&) {
    return false;
  }

  std::string Open(const Response& response, std::optional<uint64_t> length) {
    if (has_begun()) throw std::logic_error("a request is answered twice");
    const bool is_last =
        progress_.is_last || !parser_->is_done() || parser_->is_version_1_0 || !parser_->keep_alive();
    const bool is_chunked = !length && !parser_->is_version_1_0;
    std::string header = HeaderOf(response, progress_.added_fields, length, is_chunked, is_last);
    progress_ = {.has_asked_for_body = true,
                 .has_begun = true,
                 .is_chunked = is_chunked,
                 .is_last = is_last,
                 .bytes_left = length};
    return header;
  }

  void Finish() {
    if (!has_begun() || progress_.bytes_left.value_or(0) != 0)
      throw std::logic_error("the handler left its response unfinished");
    if (progress_.is_chunked && wants_body()) socket_.Write("0\r\n\r\n");
  }

  // Many clients read the response only once they have sent their whole body. Closing would reset them first.
  void Linger() {
    buffer_.resize(kBodyBufferBytes);
    const auto deadline = steady_clock::now() + kLingerTime;
    while (AwaitInput(deadline) && socket_.ReadSome(buffer_) != 0) continue;
  }

  const Socket& socket_;
  const Limits& limits_;
  const OnBusy& on_busy_;
  const std::string peer_host_;
  std::optional<std::string> peer_user_;
  std::chrono::milliseconds timeout_{};  // The socket's.

  std::string buffer_;
  size_t start_ = 0;  // Of what has arrived and is not yet parsed.
  size_t end_ = 0;

  std::optional<Parser> parser_;
  Progress progress_;
};

}  // namespace

void ServeConnection(const Socket& socket, const Limits& limits, const Handler& handler,
                     const OnBusy& on_busy) try {
  Connection(socket, limits, on_busy).Serve(handler);
} catch (const Error&) {
  return;  // The peer is gone, so there is nobody to tell.
}

void TurnAway(const Socket& socket, const Limits& limits) try {
  const std::string body =
      fmt::format("this server has {} connections, which is its limit; try again\n", limits.connections);
  const Response response{Status::kUnavailable, kPlainText, {{"Retry-After", "1"}}};
  socket.Write({HeaderOf(response, {}, body.size(), /*is_chunked=*/false, /*is_last=*/true), body});
} catch (const Error&) {
  return;
}

}  // namespace howdah::http
