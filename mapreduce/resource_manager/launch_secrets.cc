#include "mapreduce/resource_manager/launch_secrets.h"

#include "common/auth/delegation_token.h"
#include "common/auth/random.h"
#include "common/auth/token.h"
#include "common/error.h"

namespace howdah::mapreduce {
namespace {

auth::Token ParseToken(const std::string& bytes) {
  auth::Token token;
  if (!token.ParseFromString(bytes)) throw Error(ErrorCode::kCorrupt, "a job's delegation token is damaged");
  return token;
}

}  // namespace

void SetSecrets(pb::Launch& launch, const std::string& delegation_token) {
  const auth::Token token = ParseToken(delegation_token);
  launch.set_delegation_token(delegation_token);
  launch.set_password(auth::ClusterKey(token.password()).Sign("application token", token.identifier()));
}

void StripSecrets(pb::Launch& launch) {
  auth::Token token = ParseToken(launch.delegation_token());
  token.set_password("");
  launch.set_delegation_token(token.SerializeAsString());
  launch.clear_password();
}

void RestoreSecrets(pb::Launch& launch, const auth::ClusterKey& key) {
  auth::Token token = ParseToken(launch.delegation_token());
  try {
    token.set_password(auth::DelegationPassword(key, token.identifier()));
  } catch (const Error&) {
    if (auth::DelegationIdentifier::Decode(token.identifier()).key_id > key.Current().id()) throw;
    token.set_password(auth::RandomId());
  }
  SetSecrets(launch, token.SerializeAsString());
}

}  // namespace howdah::mapreduce
