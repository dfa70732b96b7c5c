// Serves the data transfer protocol on a TCP port and on the local socket, with a thread for each connection.
#pragma once

#include <optional>
#include <thread>
#include <vector>

#include "common/config.h"
#include "common/seats.h"
#include "common/transfer/local_socket.h"
#include "datanode/transfer/transfer_context.h"

namespace howdah::datanode {

class TransferServer {
 public:
  // Binds dfs.datanode.address. Connections wait until Start.
  TransferServer(const Config& config, ReplicaStore& store, BlockTokens tokens);
  // Breaks off the transfers in progress, and waits until their replicas are put away.
  ~TransferServer();

  // `self` gives the local socket its name.
  void Start(const proto::DataNodeId& self);

  const Endpoint& address() const { return listener_.address(); }
  size_t connection_count() const { return seats_.taken(); }
  TransferContext& context() { return context_; }

 private:
  void Admit(Socket socket, bool is_local);

  TransferContext context_;
  Seats seats_{context_.users.threads()};
  Listener listener_;
  std::optional<transfer::LocalListener> local_listener_;
  std::vector<std::thread> acceptors_;
};

}  // namespace howdah::datanode
