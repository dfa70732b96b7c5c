#include "common/transfer/pipeline.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/transfer/packet.h"

namespace howdah::transfer {
namespace {

void OfferWholeBlock(std::string_view data, const ChunkChecksums& kind, proto::WriteBlockRequest& request) {
  if (data.empty() || data.size() + kind.SizeFor(data.size()) > Connection::kLargestMessage / 2) return;
  proto::WriteBlockRequest::WholeBlock& block = *request.mutable_whole_block();
  block.set_data(data.data(), data.size());
  block.mutable_checksums()->resize(kind.SizeFor(data.size()));
  kind.Compute(data, block.mutable_checksums()->data());
}

}  // namespace

PipelineError::PipelineError(const DataNodeList& nodes, int position, const Error& cause)
    : Error(cause.code(), fmt::format("DataNode {}: {}", AddressOf(nodes[position].id()), cause.what())),
      node_(nodes[position]),
      position_(position) {}

Pipeline::Pipeline(ConnectionPool& pool, const PipelineOptions& options)
    : pool_(&pool), nodes_(options.nodes) {
  proto::WriteBlockRequest request;
  *request.mutable_header() = options.header;
  request.mutable_downstream()->Add(nodes_.begin() + 1, nodes_.end());
  request.set_stage(options.stage);
  request.set_pipeline_size(nodes_.size());
  request.set_least_received(options.least_received);
  request.set_most_received(options.most_received);
  request.set_new_stamp(options.new_stamp);
  *request.mutable_checksum() = options.kind.ToMessage();
  OfferWholeBlock(options.whole_block, options.kind, request);
  try {
    exchange_ = pool.Start(nodes_[0].id(), Operation::kWriteBlock, request,
                           PipelineTimeout(options.timeout, nodes_.size() - 1));
  } catch (const Error& error) {
    throw PipelineError(nodes_, 0, error);
  }
  const proto::TransferResponse& response = exchange_.response;
  if (response.status() == proto::TRANSFER_OK) return;
  const auto bad = std::ranges::find(nodes_, response.first_bad_node(),
                                     [](const auto& node) { return AddressOf(node.id()); });
  throw PipelineError(nodes_, bad == nodes_.end() ? 0 : static_cast<int>(bad - nodes_.begin()),
                      ErrorFor(response.status(), response.message()));
}

void Pipeline::Send(const Parcel& parcel) {
  const int64_t first = sent_packets_;
  std::string header;
  if (!parcel.data.empty() || !parcel.ends_block) {
    header = EncodePacketHeader({.offset = parcel.offset,
                                 .sequence = sent_packets_++,
                                 .length = static_cast<uint32_t>(parcel.data.size()),
                                 .sync = parcel.sync},
                                parcel.checksums.size());
  }
  std::string last_packet;
  if (parcel.ends_block) {
    last_packet = EncodePacketHeader({.offset = parcel.offset + parcel.data.size(),
                                      .sequence = sent_packets_++,
                                      .last = true,
                                      .sync = true},
                                     0);
  }
  packets_per_parcel_.push_back(static_cast<int>(sent_packets_ - first));
  try {
    exchange_.connection->Send({header, parcel.checksums, parcel.data, last_packet});
  } catch (const Error& error) {
    // An acknowledgement may tell which node failed first, and why.
    while (has_news()) AwaitPacket();
    throw PipelineError(nodes_, 0, error);
  }
}

void Pipeline::AwaitAcknowledgement() {
  for (int count = packets_per_parcel_.front(); count > 0; --count) AwaitPacket();
  packets_per_parcel_.pop_front();
}

void Pipeline::AwaitPacket() {
  proto::PacketAck ack;
  try {
    exchange_.connection->ReadMessage(ack, "acknowledgement");
  } catch (const Error& error) {
    throw PipelineError(nodes_, 0, error);
  }
  for (int index = 0; index < nodes_.size(); ++index) {
    const proto::TransferStatus status =
        index < ack.statuses_size() ? ack.statuses(index) : proto::TRANSFER_ERROR;
    if (status != proto::TRANSFER_OK) throw PipelineError(nodes_, index, ErrorFor(status, ack.message()));
  }
  if (ack.sequence() != acknowledged_packets_) {
    throw PipelineError(nodes_, 0,
                        Error(ErrorCode::kIo, fmt::format("it acknowledged packet {} in place of {}",
                                                          ack.sequence(), acknowledged_packets_)));
  }
  ++acknowledged_packets_;
}

}  // namespace howdah::transfer
