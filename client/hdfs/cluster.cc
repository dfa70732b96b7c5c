#include "client/hdfs/cluster.h"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <thread>

#include "common/auth/random.h"
#include "common/log.h"
#include "common/nameservice.h"
#include "common/proto/client_protocol.pb.h"
#include "common/proto/protocols.h"
#include "common/text.h"

namespace howdah::hdfs {
namespace {

using namespace std::chrono_literals;

// A third of the NameNode's soft limit, so that one renewal may go missing.
constexpr auto kRenewalInterval = 20s;

uint32_t UmaskFrom(const Config& config) {
  constexpr std::string_view kSetting = "fs.permissions.umask-mode";
  const std::string text = config.Get(kSetting, "022");
  const std::optional<uint32_t> umask = ToInteger<uint32_t>(text, 8);
  if (umask && *umask <= 0777) return *umask;
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("the setting {} is {}, but must be octal, such as 022", kSetting, Quoted(text)));
}

transfer::ChunkChecksums ChecksumsFrom(const Config& config) {
  const std::string type = config.Get("dfs.checksum.type", "CRC32C");
  if (type != "CRC32C" && type != "CRC32") {
    throw Error(
        ErrorCode::kInvalidArgument,
        fmt::format("the setting dfs.checksum.type is {}, but must be CRC32C or CRC32", Quoted(type)));
  }
  return transfer::ChunkChecksums(type == "CRC32" ? proto::CHECKSUM_CRC32 : proto::CHECKSUM_CRC32C,
                                  config.GetInt("dfs.bytes-per-checksum", 512, 1, transfer::kLargestChunk));
}

}  // namespace

Settings::Settings(const Config& config, std::string_view authority)
    : replication(config.GetInt("dfs.replication", 3, 1, INT16_MAX)),
      block_size(config.GetSize("dfs.blocksize", 128 << 20)),
      umask(UmaskFrom(config)),
      checksums(ChecksumsFrom(config)),
      packet_size(checksums.RoundUp(
          std::clamp<uint64_t>(config.GetSize("howdah.client.packet.size", 512 << 10), 1, 2 << 20))),
      read_locally(config.GetBool("howdah.client.read.local", true)),
      drop_behind(config.GetBool("dfs.client.cache.drop.behind.reads", false)),
      use_host_names(config.GetBool("dfs.client.use.datanode.hostname", false)),
      replace_failed_nodes(config.GetBool("dfs.client.block.write.replace-datanode-on-failure.enable", true)),
      transfer_timeout(transfer::TimeoutFrom(config)),
      retry_time(config.GetDuration("howdah.client.retry.time", 30s, 1ms)),
      tls(tls::TrustFor(config, authority)) {}

bool PollFor(std::chrono::milliseconds patience, const std::function<bool()>& is_done) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (auto delay = 1ms; !is_done(); delay = std::min(delay * 2, 500ms)) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(delay);
  }
  return true;
}

class Cluster::Lease {
 public:
  explicit Lease(Cluster& cluster) : thread_([this, &cluster] { Renew(cluster); }) {}
  ~Lease() {
    {
      const std::lock_guard lock(mutex_);
      released_ = true;
    }
    changed_.notify_one();
    thread_.join();
  }

 private:
  void Renew(Cluster& cluster) {
    while (!AwaitRelease()) {
      proto::RenewLeaseRequest request;
      request.set_client_name(cluster.client_name());
      try {
        cluster.namenode().Call<proto::Nothing>("renewLease", request, {.timeout = kRenewalInterval});
      } catch (const Error& error) {
        log::Warning("cannot renew the lease on the files being written: {}", error.what());
      }
    }
  }

  bool AwaitRelease() {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, kRenewalInterval, [this] { return released_; });
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  bool released_ = false;
  std::thread thread_;
};

Cluster::Cluster(std::string_view authority, const std::optional<auth::TokenSource>& token, std::string user,
                 const Config& config)
    : settings_(config, authority),
      client_name_("howdah-" + auth::RandomId()),
      namenode_(rpc::ClientOptions{
          .role = "NameNode",
          .protocol = std::string(proto::kClientProtocol),
          .token = token,
          .user = std::move(user),
          .login = token ? auth::ProcessLogin()
                         : auth::ProcessLogin(config, auth::kNameNodePrincipalSetting, authority),
          .wait_for_active = settings_.retry_time,
          .tls = settings_.tls}
                    .SetAddresses(EndpointsOf(NameNodesOf(config, authority)))),
      datanodes_(settings_.use_host_names, settings_.tls),
      has_answered_(config.GetBool("howdah.client.retry.first-call", false)) {}

void Cluster::Call(std::string_view method, const rpc::Message& request, rpc::Message& response) {
  namenode_.Call(method, request, response, {.retry_for = has_answered_ ? settings_.retry_time : 0ms});
  has_answered_ = true;
}

void Cluster::CallOnceRecovered(std::string_view method, const rpc::Message& request,
                                rpc::Message& response) {
  const bool succeeded = PollFor(settings_.retry_time, [&] {
    try {
      Call(method, request, response);
      return true;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kRecoveryInProgress) throw;
      return false;
    }
  });
  if (!succeeded) Call(method, request, response);
}

std::shared_ptr<Cluster::Lease> Cluster::HoldLease() {
  const std::lock_guard lock(lease_mutex_);
  std::shared_ptr<Lease> lease = lease_.lock();
  if (!lease) lease_ = lease = std::make_shared<Lease>(*this);
  return lease;
}

proto::OperationHeader Cluster::HeaderFor(const proto::LocatedBlock& block) const {
  proto::OperationHeader header;
  *header.mutable_access()->mutable_block() = block.block();
  *header.mutable_access()->mutable_token() = block.token();
  header.set_client_name(client_name_);
  return header;
}

}  // namespace howdah::hdfs
