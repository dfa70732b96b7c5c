// A DataNode's volumes, and what they store together: its name, its cluster, and the newest NameNode that it
// has obeyed. Each volume has a copy of those, so any may be lost. Threads may share the set.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "datanode/store/volume.h"

namespace howdah::datanode {

// One run of one NameNode.
struct Authority {
  uint64_t epoch = 0;
  uint64_t incarnation = 0;

  bool operator==(const Authority&) const = default;
};

class VolumeSet {
 public:
  // Opens the volumes and recovers them from a crash. One whose disk fails is left out, unless it is the
  // last. Throws for a folder that belongs to something else.
  explicit VolumeSet(const std::vector<VolumeOptions>& options);

  const std::vector<std::unique_ptr<Volume>>& all() const { return volumes_; }
  size_t unopened_count() const { return unopened_count_; }
  // Throws if a volume is out of service, so that a replica which is not found may still exist.
  void CheckAllInService() const;

  // The volume for a new replica: each in turn, of those that have room. Throws kNoSpace if none has.
  Volume& Choose();

  const std::string& uuid() const { return uuid_; }
  // Empty until JoinCluster.
  std::string cluster_id() const;
  // Throws kInvalidArgument if a volume belongs to another.
  void JoinCluster(const std::string& cluster_id);

  Authority authority() const;
  void StoreAuthority(Authority authority);

 private:
  void AgreeOnIdentity();

  std::vector<std::unique_ptr<Volume>> volumes_;
  size_t unopened_count_ = 0;
  std::string uuid_;
  std::atomic<size_t> turn_ = 0;

  mutable std::mutex mutex_;
  std::string cluster_id_;
  Authority authority_;
};

}  // namespace howdah::datanode
