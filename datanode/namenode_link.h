// A DataNode's side of the talk with one NameNode. One thread registers and reports, and another sends
// heartbeats and carries out the orders that answer them. Both keep trying a NameNode that is down.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <thread>

#include "common/error.h"
#include "common/rpc/client.h"
#include "datanode/orders.h"

namespace howdah::datanode {

struct NameNodeLinkOptions {
  Endpoint address;
  auth::Token token;
  proto::DataNodeId self;
  std::chrono::milliseconds heartbeat_interval = std::chrono::seconds(3);
  std::chrono::milliseconds full_report_interval = std::chrono::hours(6);
  size_t replicas_per_report = 2000;
  std::function<size_t()> count_transfers;
  // Called once, when the volumes are known to belong to a cluster: they must take no replica before that.
  std::function<void()> on_joined;
  // Called if the NameNode turns this DataNode away before it has ever registered. The link then gives up.
  std::function<void(const Error&)> on_refused;
};

class NameNodeLink {
 public:
  NameNodeLink(NameNodeLinkOptions options, TransferContext& transfers);
  ~NameNodeLink();

 private:
  using Instant = std::chrono::steady_clock::time_point;

  // What waits to be reported.
  struct News {
    bool empty() const {
      return changes.empty() && copies.outcomes().empty() && recoveries.outcomes().empty();
    }

    std::map<Volume*, std::set<BlockId>> changes;
    proto::ReportCopiesRequest copies;
    proto::ReportRecoveriesRequest recoveries;
  };

  // Where a full report goes on.
  struct Slice {
    size_t volume = 0;
    BlockId first_id = 0;
  };

  void AddNews(const std::function<void(News&)>& add);
  void ReportNews(News news);
  void RunReports();
  void Register();
  void ReportNext();
  void ReportChanges(Volume& volume, const std::set<BlockId>& ids);
  void ReportSlice();
  void SendReport(std::string_view method, const rpc::Message& report);

  void RunHeartbeats();
  // Returns whether there were orders.
  bool SendHeartbeat();
  // Whether to obey the NameNode that has answered a registration. Stores an epoch that is new.
  bool Adopt(const proto::RegisterDataNodeResponse& response);
  template <typename Request>
  void DescribeVolumes(Request& request);

  void NoteTrouble(const std::exception& error);
  void Pause(Instant until);

  const NameNodeLinkOptions options_;
  ReplicaStore& store_;
  rpc::Client namenode_;

  // The reporting thread's own.
  bool has_registered_ = false;
  std::optional<Slice> next_slice_;  // While a full report is under way.
  Instant next_full_report_;

  std::mutex mutex_;
  std::condition_variable report_due_;
  std::condition_variable state_changed_;
  News news_;
  Authority registered_with_;
  bool obeys_ = false;
  uint64_t registrations_ = 0;
  bool registered_ = false;
  bool stopping_ = false;
  std::string last_trouble_;

  Orders orders_;
  std::thread reports_;
  std::thread heartbeats_;
};

}  // namespace howdah::datanode
