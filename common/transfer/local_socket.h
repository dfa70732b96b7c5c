// The Unix socket on which a DataNode passes descriptors to readers on its own machine. Its name is abstract
// and follows from the DataNode's identity, so it needs no folder and no setting.
#pragma once

#include <optional>

#include "common/net.h"
#include "common/proto/hdfs.pb.h"

namespace howdah::transfer {

// Nothing unless the node's address is one of this machine's and its socket is there.
std::optional<Socket> ConnectLocally(const proto::DataNodeId& node);

class LocalListener {
 public:
  explicit LocalListener(const proto::DataNodeId& node);

  // As Listener's.
  std::optional<Socket> Accept() const;
  void Shutdown() const;

 private:
  File file_;
};

}  // namespace howdah::transfer
