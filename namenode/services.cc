#include "namenode/services.h"

#include "common/proto/protocols.h"
#include "namenode/blocks/reports.h"
#include "namenode/calls/calls.h"

namespace howdah::namenode {
namespace {

using enum CallKind;

// Registers calls on the store, taking each one's request type from its signature.
struct Registrar {
  template <typename Request, typename Response>
  void operator()(std::string_view method, CallKind kind,
                  Response (*function)(Operation&, const Request&)) const {
    server.HandleRaw(protocol, method, dispatcher.Handler<Request>(kind, function));
  }

  template <typename Sliced, typename Request, typename Response>
  void operator()(std::string_view method, CallKind kind,
                  Response (Sliced::*)(Operation&, const Request&)) const {
    server.HandleRaw(protocol, method, dispatcher.Handler<Request>(kind, Sliced()));
  }

  rpc::Server& server;
  Dispatcher& dispatcher;
  std::string_view protocol;
};

proto::GetServerDefaultsResponse ServerDefaults(const Settings& settings) {
  proto::GetServerDefaultsResponse response;
  proto::ServerDefaults& defaults = *response.mutable_defaults();
  defaults.set_block_size(settings.block_size);
  defaults.set_chunk_size(settings.chunk_size);
  defaults.set_packet_size(settings.packet_size);
  defaults.set_replication(settings.replication);
  defaults.set_file_buffer_size(4096);
  defaults.set_trash_interval_minutes(settings.trash_interval_minutes);
  defaults.set_checksum_type(proto::CHECKSUM_CRC32C);
  return response;
}

proto::GetFsStatsResponse FsStats(const DataNodes& datanodes) {
  // Required fields that nothing counts. Java shows this as -1, where a zero would claim good health.
  constexpr uint64_t kUnknown = UINT64_MAX;
  proto::GetFsStatsResponse stats;
  stats.set_under_replicated_blocks(kUnknown);
  stats.set_corrupt_blocks(kUnknown);
  stats.set_missing_blocks(kUnknown);
  proto::DataNodeInfo total;
  for (const auto report = datanodes.Report(proto::GetDatanodeReportRequest::LIVE);
       const auto& node : report.nodes()) {
    total.set_capacity(total.capacity() + node.capacity());
    total.set_used(total.used() + node.used());
    total.set_remaining(total.remaining() + node.remaining());
  }
  stats.set_capacity(total.capacity());
  stats.set_used(total.used());
  stats.set_remaining(total.remaining());
  return stats;
}

// For questions about features that no path has, to which an empty answer means "none".
proto::Nothing RequireExisting(Operation& operation, const proto::PathRequest& request) {
  Follow(operation, request.path()).RequireExists();
  return {};
}

}  // namespace

void ServeClients(rpc::Server& server, Dispatcher& dispatcher, Cluster& cluster) {
  using proto::kClientProtocol;
  const Registrar serve{server, dispatcher, kClientProtocol};
  serve("getFileInfo", kQuery, GetFileInfo);
  serve("getFileLinkInfo", kQuery, GetFileInfo);
  serve("getLocatedFileInfo", kQuery, GetLocatedFileInfo);
  serve("getListing", kQuery, GetListing);
  serve("getBlockLocations", kQuery, GetBlockLocations);
  serve("isFileClosed", kQuery, IsFileClosed);
  serve("checkAccess", kQuery, CheckAccess);
  serve("getErasureCodingPolicy", kQuery, RequireExisting);

  serve("mkdirs", kUpdate, Mkdirs);
  serve("create", kUpdateOnce, Create);
  serve("rename", kUpdateOnce, Rename);
  serve("rename2", kUpdateOnce, &Rename2::operator());
  serve("delete", kUpdateOnce, &Delete::operator());
  serve("setPermission", kUpdate, SetPermission);
  serve("setOwner", kUpdate, SetOwner);
  serve("setTimes", kUpdate, SetTimes);

  serve("addBlock", kUpdate, AddBlock);
  serve("abandonBlock", kUpdate, AbandonBlock);
  serve("updateBlockForPipeline", kUpdate, UpdateBlockForPipeline);
  serve("fsync", kUpdate, Fsync);
  serve("complete", kUpdate, Complete);
  serve("reportBadBlocks", kUpdate, ReportBadBlocks);

  serve("getDelegationToken", kUpdate, GetDelegationToken);
  serve("renewDelegationToken", kUpdate, RenewDelegationToken);
  serve("cancelDelegationToken", kUpdate, CancelDelegationToken);

  server.Handle<proto::RenewLeaseRequest>(kClientProtocol, "renewLease",
                                          [&](const rpc::Call&, auto& request) {
                                            cluster.leases.Renew(request.client_name());
                                            return proto::Nothing();
                                          });
  server.Handle<proto::Nothing>(kClientProtocol, "getServerDefaults",
                                [&](const rpc::Call&, auto&) { return ServerDefaults(cluster.settings); });
  server.Handle<proto::Nothing>(kClientProtocol, "getFsStats",
                                [&](const rpc::Call&, auto&) { return FsStats(cluster.datanodes); });
  server.Handle<proto::GetDatanodeReportRequest>(
      kClientProtocol, "getDatanodeReport",
      [&](const rpc::Call&, auto& request) { return cluster.datanodes.Report(request.filter()); });
  // An active NameNode is always up to date with itself.
  server.Handle<proto::Nothing>(kClientProtocol, "msync",
                                [](const rpc::Call&, auto& nothing) { return nothing; });
}

void ServeDataNodes(rpc::Server& server, Dispatcher& dispatcher, Cluster& cluster) {
  const Registrar serve{server, dispatcher, proto::kDataNodeProtocol};
  serve("registerDataNode", kUpdate, RegisterDataNode);
  serve("reportChanges", kUpdate, &ReportChanges::operator());
  serve("reportReplicas", kUpdate, &ReportReplicas::operator());
  server.HandleLater<proto::HeartbeatRequest, proto::HeartbeatResponse>(
      proto::kDataNodeProtocol, "heartbeat", [&](auto& request, DataNodes::HeartbeatReply reply) {
        RequireDaemon(reply.call().caller);
        cluster.datanodes.OnHeartbeat(request, std::move(reply));
      });
}

}  // namespace howdah::namenode
