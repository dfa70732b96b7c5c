#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <unordered_set>

#include "common/block_token.h"
#include "common/transfer/connection_pool.h"
#include "common/transfer/user_limit.h"
#include "datanode/store/replica_store.h"
#include "datanode/traffic.h"

namespace howdah::datanode {

// The sockets that threads may be waiting on, so that a stop can wake them all.
class OpenSockets {
 public:
  class Entry {
   public:
    // `socket` must outlive this.
    Entry(OpenSockets& owner, const Socket& socket) : owner_(owner), socket_(socket) {
      const std::lock_guard lock(owner_.mutex_);
      owner_.sockets_.insert(&socket_);
      if (owner_.shut_down_) socket_.Shutdown();
    }
    ~Entry() {
      const std::lock_guard lock(owner_.mutex_);
      owner_.sockets_.erase(&socket_);
    }
    Entry(const Entry&) = delete;

   private:
    OpenSockets& owner_;
    const Socket& socket_;
  };

  // Also those that are entered later.
  void Shutdown() {
    const std::lock_guard lock(mutex_);
    shut_down_ = true;
    for (const Socket* socket : sockets_) socket->Shutdown();
  }

 private:
  std::mutex mutex_;
  std::unordered_set<const Socket*> sockets_;
  bool shut_down_ = false;
};

// What all of a DataNode's transfers share.
struct TransferContext {
  ReplicaStore& store;
  BlockTokens tokens;
  std::chrono::milliseconds timeout;       // For a peer that owes an answer or the rest of a message.
  std::chrono::milliseconds send_timeout;  // For a reader that takes no more bytes.
  uint64_t repair_bytes_per_second;        // 0 for no limit.
  transfer::ConnectionPool downstream;
  transfer::UserLimit users;  // Every operation takes a place, once its token has named the user.
  OpenSockets sockets;
  Traffic traffic;
  // Throws unless the user is still writing the block. A token outlives that, so only the NameNode can tell.
  std::function<void(BlockId, const std::string& user)> check_writer;
};

}  // namespace howdah::datanode
