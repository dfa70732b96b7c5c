#include "common/transfer/operation.h"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "common/text.h"
#include "common/transfer/big_endian.h"

namespace howdah::transfer {
namespace {

using Opening = std::array<char, sizeof(kProtocolVersion) + sizeof(Operation)>;

constexpr std::array kStatuses{
    std::pair{ErrorCode::kCorrupt, proto::TRANSFER_BAD_CHECKSUM},
    std::pair{ErrorCode::kInvalidArgument, proto::TRANSFER_INVALID},
    std::pair{ErrorCode::kAlreadyExists, proto::TRANSFER_EXISTS},
    std::pair{ErrorCode::kInvalidToken, proto::TRANSFER_BAD_TOKEN},
    std::pair{ErrorCode::kUnsupported, proto::TRANSFER_UNSUPPORTED},
    // The one status that tells a client to come back, and casts no doubt on the replica.
    std::pair{ErrorCode::kRetriable, proto::TRANSFER_RESTARTING},
};

}  // namespace

void QueueOperation(Connection& connection, Operation operation, const Message& request) {
  Opening opening;
  StoreBigEndian(opening.data(), kProtocolVersion);
  opening.back() = static_cast<char>(operation);
  connection.Queue({opening.data(), opening.size()});
  connection.QueueMessage(request);
}

Operation ReadOperation(Connection& connection) {
  Opening opening;
  connection.Read(opening);
  if (LoadBigEndian<uint16_t>(opening.data()) != kProtocolVersion) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("this is a DataNode's data port, which speaks version {} of the data transfer "
                            "protocol without SASL, but the request starts with {}",
                            kProtocolVersion, Quoted({opening.data(), opening.size()})));
  }
  return static_cast<Operation>(opening.back());
}

proto::TransferStatus StatusFor(ErrorCode code) {
  for (const auto& [known, status] : kStatuses) {
    if (known == code) return status;
  }
  return proto::TRANSFER_ERROR;
}

Error ErrorFor(proto::TransferStatus status, std::string_view message) {
  const std::string text = message.empty() ? fmt::format("it failed with status {}", static_cast<int>(status))
                                           : Printable(message);
  for (const auto& [code, known] : kStatuses) {
    if (known == status) return {code, text};
  }
  return {ErrorCode::kIo, text};
}

std::string AddressOf(const proto::DataNodeId& node) {
  return Endpoint{node.ip(), static_cast<uint16_t>(node.transfer_port())}.ToString();
}

std::chrono::milliseconds TimeoutFrom(const Config& config) {
  using namespace std::chrono_literals;
  const auto timeout = config.GetDuration("dfs.client.socket-timeout", 60s, 1ms);
  return timeout > 0ms ? timeout : 24h * 365;  // As in Hadoop, 0 means no limit.
}

std::chrono::milliseconds PipelineTimeout(std::chrono::milliseconds timeout, size_t nodes_downstream) {
  constexpr int kStepsPerTimeout = 12;
  return timeout + timeout * static_cast<int64_t>(nodes_downstream) / kStepsPerTimeout;
}

}  // namespace howdah::transfer
