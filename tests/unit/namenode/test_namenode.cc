#include "tests/unit/namenode/test_namenode.h"

#include <algorithm>

#include "common/proto/protocols.h"
#include "namenode/namenode.h"
#include "tests/unit/private_address.h"

namespace howdah::test {
namespace {

using namespace std::chrono_literals;

template <typename Request>
Request About(const std::string& path) {
  Request request;
  request.set_path(path);
  return request;
}

template <typename Request>
Request Between(const std::string& from, const std::string& to) {
  Request request;
  request.set_from(from);
  request.set_to(to);
  return request;
}

template <typename Request>
Request From(const Writer& writer) {
  auto request = About<Request>(writer.path);
  request.set_file_id(writer.file_id);
  request.set_client_name(writer.client_name);
  return request;
}

proto::DataNodeId IdOf(const std::string& uuid, int port) {
  proto::DataNodeId id;
  id.set_ip("127.0.0.1");
  id.set_host("localhost");
  id.set_uuid(uuid);
  id.set_transfer_port(port);
  id.set_http_port(0);
  id.set_ipc_port(0);
  return id;
}

template <typename Request>
Request ReportOf(const std::string& uuid, const std::vector<proto::Block>& blocks,
                 proto::ReplicaState state) {
  Request request;
  request.set_uuid(uuid);
  request.set_storage_id("disk-" + uuid);
  for (const proto::Block& block : blocks) {
    proto::ReplicaReport& replica = *request.add_replicas();
    replica.set_block_id(block.id());
    replica.set_stamp(block.stamp());
    replica.set_length(block.length());
    replica.set_state(state);
  }
  return request;
}

}  // namespace

std::optional<proto::FileStatus> TestClient::Stat(const std::string& path) {
  const auto response = rpc.Call<proto::FileStatusResponse>("getFileInfo", About<proto::PathRequest>(path));
  return response.has_status() ? std::optional(response.status()) : std::nullopt;
}

std::vector<proto::FileStatus> TestClient::List(const std::string& path) {
  auto request = About<proto::GetListingRequest>(path);
  request.set_need_locations(true);
  std::vector<proto::FileStatus> entries;
  while (true) {
    request.set_start_after(entries.empty() ? "" : entries.back().name());
    const auto response = rpc.Call<proto::GetListingResponse>("getListing", request);
    entries.insert(entries.end(), response.page().entries().begin(), response.page().entries().end());
    if (response.page().remaining() == 0) return entries;
  }
}

proto::LocatedBlocks TestClient::Locate(const std::string& path, uint64_t offset, uint64_t length) {
  auto request = About<proto::GetBlockLocationsRequest>(path);
  request.set_offset(offset);
  request.set_length(length);
  return rpc.Call<proto::GetBlockLocationsResponse>("getBlockLocations", request).locations();
}

void TestClient::Mkdirs(const std::string& path, uint32_t permission, bool parents) {
  auto request = About<proto::MkdirsRequest>(path);
  request.mutable_permission()->set_bits(permission);
  request.set_create_parents(parents);
  rpc.Call<proto::BoolResponse>("mkdirs", request);
}

bool TestClient::Rename(const std::string& from, const std::string& to) {
  return rpc.Call<proto::BoolResponse>("rename", Between<proto::RenameRequest>(from, to)).result();
}

void TestClient::Rename2(const std::string& from, const std::string& to, bool overwrite, bool to_trash) {
  auto request = Between<proto::Rename2Request>(from, to);
  request.set_overwrite(overwrite);
  request.set_to_trash(to_trash);
  rpc.Call<proto::Nothing>("rename2", request);
}

bool TestClient::Delete(const std::string& path, bool recursive) {
  auto request = About<proto::DeleteRequest>(path);
  request.set_recursive(recursive);
  return rpc.Call<proto::BoolResponse>("delete", request).result();
}

void TestClient::Chmod(const std::string& path, uint32_t permission) {
  auto request = About<proto::SetPermissionRequest>(path);
  request.mutable_permission()->set_bits(permission);
  rpc.Call<proto::Nothing>("setPermission", request);
}

void TestClient::Chown(const std::string& path, const std::string& owner, const std::string& group) {
  auto request = About<proto::SetOwnerRequest>(path);
  request.set_owner(owner);
  request.set_group(group);
  rpc.Call<proto::Nothing>("setOwner", request);
}

proto::CreateRequest TestClient::CreateRequest(const std::string& path, bool overwrite, bool parents) {
  auto request = About<proto::CreateRequest>(path);
  request.mutable_permission()->set_bits(0644);
  request.set_client_name(Writer().client_name);
  request.set_flags(proto::CreateRequest::CREATE | (overwrite ? proto::CreateRequest::OVERWRITE : 0));
  request.set_create_parents(parents);
  request.set_replication(3);
  request.set_block_size(1 << 20);
  return request;
}

Writer TestClient::Create(const proto::CreateRequest& request) {
  return {request.path(), rpc.Call<proto::FileStatusResponse>("create", request).status().id()};
}

proto::LocatedBlock TestClient::AddBlock(Writer& writer, const std::vector<std::string>& excluded) {
  auto request = From<proto::AddBlockRequest>(writer);
  if (writer.last) *request.mutable_previous() = *writer.last;
  for (const std::string& uuid : excluded) *request.add_excluded()->mutable_id() = IdOf(uuid, 0);
  proto::LocatedBlock located = rpc.Call<proto::LocatedBlockResponse>("addBlock", request).block();
  writer.last = located.block();
  return located;
}

void TestClient::Complete(const Writer& writer) {
  auto request = From<proto::CompleteRequest>(writer);
  if (writer.last) *request.mutable_last() = *writer.last;
  if (!rpc.Call<proto::BoolResponse>("complete", request).result())
    throw std::logic_error("complete said false");
}

FakeDataNode::FakeDataNode(rpc::ClientOptions options, int number)
    : uuid(std::to_string(number)), port(1000 + number), rpc(std::move(options)) {}

proto::StorageReport FakeDataNode::Storage() const {
  proto::StorageReport storage;
  storage.set_storage_id("disk-" + uuid);
  storage.set_remaining(remaining);
  return storage;
}

proto::RegisterDataNodeRequest FakeDataNode::Registration() const {
  proto::RegisterDataNodeRequest request;
  request.set_version(proto::kDataNodeProtocolVersion);
  *request.mutable_node() = IdOf(uuid, port);
  *request.add_storages() = Storage();
  return request;
}

proto::HeartbeatResponse FakeDataNode::Heartbeat(std::chrono::milliseconds wait) {
  proto::HeartbeatRequest request;
  request.set_uuid(uuid);
  request.set_wait_ms(wait.count());
  *request.add_storages() = Storage();
  return rpc.Call<proto::HeartbeatResponse>("heartbeat", request);
}

std::vector<uint64_t> FakeDataNode::AwaitDeletions(size_t count) {
  std::vector<uint64_t> ids;
  while (ids.size() < count) {
    const proto::HeartbeatResponse response = Heartbeat(10s);
    if (response.deletions().empty()) break;
    for (const auto& deletion : response.deletions()) ids.push_back(deletion.block_id());
  }
  std::ranges::sort(ids);
  return ids;
}

void FakeDataNode::Report(const proto::Block& block, proto::ReplicaState state) {
  rpc.Call<proto::ReportResponse>("reportChanges",
                                  ReportOf<proto::ReportChangesRequest>(uuid, {block}, state));
}

void FakeDataNode::ReportAll(const std::vector<proto::Block>& blocks) {
  auto request = ReportOf<proto::ReportReplicasRequest>(uuid, blocks, proto::REPLICA_FINALIZED);
  request.set_first_id(0);
  request.set_last_id(UINT64_MAX);
  rpc.Call<proto::ReportResponse>("reportReplicas", request);
}

TestNameNode::TestNameNode() {
  config.Set("dfs.namenode.name.dir", scratch / "name");
  config.Set("dfs.namenode.rpc-address", PrivateAddress().ToString());
  config.Set("dfs.ls.limit", "3");
  config.Set("howdah.cluster.key.file", scratch / "key");
  config.Set("howdah.namenode.log.segment.size", "16k");
  config.Set("howdah.namenode.threads", "2");
  FormatNameNode(config, false);
  Restart();
  admin.emplace(OptionsFor(""));
}

void TestNameNode::Restart() {
  server.emplace(config, clock, [](const std::exception& error) { throw std::runtime_error(error.what()); });
}

rpc::ClientOptions TestNameNode::OptionsFor(const std::string& user) const {
  return {.role = "NameNode",
          .address = server->address(),
          .protocol = std::string(proto::kClientProtocol),
          .user = user};
}

FakeDataNode& TestNameNode::AddDataNode() {
  rpc::ClientOptions options = OptionsFor("");
  options.protocol = proto::kDataNodeProtocol;
  options.token = auth::MakeDaemonToken(auth::ClusterKey::Load(config));
  datanodes.push_back(std::make_unique<FakeDataNode>(options, datanodes.size()));
  datanodes.back()->Register();
  return *datanodes.back();
}

std::vector<proto::Block> TestNameNode::WriteFile(const std::string& path,
                                                  const std::vector<uint64_t>& lengths, int replication) {
  proto::CreateRequest request = TestClient::CreateRequest(path);
  request.set_replication(replication);
  Writer writer = admin->Create(request);
  std::vector<proto::Block> blocks;
  for (const uint64_t length : lengths) {
    const std::string nodes = NodesOf(admin->AddBlock(writer));
    writer.last->set_length(length);
    for (const char node : nodes) datanodes.at(node - '0')->Report(*writer.last);
    blocks.push_back(*writer.last);
  }
  admin->Complete(writer);
  return blocks;
}

std::string NodesOf(const proto::LocatedBlock& block) {
  std::string uuids;
  for (const auto& node : block.nodes()) uuids += node.id().uuid();
  std::ranges::sort(uuids);
  return uuids;
}

}  // namespace howdah::test
