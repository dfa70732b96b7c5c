// A job's two passwords. Both follow from the cluster key and from the public part of its delegation token,
// so they need not be stored: a record ends up in the NameNode's log, its checkpoints and their backups.
#pragma once

#include <string>

#include "common/auth/cluster_key.h"
#include "mapreduce/proto/containers.pb.h"

namespace howdah::mapreduce {

void SetSecrets(pb::Launch& launch, const std::string& delegation_token);
void StripSecrets(pb::Launch& launch);
// If the token's key has been revoked, the job gets passwords that nobody accepts, and so fails. Throws
// kInvalidToken if this host does not have that key yet.
void RestoreSecrets(pb::Launch& launch, const auth::ClusterKey& key);

}  // namespace howdah::mapreduce
