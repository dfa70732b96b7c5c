#include "datanode/namenode_link.h"

#include <fmt/core.h>

#include "common/log.h"
#include "common/proto/client_protocol.pb.h"
#include "common/proto/protocols.h"
#include "common/text.h"

namespace howdah::datanode {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;
using std::chrono::steady_clock;

constexpr uint64_t kStandbyEpoch = 0;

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
         error.code() == ErrorCode::kAccessDenied || error.code() == ErrorCode::kDisallowedNode;
}

}  // namespace

NameNodeLink::NameNodeLink(const Endpoint& address, NameNodeLinkOptions options, ReplicaStore& store,
                           Orders& orders, Events events)
    : options_(std::move(options)),
      events_(std::move(events)),
      store_(store),
      orders_(orders),
      outcomes_{[this](const CopyOutcome& outcome) {
                  AddNews([&](News& news) { *news.copies.add_outcomes() = outcome; });
                },
                [this](const RecoveryOutcome& outcome) {
                  AddNews([&](News& news) { *news.recoveries.add_outcomes() = outcome; });
                }},
      namenode_({.role = "NameNode",
                 .address = address,
                 .protocol = std::string(proto::kDataNodeProtocol),
                 .token = options_.token,
                 .timeout = options_.heartbeat_interval + 30s}) {}

void NameNodeLink::Start() {
  reports_ = std::thread(&NameNodeLink::RunReports, this);
  heartbeats_ = std::thread(&NameNodeLink::RunHeartbeats, this);
}

void NameNodeLink::Stop() {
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

size_t NameNodeLink::News::CountChanges() const {
  size_t count = 0;
  for (const auto& [volume, ids] : changes) count += ids.size();
  return count;
}

void NameNodeLink::NoteChange(Volume& volume, BlockId id) {
  AddNews([&](News& news) { news.changes[&volume].insert(id); });
}

NameNodeLink::Standing NameNodeLink::standing() {
  const std::lock_guard lock(mutex_);
  return {namenode_.options().address.ToString(), registered_ && last_trouble_.empty(), last_trouble_,
          news_.CountChanges(), is_reporting_};
}

void NameNodeLink::AnnounceStop() try {
  if (!standing().is_in_touch) return;
  proto::AnnounceStopRequest request;
  request.set_uuid(options_.self.uuid());
  namenode_.Call<proto::Nothing>("announceStop", request, {.timeout = 1s});
} catch (const Error& error) {
  NoteTrouble(error);
}

void NameNodeLink::AddNews(const std::function<void(News&)>& add) {
  const std::lock_guard lock(mutex_);
  add(news_);
  if (news_.CountChanges() > options_.longest_backlog) {
    news_.changes.clear();
    registered_ = false;
  }
  report_due_.notify_one();
}

template <typename Request>
void NameNodeLink::DescribeVolumes(Request& request) {
  for (const auto& volume : store_.volumes().all()) {
    store_.Tend(*volume);
    *request.add_storages() = volume->Report();
  }
  request.set_highest_epoch(store_.volumes().authority().epoch);
}

void NameNodeLink::RunReports() {
  Backoff backoff;
  while (true) {
    std::unique_lock lock(mutex_);
    if (stopping_) return;
    is_reporting_ = false;
    const bool registered = registered_;
    lock.unlock();
    try {
      registered ? ReportNext() : Register();
      backoff = Backoff();
    } catch (const Error& error) {
      if (!registered && IsRefusal(error)) events_.on_refused(error);
      NoteTrouble(error);
      Pause(backoff.Next());
    }
  }
}

void NameNodeLink::Register() {
  VolumeSet& volumes = store_.volumes();
  proto::RegisterDataNodeRequest request;
  request.set_version(proto::kDataNodeProtocolVersion);
  if (!volumes.cluster_id().empty()) request.set_cluster_id(volumes.cluster_id());
  *request.mutable_node() = options_.self;
  DescribeVolumes(request);
  request.set_failed_volumes(volumes.unopened_count());
  request.set_incarnation(volumes.authority().incarnation);
  for (const auto& volume : volumes.all()) {
    request.set_highest_block_id(std::max(request.highest_block_id(), volume->index().highest_id()));
    request.set_highest_stamp(std::max(request.highest_stamp(), volume->index().highest_stamp()));
  }
  const auto response = namenode_.Call<proto::RegisterDataNodeResponse>("registerDataNode", request);
  if (response.version() != proto::kDataNodeProtocolVersion) {
    throw Error(
        ErrorCode::kInvalidArgument,
        fmt::format("the NameNode speaks version {} of the DataNode protocol and this DataNode version "
                    "{}; run the same release on both",
                    response.version(), proto::kDataNodeProtocolVersion));
  }
  volumes.JoinCluster(response.cluster_id());
  events_.on_registered();
  const bool obeys = Adopt(response);
  log::Info("registered with the NameNode at {}, {}", namenode_.address().ToString(),
            response.epoch() == kStandbyEpoch ? "a standby" : fmt::format("in epoch {}", response.epoch()));

  next_slice_ = Slice();
  const std::lock_guard lock(mutex_);
  registered_with_ = {response.epoch(), response.incarnation()};
  obeys_ = obeys;
  registered_ = true;
  ++registrations_;
  last_trouble_.clear();
  state_changed_.notify_all();
}

bool NameNodeLink::Adopt(const proto::RegisterDataNodeResponse& response) {
  if (response.epoch() == kStandbyEpoch) return false;
  if (!response.is_behind() && orders_.Obey({response.epoch(), response.incarnation()})) return true;
  log::Warning(
      "the NameNode at {}, in epoch {}, is deposed, or restored from an older state than this DataNode saw "
      "in "
      "epoch {}, so its orders are ignored; unless a failover is under way, run `howdah doctor`",
      namenode_.address().ToString(), response.epoch(), store_.volumes().authority().epoch);
  return false;
}

// Writers wait for changes to be reported, so those go between the slices of a full report.
void NameNodeLink::ReportNext() {
  std::unique_lock lock(mutex_);
  report_due_.wait_until(lock, next_full_report_,
                         [&] { return stopping_ || !registered_ || !news_.empty() || next_slice_; });
  if (stopping_ || !registered_) return;
  if (!next_slice_ && steady_clock::now() >= next_full_report_) next_slice_ = Slice();
  is_reporting_ = !news_.empty();
  News news = std::exchange(news_, {});
  lock.unlock();
  ReportNews(std::move(news));
  if (next_slice_) ReportSlice();
}

void NameNodeLink::ReportNews(News news) {
  const auto report_outcomes = [this](std::string_view method, auto& report) {
    report.set_uuid(options_.self.uuid());
    if (!report.outcomes().empty()) SendReport(method, report);
    report.Clear();
  };
  try {
    for (const auto& [volume, ids] : news.changes) ReportChanges(*volume, ids);
    news.changes.clear();
    report_outcomes("reportRecoveries", news.recoveries);
    report_outcomes("reportCopies", news.copies);
  } catch (const Error&) {
    AddNews([&](News& later) {
      for (auto& [volume, ids] : news.changes) later.changes[volume].merge(ids);
      later.recoveries.MergeFrom(news.recoveries);
      later.copies.MergeFrom(news.copies);
    });
    throw;
  }
}

void NameNodeLink::ReportChanges(Volume& volume, const std::set<BlockId>& ids) {
  for (auto id = ids.begin(); id != ids.end() && volume.in_service();) {
    proto::ReportChangesRequest report;
    report.set_uuid(options_.self.uuid());
    report.set_storage_id(volume.folder().storage_id());
    for (size_t count = 0; id != ids.end() && count < options_.replicas_per_report; ++id, ++count) {
      *report.add_replicas() = store_.Describe(volume, *id);
    }
    SendReport("reportChanges", report);
  }
}

void NameNodeLink::ReportSlice() {
  const Slice slice = next_slice_.value_or(Slice());
  const auto& volumes = store_.volumes().all();
  Volume& volume = *volumes[slice.volume];
  proto::ReportReplicasRequest report;
  report.set_last_id(UINT64_MAX);
  if (volume.in_service()) {
    const auto replicas = store_.List(volume, slice.first_id, options_.replicas_per_report);
    report.set_uuid(options_.self.uuid());
    report.set_storage_id(volume.folder().storage_id());
    report.mutable_replicas()->Add(replicas.begin(), replicas.end());
    report.set_first_id(slice.first_id);
    if (replicas.size() == options_.replicas_per_report) report.set_last_id(replicas.back().block_id());
    SendReport("reportReplicas", report);
  }
  next_slice_ =
      report.last_id() == UINT64_MAX ? Slice{slice.volume + 1, 0} : Slice{slice.volume, report.last_id() + 1};
  if (next_slice_->volume == volumes.size()) next_slice_.reset();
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
  DescribeVolumes(request);
  // The NameNode takes it that we have stored the epoch, but a full index keeps it only in memory.
  const auto can_store = [](const auto& volume) {
    return volume->in_service() && !volume->index().is_full();
  };
  if (std::ranges::none_of(store_.volumes().all(), can_store)) request.set_highest_epoch(0);
  request.set_transfer_count(options_.count_transfers());
  request.set_wait_ms(options_.heartbeat_interval.count());
  const auto response = namenode_.Call<proto::HeartbeatResponse>("heartbeat", request);

  const bool is_own_cluster = response.cluster_id() == store_.volumes().cluster_id();
  if (!is_own_cluster && !response.register_again()) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("it serves another cluster, {}, so its orders are ignored",
                            Printable(response.cluster_id())));
  }
  lock.lock();
  if (response.register_again() || Authority{response.epoch(), response.incarnation()} != registered_with_) {
    if (registration == registrations_) registered_ = false;
    report_due_.notify_one();
    return true;
  }
  last_trouble_.clear();
  if (!obeys_) return false;
  lock.unlock();
  return orders_.Take(response, outcomes_);
}

void NameNodeLink::NoteTrouble(const std::exception& error) {
  const std::lock_guard lock(mutex_);
  if (stopping_ || last_trouble_ == error.what()) return;
  last_trouble_ = error.what();
  log::Warning("trouble with the NameNode at {}: {}; trying again. If this lasts, run `howdah doctor`",
               namenode_.address().ToString(), last_trouble_);
}

// A new registration ends the pause too.
void NameNodeLink::Pause(Instant until) {
  std::unique_lock lock(mutex_);
  const uint64_t registration = registrations_;
  state_changed_.wait_until(lock, until, [&] { return stopping_ || registrations_ != registration; });
}

}  // namespace howdah::datanode
