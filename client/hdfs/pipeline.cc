#include "client/hdfs/pipeline.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/transfer/packet.h"

namespace howdah::hdfs {
namespace {

constexpr int64_t kMostUnacknowledged = 64;

}  // namespace

PipelineError::PipelineError(const proto::DataNodeInfo& node, const Error& cause)
    : Error(cause.code(), fmt::format("DataNode {}: {}", transfer::AddressOf(node.id()), cause.what())),
      node_(node) {}

Pipeline::Pipeline(Cluster& cluster, proto::LocatedBlock block)
    : cluster_(cluster), block_(std::move(block)) {
  block_.mutable_block()->set_length(0);
  const auto& nodes = block_.nodes();
  proto::WriteBlockRequest request;
  *request.mutable_header() = cluster.HeaderFor(block_);
  request.mutable_downstream()->Add(nodes.begin() + 1, nodes.end());
  request.set_stage(proto::WriteBlockRequest::CREATE);
  request.set_pipeline_size(nodes.size());
  request.set_least_received(0);
  request.set_most_received(0);
  request.set_new_stamp(0);
  *request.mutable_checksum() = cluster.settings().checksums.ToMessage();
  try {
    exchange_ = cluster.datanodes().Start(
        nodes[0].id(), transfer::Operation::kWriteBlock, request,
        transfer::PipelineTimeout(cluster.settings().transfer_timeout, nodes.size() - 1));
  } catch (const Error& error) {
    Blame(0, error);
  }
  const proto::TransferResponse& response = exchange_.response;
  if (response.status() == proto::TRANSFER_OK) return;
  const auto bad = std::ranges::find(nodes, response.first_bad_node(),
                                     [](const auto& node) { return transfer::AddressOf(node.id()); });
  Blame(bad == nodes.end() ? 0 : bad - nodes.begin(),
        transfer::ErrorFor(response.status(), response.message()));
}

void Pipeline::Send(std::string_view data) {
  Transmit(data, false);
  while (sent_packets_ - acknowledged_packets_ > kMostUnacknowledged) AwaitAcknowledgement();
}

void Pipeline::Finish(std::string_view data) {
  Transmit(data, true);
  while (acknowledged_packets_ < sent_packets_) AwaitAcknowledgement();
  cluster_.datanodes().Keep(exchange_);
}

void Pipeline::Transmit(std::string_view data, bool ends_block) {
  const transfer::ChunkChecksums& kind = cluster_.settings().checksums;
  checksums_.resize(kind.SizeFor(data.size()));
  kind.Compute(data, checksums_.data());
  const uint64_t start = block().length();
  const uint64_t end = start + data.size();
  std::string header;
  if (!data.empty()) {
    header = transfer::EncodePacketHeader(
        {.offset = start, .sequence = sent_packets_++, .length = static_cast<uint32_t>(data.size())},
        checksums_.size());
  }
  std::string last_packet;
  if (ends_block) {
    last_packet = transfer::EncodePacketHeader(
        {.offset = end, .sequence = sent_packets_++, .last = true, .sync = true}, 0);
  }
  try {
    exchange_.connection->Send({header, checksums_, data, last_packet});
  } catch (const Error& error) {
    // An acknowledgement may tell which node failed first, and why.
    while (exchange_.connection->AwaitInput({})) AwaitAcknowledgement();
    Blame(0, error);
  }
  block_.mutable_block()->set_length(end);
}

void Pipeline::AwaitAcknowledgement() {
  proto::PacketAck ack;
  try {
    exchange_.connection->ReadMessage(ack, "acknowledgement");
  } catch (const Error& error) {
    Blame(0, error);
  }
  for (int index = 0; index < block_.nodes_size(); ++index) {
    const proto::TransferStatus status =
        index < ack.statuses_size() ? ack.statuses(index) : proto::TRANSFER_ERROR;
    if (status != proto::TRANSFER_OK) Blame(index, transfer::ErrorFor(status, ack.message()));
  }
  if (ack.sequence() != acknowledged_packets_) {
    Blame(0, Error(ErrorCode::kIo, fmt::format("it acknowledged packet {} in place of {}", ack.sequence(),
                                               acknowledged_packets_)));
  }
  ++acknowledged_packets_;
}

void Pipeline::Blame(int node_index, const Error& cause) const {
  throw PipelineError(block_.nodes(node_index), cause);
}

}  // namespace howdah::hdfs
