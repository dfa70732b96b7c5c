#include "datanode/transfer/replica_copier.h"

#include "common/transfer/pipeline.h"

namespace howdah::datanode {
namespace {

using transfer::Pipeline;
using transfer::PipelineError;

constexpr size_t kMostUnacknowledged = 32;

// Leaves out the targets that have the replica already; nothing if all have.
std::optional<Pipeline> Connect(TransferContext& context, const OpenReplica& replica,
                                const proto::TransferBlockRequest& request) {
  transfer::PipelineOptions options{.header = request.header(),
                                    .nodes = request.targets(),
                                    .stage = replica.record.state() == proto::REPLICA_FINALIZED
                                                 ? proto::WriteBlockRequest::COPY_FINALIZED
                                                 : proto::WriteBlockRequest::COPY_UNFINISHED,
                                    .kind = replica.kind,
                                    .least_received = replica.length,
                                    .most_received = replica.length,
                                    .new_stamp = request.header().access().block().stamp(),
                                    .timeout = context.timeout};
  while (!options.nodes.empty()) {
    try {
      return Pipeline(context.downstream, options);
    } catch (const PipelineError& error) {
      if (error.code() != ErrorCode::kAlreadyExists) throw;
      options.nodes.DeleteSubrange(error.position(), 1);
    }
  }
  return std::nullopt;
}

}  // namespace

void CopyReplica(TransferContext& context, OpenSockets& sockets, OpenReplica& replica,
                 const proto::TransferBlockRequest& request, const std::function<void(uint64_t)>& pace) {
  std::optional<Pipeline> pipeline = Connect(context, replica, request);
  if (!pipeline) return;
  try {
    const OpenSockets::Entry entry(sockets, pipeline->socket());
    uint64_t offset = 0;
    replica.ReadVerified([&](std::string_view bytes, std::string_view checksums) {
      pace(bytes.size());
      pipeline->Send({.offset = offset, .data = bytes, .checksums = checksums});
      offset += bytes.size();
      while (pipeline->unacknowledged() > kMostUnacknowledged) pipeline->AwaitAcknowledgement();
    });
    pipeline->Send({.offset = offset, .ends_block = true});
    while (pipeline->unacknowledged() > 0) pipeline->AwaitAcknowledgement();
  } catch (const PipelineError&) {
    throw;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCorrupt) {
      context.store.Condemn(request.header().access().block().id(), replica.record, error.what());
    }
    throw;
  }
  pipeline->KeepConnection();
}

proto::TransferResponse TransferBlock(TransferContext& context, const proto::TransferBlockRequest& request) {
  const proto::BlockAccess& access = request.header().access();
  const std::string user = context.tokens.Check(access.token(), access.block(), BlockRight::kWrite);
  const transfer::UserLimit::Place place(context.users, user);
  context.check_writer(access.block().id(), user);
  proto::TransferResponse response;
  response.set_status(proto::TRANSFER_OK);
  response.set_first_bad_node("");
  try {
    OpenReplica replica = context.store.Open(access.block().id(), access.block().stamp(), 0);
    if (replica.length > 0) CopyReplica(context, context.sockets, replica, request, [](uint64_t) {});
  } catch (const PipelineError& error) {
    response.set_status(proto::TRANSFER_ERROR);
    response.set_first_bad_node(transfer::AddressOf(error.node().id()));
    response.set_message(error.what());
  } catch (const Error& error) {
    // With no byte acknowledged there may be no replica, and the targets need none.
    if (error.code() != ErrorCode::kReplicaNotFound || access.block().length() > 0) throw;
  }
  return response;
}

}  // namespace howdah::datanode
