#include "common/rpc/session.h"

#include <fmt/core.h>

#include "common/auth/relay_token.h"
#include "common/auth/socket_owner.h"
#include "common/error.h"
#include "common/log.h"
#include "common/rpc/server_login.h"
#include "common/text.h"
#include "common/users.h"

namespace howdah::rpc {
namespace {

using Header = proto::RpcReplyHeader;

// A caller that is not yet known gets little of our memory.
constexpr size_t kMaxLoginFrameBytes = 16 << 10;

class Malformed : public Error {
 public:
  Malformed(Header::Detail detail, const std::string& message)
      : Error(ErrorCode::kIo, message), detail(detail) {}
  Header::Detail detail;
};

using Names = proto::RpcConnectionContext::Names;

auth::Caller AdmitProven(const ServerOptions& options, const auth::Caller& proven, const Names& names) {
  // The login has said who the real user is.
  auth::Caller caller = options.admission.Admit(proven, {names.effective_user()});
  auth::UnwrapRelayed(caller);
  return caller;
}

auth::Caller AdmitWithoutLogin(const ServerOptions& options, const Endpoint& peer, std::optional<uid_t> owner,
                               const Names& names) {
  const auth::Claims claims = names.real_user().empty()
                                  ? auth::Claims{names.effective_user()}
                                  : auth::Claims{names.real_user(), names.effective_user()};
  auto caller = options.admission.AdmitWithoutLogin(
      peer, owner ? std::optional(UserName(*owner)) : std::nullopt, claims);
  if (caller) return *std::move(caller);
  throw Error(ErrorCode::kAccessDenied,
              fmt::format("the {} cannot tell who is calling from {}; {}", options.role, peer.host,
                          options.admission.WaysIn(
                              fmt::format("name a token file in {}", auth::kTokenFileVariable))));
}

}  // namespace

Session::Session(const Services& services, std::shared_ptr<Channel> channel, int descriptor)
    : services_(services), channel_(std::move(channel)), descriptor_(descriptor) {}

size_t Session::Consume(std::string_view input, Turn* turn) {
  size_t used = 0;
  try {
    starved_ = false;
    while (stage_ != Stage::kAdmission && !wants_input() && !channel_->outbox.is_full()) {
      const size_t count = ConsumeOne(input.substr(used));
      starved_ = count == 0;
      used += count;
      if (turn == nullptr || starved_) continue;
      turn->CountStep();
      if (turn->is_over()) break;
    }
    if (stage_ == Stage::kAdmission) {
      if (admission_.valid()) StartAdmission(/*may_block=*/turn == nullptr);
      if (!is_waiting()) FinishAdmission();
    }
  } catch (const std::exception& error) {
    // Calls catch their own failures, so anything else comes from the login.
    const auto* malformed = dynamic_cast<const Malformed*>(&error);
    Refuse(*channel_, addressee_, error, malformed != nullptr ? malformed->detail : Header::UNAUTHORIZED);
    stage_ = Stage::kFailed;
  }
  return has_failed() ? input.size() : used;
}

bool Session::is_waiting() const {
  return stage_ == Stage::kAdmission &&
         admitted_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
}

size_t Session::ConsumeOne(std::string_view input) {
  addressee_ = {};
  if (stage_ == Stage::kPreamble) {
    if (input.size() < kPreambleBytes) return 0;
    OnPreamble(input.substr(0, kPreambleBytes));
    return kPreambleBytes;
  }
  if (input.size() < kLengthBytes) return 0;
  const size_t length = FrameLength(input);
  const size_t limit = is_logged_in() ? services_.options.max_request_bytes : kMaxLoginFrameBytes;
  if (length > limit) {
    throw Malformed(Header::BAD_HEADER,
                    fmt::format("a frame of {} bytes is over the {}'s limit of {} for a {}", length,
                                services_.options.role, limit, is_logged_in() ? "call" : "login"));
  }
  if (input.size() < kLengthBytes + length) return 0;
  OnFrame(input.substr(kLengthBytes, length));
  return kLengthBytes + length;
}

void Session::OnPreamble(std::string_view preamble) {
  if (!preamble.starts_with(kMagic)) {
    throw Malformed(Header::RPC_VERSION,
                    fmt::format("this is the {}'s RPC port, but the connection opened with {} instead of "
                                "\"hrpc\"; check the port number",
                                services_.options.role, Quoted(preamble)));
  }
  if (const char version = preamble[kMagic.size()]; version != kVersion) {
    throw Malformed(Header::RPC_VERSION,
                    fmt::format("RPC version {} is not supported; use a client that speaks version {}",
                                static_cast<uint8_t>(version), int{kVersion}));
  }
  if (preamble.back() != kLoginPlain && preamble.back() != kLoginSasl) {
    throw Malformed(Header::BAD_HEADER, fmt::format("authentication protocol {} is unknown",
                                                    static_cast<uint8_t>(preamble.back())));
  }
  if (preamble.back() == kLoginSasl)
    login_ = std::make_shared<ServerLogin>(services_.options, services_.login_threads, channel_);
  stage_ = login_ ? Stage::kSasl : Stage::kContext;
}

void Session::OnFrame(std::string_view frame) {
  if (stage_ == Stage::kSasl) FollowLogin();
  if (has_failed()) return;
  const size_t frame_bytes = frame.size();
  if (!TakeMessage(frame, call_header_) || call_header_.client_id().size() > kClientIdBytes) {
    throw Malformed(Header::BAD_HEADER, "the frame does not start with a valid RPC header");
  }
  const int32_t call_id = call_header_.call_id();
  addressee_ = {call_id, call_header_.retry_count(), call_header_.client_id()};
  if (call_id >= 0 && is_logged_in()) {
    addressee_.request_bytes = frame_bytes;
    OnCall(frame);
  } else if (call_id == kSaslCallId && stage_ == Stage::kSasl) {
    OnSasl(frame);
  } else if (call_id == kContextCallId && stage_ == Stage::kContext) {
    OnContext(frame);
  } else if (call_id != kPingCallId) {
    throw Malformed(Header::BAD_HEADER,
                    fmt::format("call id {} is out of place; the order is SASL (if announced), the "
                                "connection context, then calls",
                                call_id));
  }
}

void Session::FollowLogin() {
  const ServerLogin::State state = login_->state();
  if (state == ServerLogin::State::kDone) stage_ = Stage::kContext;
  if (state == ServerLogin::State::kRefused) stage_ = Stage::kFailed;
}

void Session::OnSasl(std::string_view body) {
  proto::RpcSasl message;
  if (!TakeMessage(body, message)) throw Malformed(Header::BAD_REQUEST, "the SASL message is malformed");
  if (!login_->Expects(message)) {
    throw Malformed(
        Header::BAD_REQUEST,
        "expected SASL NEGOTIATE, then INITIATE with one method, then a RESPONSE to each CHALLENGE");
  }
  login_->OnMessage(message, addressee_);
}

void Session::OnContext(std::string_view body) {
  proto::RpcConnectionContext context;
  if (!TakeMessage(body, context))
    throw Malformed(Header::BAD_REQUEST, "the connection context is malformed");
  const auto options = std::cref(services_.options);
  const Endpoint& peer = channel_->caller.peer;
  if (login_ && login_->proven()) {
    auth::Caller proven = *login_->proven();
    proven.peer = peer;
    admission_ = Admission(std::bind_front(AdmitProven, options, std::move(proven), context.names()));
    check_token_ = login_->token_check();
  } else {
    admission_ = Admission(std::bind_front(AdmitWithoutLogin, options, peer,
                                           auth::LoopbackPeerOwner(descriptor_), context.names()));
  }
  login_.reset();
  stage_ = Stage::kAdmission;
}

void Session::StartAdmission(bool may_block) {
  admitted_ = admission_.get_future();
  const auto admission = std::make_shared<Admission>(std::move(admission_));
  if (may_block) return (*admission)();
  services_.login_threads.Post(channel_, [admission, channel = channel_] {
    (*admission)();
    channel->outbox.Wake();
  });
}

void Session::FinishAdmission() {
  channel_->caller = admitted_.get();
  stage_ = Stage::kCalls;
}

void Session::OnCall(std::string_view body) {
  if (call_header_.encoding() != kProtobufEncoding || call_header_.operation() != 0) {
    throw Malformed(Header::BAD_ENCODING, "only whole calls in the Protobuf encoding are supported");
  }
  const auto arguments = TakeMessage(body, method_header_) ? TakeDelimited(body) : std::nullopt;
  if (!arguments) {
    throw Malformed(Header::BAD_REQUEST, "the call's method header or arguments are malformed or cut short");
  }
  if (check_token_) check_token_();
  const AnyReply reply(std::make_shared<OpenCall>(channel_, addressee_));
  try {
    Route(*arguments, reply);
  } catch (const Error& error) {
    reply.Fail(error);
  } catch (const std::exception& error) {
    log::Failure("the call {} failed: {}; this is a bug in Howdah, so please report it",
                 method_header_.method(), error.what());
    reply.Fail(error);
  }
}

void Session::Route(std::string_view arguments, const AnyReply& reply) const {
  const std::string& protocol = method_header_.protocol();
  const std::string& method = method_header_.method();
  if (services_.options.router) return services_.options.router(protocol, method, arguments, reply);
  const auto* handler = services_.routes.Find(protocol, method);
  if (handler == nullptr) services_.routes.ThrowUnknown(services_.options.role, protocol, method);
  (*handler)(arguments, reply);
}

}  // namespace howdah::rpc
