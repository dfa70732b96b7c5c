#include "client/hdfs/hdfs_file_system.h"

#include <fmt/core.h>

#include <algorithm>

#include "client/hdfs/cluster.h"
#include "client/hdfs/file_blocks.h"
#include "client/hdfs/input_file.h"
#include "client/hdfs/output_file.h"
#include "common/auth/token_file.h"
#include "common/proto/client_protocol.pb.h"
#include "common/text.h"

namespace howdah {
namespace {

using proto::Nothing;

auth::Token Decode(const DelegationToken& token) {
  auth::Token decoded;
  if (!decoded.ParsePartialFromString(token.bytes) || !decoded.IsInitialized()) {
    throw Error(ErrorCode::kInvalidToken, "the delegation token is malformed");
  }
  return decoded;
}

std::optional<auth::Token> TokenFor(const HdfsLogin& login, const std::string& authority,
                                    const Config& config) {
  if (login.kind == HdfsLogin::Kind::kToken) return Decode(login.token);
  if (login.kind == HdfsLogin::Kind::kClusterKey)
    return auth::MakeDaemonToken(auth::ClusterKey::Load(config));
  return auth::FindToken(auth::TokensFromEnvironment(), auth::kDelegationTokenKind, authority);
}

FileStatus ToStatus(Path path, const proto::FileStatus& status) {
  return {.path = std::move(path),
          .is_directory = status.type() == proto::FileStatus::FOLDER,
          .id = status.id(),
          .length = status.length(),
          .block_size = status.block_size(),
          .replication = status.replication(),
          .permission = status.permission().bits() & 01777,
          .owner = status.owner(),
          .group = status.group(),
          .modification_time_ms = static_cast<int64_t>(status.modification_time_ms()),
          .access_time_ms = static_cast<int64_t>(status.access_time_ms())};
}

class ClusterFileSystem final : public HdfsFileSystem {
 public:
  ClusterFileSystem(const std::string& authority, const Config& config, const HdfsLogin& login)
      : authority_(authority),
        cluster_(Endpoint::Parse(authority), TokenFor(login, authority, config), config) {}

  std::optional<FileStatus> Stat(const Path& path) override {
    const auto response =
        cluster_.Call<proto::FileStatusResponse>("getFileInfo", About<proto::PathRequest>(path));
    if (!response.has_status()) return std::nullopt;
    return ToStatus(path, response.status());
  }

  std::vector<FileStatus> List(const Path& path) override {
    auto request = About<proto::GetListingRequest>(path);
    request.set_start_after("");
    request.set_need_locations(false);
    std::vector<FileStatus> entries;
    while (true) {
      const auto response = cluster_.Call<proto::GetListingResponse>("getListing", request);
      if (!response.has_page()) {
        throw Error(ErrorCode::kNotFound,
                    fmt::format("cannot list {}: No such file or directory", Printable(path.ToString())));
      }
      for (const proto::FileStatus& entry : response.page().entries()) {
        entries.push_back(ToStatus(entry.name().empty() ? path : path / entry.name(), entry));
        request.set_start_after(entry.name());
      }
      if (response.page().remaining() == 0 || response.page().entries().empty()) break;
    }
    // The protocol orders names as signed bytes.
    const auto location = [](const FileStatus& entry) -> const std::string& { return entry.path.location(); };
    if (!std::ranges::is_sorted(entries, {}, location)) std::ranges::sort(entries, {}, location);
    return entries;
  }

  std::vector<BlockLocation> Locate(const Path& path) override {
    std::vector<BlockLocation> locations;
    for (const proto::LocatedBlock& block : hdfs::ListBlocks(cluster_, Own(path))) {
      locations.push_back({.offset = block.offset(), .length = block.block().length()});
      for (const proto::DataNodeInfo& node : block.nodes()) {
        locations.back().replicas.push_back({node.id().host(), transfer::AddressOf(node.id())});
      }
    }
    return locations;
  }

  std::unique_ptr<InputFile> Open(const Path& path) override { return hdfs::OpenFile(cluster_, Own(path)); }

  std::unique_ptr<OutputFile> Create(const Path& path, const CreateOptions& options) override {
    return hdfs::CreateFile(cluster_, Own(path), options);
  }

  void CreateFolders(const Path& path, std::optional<uint32_t> permission) override {
    auto request = About<proto::MkdirsRequest>(path);
    request.mutable_permission()->set_bits(permission.value_or(0777 & ~cluster_.settings().umask));
    request.set_create_parents(true);
    cluster_.Call<proto::BoolResponse>("mkdirs", request);
  }

  void Rename(const Path& from, const Path& to, IfExists if_exists) override {
    proto::Rename2Request request;
    request.set_from(Own(from).location());
    request.set_to(Own(to).location());
    request.set_overwrite(if_exists == IfExists::kReplace);
    cluster_.Call<Nothing>("rename2", request);
  }

  bool Delete(const Path& path, bool recursive) override {
    if (path.is_root())
      throw Error(ErrorCode::kInvalidArgument, "cannot delete the root, " + path.ToString());
    auto request = About<proto::DeleteRequest>(path);
    request.set_recursive(recursive);
    return cluster_.Call<proto::BoolResponse>("delete", request).result();
  }

  void SetPermission(const Path& path, uint32_t permission) override {
    auto request = About<proto::SetPermissionRequest>(path);
    request.mutable_permission()->set_bits(permission);
    cluster_.Call<Nothing>("setPermission", request);
  }

  void SetOwner(const Path& path, const std::string& owner, const std::string& group) override {
    auto request = About<proto::SetOwnerRequest>(path);
    request.set_owner(owner);
    request.set_group(group);
    cluster_.Call<Nothing>("setOwner", request);
  }

  void SetTimes(const Path& path, int64_t modification_time_ms, int64_t access_time_ms) override {
    auto request = About<proto::SetTimesRequest>(path);
    request.set_modification_time_ms(modification_time_ms);
    request.set_access_time_ms(access_time_ms);
    cluster_.Call<Nothing>("setTimes", request);
  }

  bool MayAccess(const Path& path, Access access) override {
    auto request = About<proto::CheckAccessRequest>(path);
    request.set_access(static_cast<uint32_t>(access));
    try {
      cluster_.Call<Nothing>("checkAccess", request);
      return true;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kAccessDenied) throw;
      return false;
    }
  }

  DelegationToken GetDelegationToken(const std::string& renewer) override {
    proto::GetDelegationTokenRequest request;
    request.set_renewer(renewer);
    const auto response = cluster_.Call<proto::GetDelegationTokenResponse>("getDelegationToken", request);
    if (!response.has_token()) {
      throw Error(ErrorCode::kUnsupported,
                  fmt::format("the NameNode at {} issues no delegation tokens", authority_));
    }
    return {response.token().SerializeAsString()};
  }

  int64_t RenewDelegationToken(const DelegationToken& token) override {
    proto::RenewDelegationTokenRequest request;
    *request.mutable_token() = Decode(token);
    return cluster_.Call<proto::RenewDelegationTokenResponse>("renewDelegationToken", request)
        .expiry_time_ms();
  }

  void CancelDelegationToken(const DelegationToken& token) override {
    proto::CancelDelegationTokenRequest request;
    *request.mutable_token() = Decode(token);
    cluster_.Call<Nothing>("cancelDelegationToken", request);
  }

  std::string TokenFileContent(const DelegationToken& token) const override {
    auth::Token entry = Decode(token);
    entry.set_service(authority_);
    return auth::EncodeTokenFile({&entry, 1});
  }

  size_t CountLiveDataNodes() override {
    proto::GetDatanodeReportRequest request;
    request.set_filter(proto::GetDatanodeReportRequest::LIVE);
    return cluster_.namenode()
        .Call<proto::GetDatanodeReportResponse>("getDatanodeReport", request)
        .nodes_size();
  }

 private:
  Path Own(const Path& path) const {
    if (path.scheme() == "hdfs" && path.authority() == authority_) return path;
    throw Error(ErrorCode::kInvalidPath, fmt::format("{} is not on the file system hdfs://{}",
                                                     Printable(path.ToString()), authority_));
  }

  template <typename Request>
  Request About(const Path& path) const {
    Request request;
    request.set_path(Own(path).location());
    return request;
  }

  const std::string authority_;
  hdfs::Cluster cluster_;
};

}  // namespace

std::unique_ptr<HdfsFileSystem> ConnectHdfs(const Path& path, const Config& config, const HdfsLogin& login) {
  return std::make_unique<ClusterFileSystem>(path.authority(), config, login);
}

}  // namespace howdah
