// What comes over a connection. No target opens a socket.
#include "common/auth/sasl.h"
#include "common/config.h"
#include "common/rpc/session.h"
#include "common/transfer/operation.h"
#include "common/transfer/packet.h"
#include "tests/fuzz/memory_wire.h"
#include "tests/fuzz/target.h"

namespace howdah::fuzz {
namespace {

using Answers = std::vector<std::pair<uint32_t, proto::RpcReplyHeader::Status>>;

const auth::ClusterKey& Key() {
  static const auth::ClusterKey key("a test's");
  return key;
}

// It takes the caller's word for its name, so that inputs get as far as calls.
struct EchoServer {
  EchoServer() {
    Config config;
    config.Set("howdah.trusted.networks", "127.0.0.0/8");
    services.options.admission = auth::Admission(config);
    routes.Handle<proto::RpcSasl>("test", "echo",
                                  [](const rpc::Call&, const proto::RpcSasl& request) { return request; });
  }

  rpc::Routes routes;
  rpc::Services services{
      {.role = "test", .token_verifiers = {auth::DaemonTokenVerifier(Key())}, .tls = nullptr}, routes};
};

void TakeAnswers(rpc::Outbox& outbox, Answers& answers) {
  std::vector<rpc::Outbox::Chunk> chunks;
  for (outbox.Take(chunks); !chunks.empty(); outbox.Take(chunks)) {
    for (const rpc::Outbox::Chunk& chunk : chunks) {
      for (std::string_view rest = chunk.bytes; !rest.empty();) {
        Require(rest.size() >= rpc::kLengthBytes && rpc::FrameLength(rest) <= rest.size() - rpc::kLengthBytes,
                "replies are whole frames");
        std::string_view frame = rest.substr(rpc::kLengthBytes, rpc::FrameLength(rest));
        rest.remove_prefix(rpc::kLengthBytes + frame.size());
        proto::RpcReplyHeader header;
        Require(rpc::TakeMessage(frame, header), "a reply has a header");
        answers.emplace_back(header.call_id(), header.status());
      }
    }
  }
}

Answers Converse(std::string_view input, size_t piece) {
  static const EchoServer server;
  const auto channel = std::make_shared<rpc::Channel>([] {});
  channel->caller.peer = {"127.0.0.1", 1};
  rpc::Session session(server.services, channel, /*descriptor=*/-1);
  Answers answers;
  for (size_t used = 0, arrived = 0; arrived < input.size();) {
    arrived = std::min(arrived + piece, input.size());
    do {
      used += session.Consume(input.substr(used, arrived - used));
      TakeAnswers(channel->outbox, answers);
    } while (!session.wants_input());
  }
  return answers;
}

void ParseRpc(std::string_view input) {
  const Answers answers = Converse(input, input.size());
  Require(answers == Converse(input, 5), "the answers do not depend on how the bytes arrive");
  for (const auto& answer : answers) {
    if (answer.second != proto::RpcReplyHeader::FATAL) continue;
    Require(&answer == &answers.back(), "nothing follows a fatal reply");
    throw Error(ErrorCode::kInvalidArgument, "the server closed the connection");
  }
}

std::string Frame(int32_t call_id, std::initializer_list<const rpc::Message*> messages) {
  proto::RpcCallHeader header;
  header.set_encoding(rpc::kProtobufEncoding);
  header.set_call_id(call_id);
  header.set_client_id(std::string(rpc::kClientIdBytes, 'c'));
  std::string frame;
  const size_t start = rpc::BeginFrame(frame);
  rpc::AppendMessage(frame, header);
  for (const rpc::Message* message : messages) rpc::AppendMessage(frame, *message);
  rpc::EndFrame(frame, start);
  return frame;
}

Inputs RpcSeeds() {
  const auto preamble = [](char login) { return std::string(rpc::kMagic) + rpc::kVersion + '\0' + login; };
  proto::RpcSasl negotiate;
  negotiate.set_step(proto::RpcSasl::NEGOTIATE);
  proto::RpcSasl initiate;
  initiate.set_step(proto::RpcSasl::INITIATE);
  initiate.add_methods()->set_name(rpc::kSimpleMethod);
  initiate.mutable_methods(0)->set_mechanism("");
  proto::RpcConnectionContext context;
  context.mutable_names()->set_effective_user("tester");
  proto::RpcMethodHeader method;
  method.set_method("echo");
  method.set_protocol("test");
  method.set_protocol_version(1);

  const std::string calls = Frame(rpc::kContextCallId, {&context}) + Frame(0, {&method, &initiate}) +
                            Frame(rpc::kPingCallId, {}) + Frame(1, {&method, &context});
  const std::string offer = preamble(rpc::kLoginSasl) + Frame(rpc::kSaslCallId, {&negotiate});
  return {preamble(rpc::kLoginPlain) + calls, offer, offer + Frame(rpc::kSaslCallId, {&initiate}) + calls};
}

// The input is a token's identifier, which a real client then presents, and that client's response with the
// rest of the input in its middle. A fixed response would never pass, as each challenge is new.
void ParseLogin(std::string_view input) {
  static const std::vector verifiers{auth::DaemonTokenVerifier(Key())};
  const size_t place = 2 * TakeByte(input);
  const std::string_view identifier = TakeLine(input);
  const auto grant = verifiers[0](identifier);
  auth::SaslClient client(auth::MakeToken(identifier, grant ? grant->password : "unknown", ""));
  auth::SaslServer server(verifiers);
  std::string response = client.Respond(server.Challenge());
  response.insert(std::min(place, response.size()), input);
  const auth::SaslServer::Login login = server.Verify(response);
  Require(grant && login.identifier == identifier, "a login proves only the token that the client holds");
  Unfailing([&] { client.Confirm(login.confirmation); });
}

Inputs LoginSeeds() {
  const std::string identifier = auth::MakeDaemonToken(Key()).Current().identifier();
  return {'\0' + identifier, '\xff' + identifier + "\n,extra=\"a\\\"b\""};
}

transfer::Connection ConnectionOver(std::string_view input, std::string& output) {
  return transfer::Connection(SocketOver(input, output));
}

void ReadPackets(transfer::Connection& connection, const transfer::ChunkChecksums& kind) {
  for (transfer::PacketHeader header; !header.last;) {
    std::string checksums;
    header = transfer::ReadPacketStart(connection, kind, checksums);
    Require(header.length + checksums.size() <= transfer::kLargestPacket, "a packet is within the limit");
    const std::string encoded = transfer::EncodePacketHeader(header, checksums.size()) + checksums;
    std::string unused;
    transfer::Connection again = ConnectionOver(encoded, unused);
    Require(Unfailing([&] { return transfer::ReadPacketStart(again, kind, checksums); }) == header,
            "a packet's header reads back");

    std::string data(header.length, '\0');
    connection.Read(data);
    std::string computed(checksums.size(), '\0');
    kind.Compute(data, computed.data());
    Require(kind.FindMismatch(data, checksums.data()).has_value() == (computed != checksums),
            "exactly the wrong checksums are found");
  }
}

void ParseTransfer(std::string_view input) {
  std::string unused;
  transfer::Connection connection = ConnectionOver(input, unused);
  while (!connection.AtEnd()) {
    if (transfer::ReadOperation(connection) == transfer::Operation::kWriteBlock) {
      proto::WriteBlockRequest request;
      connection.ReadMessage(request, "request");
      ReadPackets(connection, transfer::ChunkChecksums(request.checksum()));
    } else {
      proto::ReadBlockRequest request;
      connection.ReadMessage(request, "request");
    }
  }
}

Inputs TransferSeeds() {
  proto::ReadBlockRequest read;
  read.mutable_header()->set_client_name("client");
  proto::Block& block = *read.mutable_header()->mutable_access()->mutable_block();
  block.set_pool_id("pool");
  block.set_id(7);
  block.set_stamp(1);
  read.set_offset(0);
  read.set_length(40);
  proto::WriteBlockRequest write;
  *write.mutable_header() = read.header();
  write.set_stage(proto::WriteBlockRequest::CREATE);
  write.set_pipeline_size(1);
  write.set_least_received(0);
  write.set_most_received(0);
  write.set_new_stamp(1);

  Inputs seeds;
  for (const auto type : {proto::CHECKSUM_NONE, proto::CHECKSUM_CRC32, proto::CHECKSUM_CRC32C}) {
    const transfer::ChunkChecksums kind(type, 16);
    *write.mutable_checksum() = kind.ToMessage();
    const std::string data(40, 'd');
    std::string checksums(kind.SizeFor(data.size()), '\0');
    kind.Compute(data, checksums.data());
    transfer::Connection connection = ConnectionOver("", seeds.emplace_back());
    transfer::QueueOperation(connection, transfer::Operation::kReadBlock, read);
    transfer::QueueOperation(connection, transfer::Operation::kWriteBlock, write);
    connection.Send({transfer::EncodePacketHeader({.length = 40, .sync = true}, checksums.size()), checksums,
                     data, transfer::EncodePacketHeader({.offset = 40, .sequence = 1, .last = true}, 0)});
  }
  return seeds;
}

}  // namespace

std::vector<Target> WireTargets() {
  return {{"rpc", ParseRpc, RpcSeeds},
          {"login", ParseLogin, LoginSeeds},
          {"transfer", ParseTransfer, TransferSeeds}};
}

}  // namespace howdah::fuzz
