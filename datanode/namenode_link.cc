#include "datanode/namenode_link.h"

#include <fmt/core.h>

#include "common/log.h"
#include "common/proto/protocols.h"
#include "common/text.h"

namespace howdah::datanode {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;
using std::chrono::steady_clock;

// Tries again at once, then less and less often.
class Backoff {
 public:
  steady_clock::time_point Next() {
    delay_ = std::min<milliseconds>(delay_ + delay_ / 4, 500ms);
    return steady_clock::now() + delay_;
  }

 private:
  milliseconds delay_ = 4ms;
};

bool IsRefusal(const Error& error) {
  return error.code() == ErrorCode::kInvalidArgument || error.code() == ErrorCode::kInvalidToken ||
         error.code() == ErrorCode::kAccessDenied;
}

}  // namespace

NameNodeLink::NameNodeLink(NameNodeLinkOptions options, ReplicaStore& store)
    : options_(std::move(options)),
      store_(store),
      namenode_({.role = "NameNode",
                 .address = options_.address,
                 .protocol = std::string(proto::kDataNodeProtocol),
                 .token = options_.token,
                 .timeout = options_.heartbeat_interval + 30s}),
      highest_epoch_(store.volume().index().LoadEpoch()) {
  if (!store_.volume().folder().cluster_id().empty()) options_.on_joined();
  store_.SetListener([this](BlockId id) {
    const std::lock_guard lock(mutex_);
    changed_.insert(id);
    report_due_.notify_one();
  });
  reports_ = std::thread(&NameNodeLink::RunReports, this);
  heartbeats_ = std::thread(&NameNodeLink::RunHeartbeats, this);
}

NameNodeLink::~NameNodeLink() {
  store_.SetListener(nullptr);
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  report_due_.notify_all();
  state_changed_.notify_all();
  namenode_.Shutdown();
  reports_.join();
  heartbeats_.join();
}

void NameNodeLink::RunReports() {
  Backoff backoff;
  while (true) {
    std::unique_lock lock(mutex_);
    if (stopping_) return;
    const bool registered = registered_;
    lock.unlock();
    try {
      registered ? ReportNext() : Register();
      backoff = Backoff();
    } catch (const Error& error) {
      if (!has_registered_ && IsRefusal(error)) return options_.on_refused(error);
      NoteTrouble(error);
      Pause(backoff.Next());
    }
  }
}

void NameNodeLink::Register() {
  DataFolder& folder = store_.volume().folder();
  proto::RegisterDataNodeRequest request;
  request.set_version(proto::kDataNodeProtocolVersion);
  if (!folder.cluster_id().empty()) request.set_cluster_id(folder.cluster_id());
  *request.mutable_node() = options_.self;
  *request.add_storages() = store_.volume().Report();
  request.set_highest_epoch(highest_epoch_);
  const auto response = namenode_.Call<proto::RegisterDataNodeResponse>("registerDataNode", request);
  if (response.version() != proto::kDataNodeProtocolVersion) {
    throw Error(
        ErrorCode::kInvalidArgument,
        fmt::format("the NameNode speaks version {} of the DataNode protocol and this DataNode version "
                    "{}; run the same release on both",
                    response.version(), proto::kDataNodeProtocolVersion));
  }
  folder.JoinCluster(response.cluster_id());
  if (!request.has_cluster_id()) options_.on_joined();
  Accepts(response.cluster_id(), response.epoch());
  log::Info("registered with the NameNode at {}, in epoch {}", options_.address.ToString(), response.epoch());

  has_registered_ = true;
  next_slice_ = 0;
  const std::lock_guard lock(mutex_);
  registered_ = true;
  ++registrations_;
  last_trouble_.clear();
  state_changed_.notify_all();
}

// Writers wait for changes to be reported, so those go between the slices of a full report.
void NameNodeLink::ReportNext() {
  std::vector<BlockId> ids;
  {
    std::unique_lock lock(mutex_);
    const auto has_work = [&] { return stopping_ || !registered_ || !changed_.empty() || next_slice_; };
    if (!report_due_.wait_until(lock, next_full_report_, has_work) ||
        (!next_slice_ && steady_clock::now() >= next_full_report_)) {
      next_slice_ = 0;
    }
    if (stopping_ || !registered_) return;
    while (!changed_.empty() && ids.size() < options_.replicas_per_report) {
      ids.push_back(changed_.extract(changed_.begin()).value());
    }
  }
  try {
    if (!ids.empty()) ReportChanges(ids);
  } catch (const Error&) {
    const std::lock_guard lock(mutex_);
    changed_.insert(ids.begin(), ids.end());
    throw;
  }
  if (next_slice_) ReportSlice();
}

void NameNodeLink::ReportChanges(const std::vector<BlockId>& ids) {
  proto::ReportChangesRequest report;
  report.set_uuid(options_.self.uuid());
  report.set_storage_id(store_.volume().folder().storage_id());
  for (const BlockId id : ids) *report.add_replicas() = store_.Describe(id);
  SendReport("reportChanges", report);
}

void NameNodeLink::ReportSlice() {
  proto::ReportReplicasRequest report;
  report.set_uuid(options_.self.uuid());
  report.set_storage_id(store_.volume().folder().storage_id());
  const std::vector<proto::ReplicaReport> replicas = store_.List(*next_slice_, options_.replicas_per_report);
  report.mutable_replicas()->Add(replicas.begin(), replicas.end());
  report.set_first_id(*next_slice_);
  report.set_last_id(replicas.size() < options_.replicas_per_report ? UINT64_MAX
                                                                    : replicas.back().block_id());
  if (store_.volume().in_service()) SendReport("reportReplicas", report);
  next_slice_ = report.last_id() == UINT64_MAX ? std::nullopt : std::optional(report.last_id() + 1);
  next_full_report_ = steady_clock::now() + options_.full_report_interval;
}

void NameNodeLink::SendReport(std::string_view method, const rpc::Message& report) {
  if (!namenode_.Call<proto::ReportResponse>(method, report).register_again()) return;
  const std::lock_guard lock(mutex_);
  registered_ = false;
  throw Error(ErrorCode::kRetriable, "the NameNode no longer knows this DataNode");
}

void NameNodeLink::RunHeartbeats() {
  Backoff backoff;
  while (true) {
    {
      std::unique_lock lock(mutex_);
      state_changed_.wait(lock, [this] { return stopping_ || registered_; });
      if (stopping_) return;
    }
    try {
      const Instant next = steady_clock::now() + options_.heartbeat_interval;
      if (!SendHeartbeat()) Pause(next);
      backoff = Backoff();
    } catch (const Error& error) {
      NoteTrouble(error);
      Pause(backoff.Next());
    }
  }
}

bool NameNodeLink::SendHeartbeat() {
  std::unique_lock lock(mutex_);
  const uint64_t registration = registrations_;
  lock.unlock();
  proto::HeartbeatRequest request;
  request.set_uuid(options_.self.uuid());
  *request.add_storages() = store_.volume().Report();
  request.set_transfer_count(options_.count_transfers());
  request.set_highest_epoch(highest_epoch_);
  request.set_wait_ms(options_.heartbeat_interval.count());
  const auto response = namenode_.Call<proto::HeartbeatResponse>("heartbeat", request);

  if (response.register_again()) {
    lock.lock();
    if (registration == registrations_) registered_ = false;
    report_due_.notify_one();
    return true;
  }
  if (!Accepts(response.cluster_id(), response.epoch()) || response.deletions().empty()) return false;
  store_.Delete(std::vector(response.deletions().begin(), response.deletions().end()));
  return true;
}

bool NameNodeLink::Accepts(const std::string& cluster_id, uint64_t epoch) {
  const std::lock_guard lock(epoch_mutex_);
  const std::string& own_cluster = store_.volume().folder().cluster_id();
  if (cluster_id != own_cluster || epoch < highest_epoch_) {
    NoteTrouble(Error(ErrorCode::kInvalidArgument,
                      fmt::format("it is in epoch {} of cluster {}, but this DataNode has seen epoch {} of "
                                  "cluster {}, so its orders are ignored",
                                  epoch, Printable(cluster_id), highest_epoch_.load(), own_cluster)));
    return false;
  }
  if (epoch > highest_epoch_ && store_.volume().in_service()) {
    store_.volume().StoreEpoch(epoch);
    highest_epoch_ = epoch;
  }
  return store_.volume().in_service();
}

void NameNodeLink::NoteTrouble(const std::exception& error) {
  const std::lock_guard lock(mutex_);
  if (stopping_ || last_trouble_ == error.what()) return;
  last_trouble_ = error.what();
  log::Warning("trouble with the NameNode at {}: {}", options_.address.ToString(), last_trouble_);
}

// A new registration ends the pause too.
void NameNodeLink::Pause(Instant until) {
  std::unique_lock lock(mutex_);
  const uint64_t registration = registrations_;
  state_changed_.wait_until(lock, until, [&] { return stopping_ || registrations_ != registration; });
}

}  // namespace howdah::datanode
