// How an operation on a DataNode opens: 2 bytes of version, 1 of operation, then its message. A
// TransferResponse answers it. A connection whose operation ends cleanly can carry another.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "common/config.h"
#include "common/error.h"
#include "common/proto/transfer.pb.h"
#include "common/transfer/connection.h"

namespace howdah::transfer {

inline constexpr uint16_t kProtocolVersion = 28;
inline constexpr uint32_t kLocalReplicaVersion = 1;
// How long a DataNode waits for the next operation.
inline constexpr std::chrono::seconds kConnectionKeptFor{4};

enum class Operation : uint8_t {
  kWriteBlock = 80,
  kReadBlock = 81,
  kBlockChecksum = 85,
  kTransferBlock = 86,
  // Ours, on the local socket: as kReadBlock, but a replica that is in files is answered with their
  // descriptors.
  kReadLocalBlock = 120,
};

void QueueOperation(Connection& connection, Operation operation, const Message& request);
// The operation may be one that is not listed above. Throws kInvalidArgument for another version.
Operation ReadOperation(Connection& connection);

proto::TransferStatus StatusFor(ErrorCode code);
// The error that a status other than TRANSFER_OK stands for. `message` is the DataNode's, and may be empty.
Error ErrorFor(proto::TransferStatus status, std::string_view message);

// "ip:port", by which clients and other DataNodes name it.
std::string AddressOf(const proto::DataNodeId& node);

// How long a peer may keep a transfer waiting: dfs.client.socket-timeout.
std::chrono::milliseconds TimeoutFrom(const Config& config);

// Each node of a pipeline waits a little longer than the next, so that the one beside a silent node gets to
// name it before the others give up.
std::chrono::milliseconds PipelineTimeout(std::chrono::milliseconds timeout, size_t nodes_downstream);

}  // namespace howdah::transfer
