#include "client/hdfs/block_writer.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/log.h"
#include "common/proto/client_protocol.pb.h"

namespace howdah::hdfs {
namespace {

using transfer::PipelineError;
using Request = proto::WriteBlockRequest;

constexpr size_t kMostUnacknowledgedPackets = 64;
constexpr uint64_t kMostUnacknowledgedBytes = 8 << 20;
constexpr int kMostReplacementsTried = 3;

}  // namespace

transfer::Parcel BlockWriter::Packet::parcel() const {
  return {.offset = offset,
          .data = data,
          .checksums = checksums,
          .sync = then == Then::kSync,
          .ends_block = then == Then::kEndBlock};
}

BlockWriter::BlockWriter(LeasedFile& file, proto::LocatedBlock block, Start start,
                         std::vector<std::string>& spares, std::string_view whole_block)
    : file_(file),
      cluster_(file.cluster),
      block_(std::move(block)),
      spares_(spares),
      acknowledged_length_(start == Start::kNew ? 0 : block_.block().length()) {
  if (block_.nodes().empty()) {
    throw Error(ErrorCode::kUnavailable, fmt::format("no live DataNode holds block {}", block_.block().id()));
  }
  block_.mutable_block()->set_length(acknowledged_length_);
  while (block_.storage_ids_size() < block_.nodes_size()) block_.add_storage_ids("");
  if (start == Start::kNew) {
    Connect(Request::CREATE, 0, whole_block);
    return;
  }
  try {
    Reconnect(Request::APPEND);
  } catch (const PipelineError& failure) {
    Mend(failure, Request::APPEND_RECOVERY);
  }
}

void BlockWriter::Send(std::string& data, Then then) {
  if (pipeline_->is_stored()) {
    block_.mutable_block()->set_length(data.size());
    data.clear();
    return pipeline_->KeepConnection();
  }
  const transfer::ChunkChecksums& kind = cluster_.settings().checksums;
  Packet& packet = unacknowledged_.emplace_back(Packet{.offset = block().length(), .then = then});
  packet.data.swap(data);
  packet.checksums.resize(kind.SizeFor(packet.data.size()));
  kind.Compute(packet.data, packet.checksums.data());
  block_.mutable_block()->set_length(packet.offset + packet.data.size());
  try {
    pipeline_->Send(packet.parcel());
  } catch (const PipelineError& failure) {
    Mend(failure, Request::STREAMING_RECOVERY);
  }
  if (then != Then::kGoOn) return;
  // Acknowledgements that are there already free buffers, which are cheaper than fresh ones.
  while (unacknowledged_.size() > kMostUnacknowledgedPackets ||
         block().length() - acknowledged_length_ > kMostUnacknowledgedBytes ||
         (spares_.empty() && unacknowledged_.size() > 1 && pipeline_->has_news())) {
    AwaitAcknowledgement();
  }
  if (spares_.empty()) return;
  data.swap(spares_.back());
  spares_.pop_back();
}

void BlockWriter::Drain() {
  while (!unacknowledged_.empty()) AwaitAcknowledgement();
}

void BlockWriter::AwaitAcknowledgement() {
  try {
    pipeline_->AwaitAcknowledgement();
  } catch (const PipelineError& failure) {
    return Mend(failure, Request::STREAMING_RECOVERY);
  }
  Packet& packet = unacknowledged_.front();
  acknowledged_length_ = packet.offset + packet.data.size();
  if (packet.then == Then::kEndBlock) pipeline_->KeepConnection();
  packet.data.clear();
  if (spares_.size() < kMostUnacknowledgedPackets) spares_.push_back(std::move(packet.data));
  unacknowledged_.pop_front();
}

void BlockWriter::Mend(PipelineError failure, Stage stage) {
  while (true) {
    pipeline_.reset();
    failures_ += fmt::format("; {}", failure.what());
    *file_.excluded.Add() = failure.node();
    block_.mutable_nodes()->DeleteSubrange(failure.position(), 1);
    block_.mutable_storage_ids()->DeleteSubrange(failure.position(), 1);
    if (block_.nodes().empty()) {
      throw Error(failure.code(),
                  fmt::format("every DataNode that held block {} has failed{}", block().id(), failures_));
    }
    log::Warning("block {} of {} goes on without {}", block().id(), file_.path.ToString(), failure.what());
    try {
      if (cluster_.settings().replace_failed_nodes) AddReplacement();
      Reconnect(stage);
      stage = Request::STREAMING_RECOVERY;
      for (const Packet& packet : unacknowledged_) pipeline_->Send(packet.parcel());
      return;
    } catch (const PipelineError& next) {
      failure = next;
    }
  }
}

// The new stamp tells the replicas that go on from those that were left behind.
void BlockWriter::Reconnect(Stage stage) {
  proto::UpdateBlockForPipelineRequest ask;
  *ask.mutable_block() = acknowledged_block();
  ask.set_client_name(cluster_.client_name());
  const auto grant = cluster_.Call<proto::LocatedBlockResponse>("updateBlockForPipeline", ask).block();
  *block_.mutable_token() = grant.token();
  Connect(stage, grant.block().stamp());

  proto::UpdatePipelineRequest update;
  update.set_client_name(cluster_.client_name());
  *update.mutable_old_block() = acknowledged_block();
  block_.mutable_block()->set_stamp(grant.block().stamp());
  *update.mutable_new_block() = acknowledged_block();
  for (const proto::DataNodeInfo& node : block_.nodes()) *update.add_nodes() = node.id();
  *update.mutable_storage_ids() = block_.storage_ids();
  cluster_.Call<proto::Nothing>("updatePipeline", update);
}

void BlockWriter::Connect(Stage stage, uint64_t new_stamp, std::string_view whole_block) {
  pipeline_.emplace(cluster_.datanodes(),
                    transfer::PipelineOptions{.header = cluster_.HeaderFor(block_),
                                              .nodes = block_.nodes(),
                                              .stage = stage,
                                              .kind = cluster_.settings().checksums,
                                              .least_received = acknowledged_length_,
                                              .most_received = block().length(),
                                              .new_stamp = new_stamp,
                                              .timeout = cluster_.settings().transfer_timeout,
                                              .whole_block = whole_block});
}

// Without one the write goes on, and the NameNode makes up the replicas when the block is complete.
void BlockWriter::AddReplacement() {
  for (int attempt = 0;
       attempt < kMostReplacementsTried && std::cmp_less(block_.nodes_size(), file_.replication); ++attempt) {
    auto request = file_.NewRequest<proto::GetAdditionalDatanodeRequest>();
    *request.mutable_block() = acknowledged_block();
    *request.mutable_existing() = block_.nodes();
    *request.mutable_existing_storage_ids() = block_.storage_ids();
    *request.mutable_excluded() = file_.excluded;
    request.set_wanted(1);
    const auto uuid = [](const proto::DataNodeInfo& node) { return node.id().uuid(); };
    proto::LocatedBlock offer;
    try {
      offer = cluster_.Call<proto::LocatedBlockResponse>("getAdditionalDatanode", request).block();
    } catch (const Error&) {
      return;  // If the NameNode or the lease is gone, the next call says so.
    }
    const auto added = std::ranges::find_if(offer.nodes(), [&](const proto::DataNodeInfo& node) {
      return std::ranges::count(block_.nodes(), uuid(node), uuid) == 0;
    });
    if (added == offer.nodes().end()) return;
    try {
      CopyTo(offer, static_cast<int>(added - offer.nodes().begin()), attempt % block_.nodes_size());
    } catch (const Error& error) {
      log::Warning("cannot copy block {} to {}: {}", block().id(), transfer::AddressOf(added->id()),
                   error.what());
      *file_.excluded.Add() = *added;
    }
  }
}

void BlockWriter::CopyTo(const proto::LocatedBlock& offer, int target, int source) {
  proto::TransferBlockRequest request;
  *request.mutable_header() = cluster_.HeaderFor(offer);
  *request.mutable_header()->mutable_access()->mutable_block() = acknowledged_block();
  *request.add_targets() = offer.nodes(target);
  const proto::TransferResponse response =
      cluster_.datanodes()
          .Start(block_.nodes(source).id(), transfer::Operation::kTransferBlock, request,
                 2 * cluster_.settings().transfer_timeout)
          .response;
  if (response.status() != proto::TRANSFER_OK)
    throw transfer::ErrorFor(response.status(), response.message());
  *block_.add_nodes() = offer.nodes(target);
  block_.add_storage_ids(target < offer.storage_ids_size() ? offer.storage_ids(target) : "");
}

proto::Block BlockWriter::acknowledged_block() const {
  proto::Block acknowledged = block();
  acknowledged.set_length(acknowledged_length_);
  return acknowledged;
}

}  // namespace howdah::hdfs
