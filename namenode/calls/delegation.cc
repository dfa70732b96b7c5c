// Delegation tokens, with which a task acts as the user who submitted its job. The password derives from the
// cluster key, so the store holds no secret: only which tokens are in force, and until when.
#include <fmt/core.h>

#include "common/writable.h"
#include "namenode/calls/calls.h"
#include "namenode/store/counters.h"

namespace howdah::namenode {
namespace {

constexpr std::string_view kPurpose = "delegation token";
constexpr char kIdentifierVersion = 0;
constexpr int64_t kKeyId = 1;

// In Hadoop's layout, which some clients parse.
struct Identifier {
  std::string Encode() const {
    std::string bytes(1, kIdentifierVersion);
    for (const std::string_view name : {owner, renewer, real_user}) writable::AppendText(bytes, name);
    for (const int64_t number : {issued_ms, last_ms, sequence, kKeyId}) writable::AppendNumber(bytes, number);
    return bytes;
  }

  static Identifier Decode(std::string_view bytes) try {
    Identifier id;
    writable::TakeNumber(bytes);
    for (auto* name : {&id.owner, &id.renewer, &id.real_user}) *name = writable::TakeText(bytes);
    for (auto* number : {&id.issued_ms, &id.last_ms, &id.sequence}) *number = writable::TakeNumber(bytes);
    return id;
  } catch (const Error&) {
    throw Error(ErrorCode::kInvalidToken, "the delegation token's identifier is malformed");
  }

  std::string Key() const { return keys::Of(keys::Table::kToken, sequence); }

  std::string_view owner;
  std::string_view renewer;
  std::string_view real_user;
  int64_t issued_ms = 0;
  int64_t last_ms = 0;  // No renewal goes beyond this.
  int64_t sequence = 0;
};

bool IsInForce(Transaction& transaction, std::string_view identifier, int64_t now_ms) {
  const auto stored = transaction.Get(Identifier::Decode(identifier).Key());
  return stored && std::string_view(*stored).substr(keys::kNumberBytes) == identifier &&
         keys::ExpiryOf(*stored) >= now_ms;
}

void RequireInForce(Transaction& transaction, std::string_view identifier, int64_t now_ms) {
  if (IsInForce(transaction, identifier, now_ms)) return;
  throw Error(ErrorCode::kInvalidToken,
              "the delegation token has expired, was cancelled, or is another cluster's; get a new one");
}

Identifier CheckGenuine(const Operation& operation, const auth::Token& token) {
  if (!operation.cluster.key.Verify(kPurpose, token.identifier(), token.password())) {
    throw Error(ErrorCode::kInvalidToken, "this NameNode did not issue the delegation token");
  }
  return Identifier::Decode(token.identifier());
}

// Otherwise a token could outlive its own cancellation.
void RefuseTokenLogin(const auth::Caller& caller) {
  if (caller.token_kind != auth::kDelegationTokenKind) return;
  throw Error(ErrorCode::kAccessDenied,
              "a caller who logged in with a delegation token may not get or renew one");
}

// Returns the new expiry time.
int64_t Extend(Operation& operation, const Identifier& id) {
  const int64_t expiry =
      std::min(id.last_ms, operation.now_ms + operation.cluster.settings.token_renew_interval.count());
  operation.transaction.Put(id.Key(), keys::EncodeNumber(expiry) + id.Encode());
  return expiry;
}

}  // namespace

proto::GetDelegationTokenResponse GetDelegationToken(Operation& operation,
                                                     const proto::GetDelegationTokenRequest& request) {
  const auth::Caller& caller = operation.caller;
  RefuseTokenLogin(caller);
  const Identifier id{
      .owner = caller.user,
      .renewer = request.renewer(),
      .real_user = caller.proven_user == caller.user ? "" : std::string_view(caller.proven_user),
      .issued_ms = operation.now_ms,
      .last_ms = operation.now_ms + operation.cluster.settings.token_max_lifetime.count(),
      .sequence = static_cast<int64_t>(kTokenNumbers.Take(operation.transaction))};
  const std::string identifier = id.Encode();
  if (identifier.size() > auth::kMaxTokenIdentifierBytes) {
    throw Error(ErrorCode::kInvalidArgument, "the renewer's name is too long for a token");
  }
  Extend(operation, id);
  proto::GetDelegationTokenResponse response;
  *response.mutable_token() = auth::MakeToken(identifier, operation.cluster.key.Sign(kPurpose, identifier),
                                              auth::kDelegationTokenKind);
  return response;
}

proto::RenewDelegationTokenResponse RenewDelegationToken(Operation& operation,
                                                         const proto::RenewDelegationTokenRequest& request) {
  const auth::Caller& caller = operation.caller;
  RefuseTokenLogin(caller);
  const Identifier id = CheckGenuine(operation, request.token());
  if (!caller.is_superuser && caller.user != id.renewer) {
    throw Error(ErrorCode::kAccessDenied, fmt::format("user {} is not the token's renewer", caller.user));
  }
  RequireInForce(operation.transaction, request.token().identifier(), operation.now_ms);
  proto::RenewDelegationTokenResponse response;
  response.set_expiry_time_ms(Extend(operation, id));
  return response;
}

// Cancelling again succeeds, so that the call can be retried.
proto::CancelDelegationTokenResponse CancelDelegationToken(
    Operation& operation, const proto::CancelDelegationTokenRequest& request) {
  const auth::Caller& caller = operation.caller;
  const Identifier id = CheckGenuine(operation, request.token());
  if (!caller.is_superuser && caller.user != id.owner && caller.user != id.renewer) {
    throw Error(ErrorCode::kAccessDenied,
                fmt::format("user {} is neither the token's owner nor its renewer", caller.user));
  }
  if (IsInForce(operation.transaction, request.token().identifier(), operation.now_ms)) {
    operation.transaction.Delete(id.Key());
  }
  return {};
}

std::optional<auth::TokenGrant> VerifyDelegationToken(const Cluster& cluster, Store& store,
                                                      std::string_view identifier) {
  if (!identifier.starts_with(kIdentifierVersion)) return std::nullopt;
  Transaction transaction(store, Mode::kRead);
  RequireInForce(transaction, identifier, cluster.clock.WallMs());
  return auth::TokenGrant{.kind = std::string(auth::kDelegationTokenKind),
                          .user = std::string(Identifier::Decode(identifier).owner),
                          .password = cluster.key.Sign(kPurpose, identifier)};
}

}  // namespace howdah::namenode
