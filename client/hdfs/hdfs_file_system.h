// The FileSystem of hdfs:// paths, and what only a cluster can do.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "client/file_system.h"

namespace howdah {

// Lets whoever holds it act as its owner until it expires or is cancelled. Keep it secret.
struct DelegationToken {
  std::string bytes;  // Opaque; fit to be stored or sent.
};

// Who the NameNode is to take the caller for.
struct HdfsLogin {
  enum class Kind {
    kProcess,     // As FileSystem::Connect says: this process's user, or its token file's.
    kToken,       // The owner of `token`.
    kClusterKey,  // A daemon of the cluster, by the key in howdah.cluster.key.file.
  };
  Kind kind = Kind::kProcess;
  DelegationToken token;
};

// Connects at the first call, and has a thread only while a file is being written. A forked child must make
// its own, and leave its parent's alone.
class HdfsFileSystem : public FileSystem {
 public:
  // A token of the caller, which the user `renewer` may renew. One who logged in by token cannot get another.
  virtual DelegationToken GetDelegationToken(const std::string& renewer) = 0;
  // Returns the new time of expiry, in milliseconds since 1970.
  virtual int64_t RenewDelegationToken(const DelegationToken& token) = 0;
  virtual void CancelDelegationToken(const DelegationToken& token) = 0;
  // The content of a file for HADOOP_TOKEN_FILE_LOCATION that logs in to this cluster with `token`.
  virtual std::string TokenFileContent(const DelegationToken& token) const = 0;

  virtual size_t CountLiveDataNodes() = 0;
};

// The cluster whose NameNode is the authority of `path`.
std::unique_ptr<HdfsFileSystem> ConnectHdfs(const Path& path, const Config& config,
                                            const HdfsLogin& login = {});

}  // namespace howdah
