// Tokens: a public identifier and a secret password, which a login proves without sending it.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/auth/cluster_key.h"
#include "common/proto/security.pb.h"

namespace howdah::auth {

using Token = proto::Token;

inline constexpr std::string_view kDelegationTokenKind = "HDFS_DELEGATION_TOKEN";
inline constexpr std::string_view kDaemonTokenKind = "HOWDAH_DAEMON";
inline constexpr const char* kTokenFileVariable = "HADOOP_TOKEN_FILE_LOCATION";
// The longest identifier that a SASL login can carry.
inline constexpr size_t kMaxTokenIdentifierBytes = 720;

Token MakeToken(std::string_view identifier, std::string_view password, std::string_view kind,
                std::string_view service = "");

// What a server knows about an identifier.
struct TokenGrant {
  std::string kind;
  std::string user;
  std::string password;
};

// A login carries the identifier but not the kind, so a verifier must recognise its own identifiers: it
// returns nothing for others, and throws kInvalidToken for one of its own that has expired or was cancelled.
// Delegation identifiers start with a zero byte; our other kinds start with their name and a version.
// Called on the server's threads.
using TokenVerifier = std::function<std::optional<TokenGrant>(std::string_view identifier)>;

// The token by which a daemon proves that it holds the cluster key. It names this process's user.
Token MakeDaemonToken(const ClusterKey& key);
TokenVerifier DaemonTokenVerifier(ClusterKey key);

}  // namespace howdah::auth
