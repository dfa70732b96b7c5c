#include "common/rpc/server_login.h"

#include <fmt/core.h>

#include "common/audit.h"
#include "common/error.h"
#include "common/log.h"
#include "common/text.h"

namespace howdah::rpc {
namespace {

using proto::RpcSasl;

RpcSasl MessageOf(RpcSasl::Step step, const std::string& payload) {
  RpcSasl message;
  message.set_step(step);
  message.set_payload(payload);
  return message;
}

RpcSasl::Method& AddMethod(RpcSasl& offer, const char* name, const char* mechanism) {
  RpcSasl::Method& method = *offer.add_methods();
  method.set_name(name);
  method.set_mechanism(mechanism);
  return method;
}

}  // namespace

void Refuse(Channel& channel, const Addressee& addressee, const std::exception& error,
            proto::RpcReplyHeader::Detail detail) {
  channel.outbox.AddFatal(addressee, error, detail);
  // Clients try a standby all the time.
  if (const auto* ours = dynamic_cast<const Error*>(&error);
      ours != nullptr && ours->code() == ErrorCode::kStandby)
    return;
  audit::RecordRefusedLogin(channel.caller.peer.host, "rpc", error);
  log::Warning("closing the connection from {}: {}", channel.caller.peer.ToString(), error.what());
}

ServerLogin::ServerLogin(const ServerOptions& options, LoginThreads& threads,
                         std::shared_ptr<Channel> channel)
    : options_(options), threads_(threads), channel_(std::move(channel)) {}

bool ServerLogin::Expects(const RpcSasl& message) const {
  if (state_ != State::kListening) return false;
  if (kerberos_) return message.step() == RpcSasl::RESPONSE;
  if (message.step() == RpcSasl::NEGOTIATE) return !has_offered_;
  return message.step() == RpcSasl::INITIATE && message.methods_size() == 1;
}

void ServerLogin::OnMessage(const RpcSasl& message, const Addressee& addressee) {
  if (message.step() == RpcSasl::NEGOTIATE) {
    Answer(addressee, OfferMethods());
  } else if (message.step() == RpcSasl::INITIATE) {
    Initiate(message, addressee);
  } else {
    AnswerLater(addressee, [this, response = message.payload()] { return ContinueKerberos(response); });
  }
}

// Clients take the first method that they can use. Java negotiates whenever it holds any token at all, and
// falls back on SIMPLE if none of them is for this server.
RpcSasl ServerLogin::OfferMethods() {
  has_offered_ = true;
  RpcSasl offer;
  offer.set_step(RpcSasl::NEGOTIATE);
  if (!options_.token_verifiers.empty()) {
    RpcSasl::Method& token = AddMethod(offer, kTokenMethod, auth::kSaslMechanism);
    token.set_protocol("");
    token.set_server_id(auth::kSaslServerId);
    token.set_challenge(digest_.emplace(options_.token_verifiers).Challenge());
  }
  if (const auth::KerberosService* service = options_.admission.kerberos()) {
    RpcSasl::Method& kerberos = AddMethod(offer, kKerberosMethod, auth::kKerberosMechanism);
    kerberos.set_protocol(service->principal().service);
    kerberos.set_server_id(service->principal().host);
  }
  AddMethod(offer, kSimpleMethod, "");
  return offer;
}

void ServerLogin::Initiate(const RpcSasl& choice, const Addressee& addressee) {
  const std::string& method = choice.methods(0).name();
  const std::string& response = choice.payload();
  if (method == kSimpleMethod) {
    state_ = State::kDone;
  } else if (method == kKerberosMethod && options_.admission.kerberos() != nullptr) {
    kerberos_.emplace(*options_.admission.kerberos());
    AnswerLater(addressee, [this, response] { return ContinueKerberos(response); });
  } else if (method != kTokenMethod || !digest_) {
    throw Error(ErrorCode::kAccessDenied, fmt::format("the login method {} was not offered", Quoted(method)));
  } else {
    Answer(addressee, ProveToken(response));
  }
}

RpcSasl ServerLogin::ProveToken(std::string_view response) {
  auth::SaslServer::Login login = digest_->Verify(response);
  proven_ = {.proven_user = std::move(login.grant.user),
             .proof = auth::Proof::kToken,
             .token_kind = std::move(login.grant.kind),
             .token_identifier = std::move(login.identifier)};
  token_check_ = std::move(login.grant.check);
  return MessageOf(RpcSasl::SUCCESS, login.confirmation);
}

RpcSasl ServerLogin::ContinueKerberos(std::string_view response) {
  const std::string challenge = kerberos_->Step(response);
  if (kerberos_->principal().empty()) return MessageOf(RpcSasl::CHALLENGE, challenge);
  proven_ = {.proof = auth::Proof::kKerberos, .principal = kerberos_->principal()};
  RpcSasl success;
  success.set_step(RpcSasl::SUCCESS);
  return success;
}

void ServerLogin::Answer(const Addressee& addressee, const RpcSasl& answer) {
  state_ = answer.step() == RpcSasl::SUCCESS ? State::kDone : State::kListening;
  channel_->outbox.AddResult(addressee, answer);
}

void ServerLogin::AnswerLater(const Addressee& addressee, Step step) {
  state_ = State::kBusy;
  threads_.Post(channel_, [self = shared_from_this(), to = addressee,
                           client_id = std::string(addressee.client_id), step = std::move(step)]() mutable {
    to.client_id = client_id;
    try {
      self->Answer(to, step());
    } catch (const std::exception& error) {
      self->state_ = State::kRefused;
      Refuse(*self->channel_, to, error);
    }
  });
}

}  // namespace howdah::rpc
