#include "common/auth/token.h"

#include "common/users.h"

namespace howdah::auth {
namespace {

constexpr std::string_view kDaemonPrefix = "HOWDAH_DAEMON/1/";
constexpr std::string_view kDaemonPurpose = "daemon token";

}  // namespace

Token MakeToken(std::string_view identifier, std::string_view password, std::string_view kind,
                std::string_view service) {
  Token token;
  token.set_identifier(std::string(identifier));
  token.set_password(std::string(password));
  token.set_kind(std::string(kind));
  token.set_service(std::string(service));
  return token;
}

Token MakeDaemonToken(const ClusterKey& key) {
  const std::string identifier = std::string(kDaemonPrefix) + CurrentUserName();
  return MakeToken(identifier, key.Sign(kDaemonPurpose, identifier), kDaemonTokenKind);
}

TokenVerifier DaemonTokenVerifier(ClusterKey key) {
  return [key = std::move(key)](std::string_view identifier) -> std::optional<TokenGrant> {
    if (!identifier.starts_with(kDaemonPrefix)) return std::nullopt;
    return TokenGrant{.kind = std::string(kDaemonTokenKind),
                      .user = std::string(identifier.substr(kDaemonPrefix.size())),
                      .password = key.Sign(kDaemonPurpose, identifier)};
  };
}

}  // namespace howdah::auth
