// What comes back to the side that opened a connection. The target opens no socket.
#include "common/auth/sasl.h"
#include "common/checksum.h"
#include "common/rpc/client_connection.h"
#include "common/transfer/big_endian.h"
#include "ha/link.h"
#include "ha/messages.pb.h"
#include "tests/fuzz/memory_wire.h"
#include "tests/fuzz/target.h"

namespace howdah::fuzz {
namespace {

enum Conversation : uint8_t { kCalls, kTokenLogin, kMemberLogin, kConversations };

constexpr int kCallCount = 3;
constexpr int kAttachmentField = 9;
constexpr size_t kLinkHeader = 12;  // The kind, the size and the checksum.

const auth::ClusterKey& Key() {
  static const auth::ClusterKey key("a test's");
  return key;
}

struct Outcomes {
  bool operator==(const Outcomes&) const = default;

  std::vector<std::string> answers;
  std::optional<std::string> failure;  // Of the connection.
};

// The last call expects an attachment.
Outcomes MakeCalls(const rpc::ClientOptions& options, std::string_view input, size_t piece) {
  std::string unused;
  rpc::ClientConnection connection(options, options.address, "client", SocketOver(input, unused, piece), {});
  Outcomes outcomes;
  const proto::RpcConnectionContext request;
  std::vector<char> buffer(100);
  try {
    for (int32_t id = 0; id < kCallCount; ++id) {
      proto::RpcSasl response;
      rpc::Exchange exchange{.request = request,
                             .response = response,
                             .call_id = id,
                             .attachment_field = id + 1 == kCallCount ? kAttachmentField : 0,
                             .attachment_buffer = buffer};
      const std::optional<Error> error = connection.Call(exchange, {});
      Require(exchange.attachment_bytes <= buffer.size(), "an attachment fits its buffer");
      outcomes.answers.push_back(error ? error->what() : response.SerializeAsString());
      outcomes.answers.back().append(buffer.data(), exchange.attachment_bytes);
    }
  } catch (const Error& error) {
    // Which of two ways the end of the input is reported in depends on what was buffered.
    outcomes.failure = error.code() == ErrorCode::kUnavailable ? "it has ended" : error.what();
  }
  return outcomes;
}

void ReadCalls(std::string_view input) {
  const rpc::ClientOptions options{.tls = nullptr};
  const Outcomes outcomes = MakeCalls(options, input, SIZE_MAX);
  Require(outcomes == MakeCalls(options, input, 3), "the outcomes do not depend on how the bytes arrive");
  if (outcomes.failure) throw Error(ErrorCode::kCorrupt, *outcomes.failure);
}

// No fixed input can prove a password, as the client's half of the challenge is new each time.
void ReadTokenLogin(std::string_view input) {
  static const rpc::ClientOptions options{.token = auth::MakeDaemonToken(Key()), .tls = nullptr};
  Require(MakeCalls(options, input, SIZE_MAX).answers.empty(),
          "a server without the password is not believed");
}

// Makes the checksums right, or no change would get past them.
std::string Resealed(std::string_view input) {
  std::string frames(input);
  for (size_t at = 0; at + kLinkHeader <= frames.size();) {
    const size_t size = transfer::LoadBigEndian<uint32_t>(&frames[at + 4]);
    transfer::StoreBigEndian(&frames[at + 8], Crc32c(input.substr(at + kLinkHeader, size)));
    at += kLinkHeader + size;
  }
  return frames;
}

void ReadMemberLogin(std::string_view input) {
  const std::string frames = Resealed(input);
  for (const bool dials : {true, false}) {
    std::string unused;
    ha::Link link(SocketOver(frames, unused));
    try {
      dials ? link.LogIn(Key(), {}) : link.AcceptLogin(Key());
      Require(false, "a member without the key is refused");
    } catch (const Error& error) {
      Require(error.code() != ErrorCode::kStandby, "a stranger's refusal unseats no leader");
    }
  }
}

// The first byte chooses the conversation.
void ParseReplies(std::string_view input) {
  constexpr std::array<void (*)(std::string_view), kConversations> kReaders{ReadCalls, ReadTokenLogin,
                                                                            ReadMemberLogin};
  const auto read = kReaders.at(TakeByte(input) % kConversations);
  read(input);
}

std::string Reply(int32_t call_id, proto::RpcReplyHeader::Status status, std::string_view body) {
  proto::RpcReplyHeader header;
  header.set_call_id(call_id);
  header.set_status(status);
  const bool succeeds = status == proto::RpcReplyHeader::SUCCESS;
  if (!succeeds) {
    header.set_exception_class("java.io.FileNotFoundException");
    header.set_message(std::string(body));
  }
  std::string frame;
  const size_t start = rpc::BeginFrame(frame);
  rpc::AppendMessage(frame, header);
  if (succeeds) {
    rpc::AppendVarint(frame, body.size());
    frame += body;
  }
  rpc::EndFrame(frame, start);
  return frame;
}

std::string MemberFrames(const std::string& sasl) {
  std::string frames;
  ha::Link link(SocketOver("", frames));
  ha::wire::Login login;
  login.set_version(1);
  login.set_sasl(sasl);
  link.Send(login);
  link.Refuse(Error(ErrorCode::kStandby, "there is a higher epoch"));
  return frames;
}

Inputs ReplySeeds() {
  constexpr auto kSuccess = proto::RpcReplyHeader::SUCCESS;
  const std::vector verifiers{auth::DaemonTokenVerifier(Key())};
  auth::SaslServer server(verifiers);
  const std::string challenge = server.Challenge();
  const std::string response = auth::SaslClient(auth::MakeDaemonToken(Key()).Current()).Respond(challenge);
  proto::RpcSasl offer;
  offer.set_step(proto::RpcSasl::NEGOTIATE);
  proto::RpcSasl::Method& method = *offer.add_methods();
  method.set_name(rpc::kTokenMethod);
  method.set_mechanism(auth::kSaslMechanism);
  method.set_challenge(challenge);
  proto::RpcSasl success;
  success.set_step(proto::RpcSasl::SUCCESS);
  success.set_payload(server.Verify(response).confirmation);

  const std::string body = success.SerializeAsString();
  std::string attachment;
  rpc::AppendVarint(attachment, rpc::BytesTag(kAttachmentField));
  attachment += "\5bytes";
  const std::string calls = Reply(0, kSuccess, body) +
                            Reply(1, proto::RpcReplyHeader::ERROR, "no such file") +
                            Reply(2, kSuccess, attachment + body);
  const std::string login =
      Reply(rpc::kSaslCallId, kSuccess, offer.SerializeAsString()) + Reply(rpc::kSaslCallId, kSuccess, body);
  return {char{kCalls} + calls, char{kTokenLogin} + login + calls,
          char{kMemberLogin} + MemberFrames(challenge), char{kMemberLogin} + MemberFrames(response)};
}

}  // namespace

Target ReplyTarget() { return {"replies", ParseReplies, ReplySeeds}; }

}  // namespace howdah::fuzz
