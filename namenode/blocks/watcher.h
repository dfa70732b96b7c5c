// Keeps the queues of needy blocks true as blocks and DataNodes change, and follows decommissioning.
#pragma once

#include <map>

#include "namenode/blocks/needs.h"
#include "namenode/blocks/survey.h"

namespace howdah::namenode {

class Watcher {
 public:
  Watcher();

  // One slice, in a writing transaction. Returns whether more is waiting.
  bool Step(Operation& operation, const ClusterView& view);

 private:
  // What the needs of a storage's blocks depend on.
  struct Standing {
    bool is_lost = false;
    bool is_leaving = false;
    uint32_t rack = 0;
    bool operator==(const Standing&) const = default;
  };
  // A count of the blocks that a decommissioning node cannot leave behind. The nodes take turns.
  struct Audit {
    uint32_t node = 0;
    Survey survey;
    uint64_t count = 0;
    bool is_conclusive = false;
    Clock::Instant started;
    Clock::Instant next;
  };

  void SurveyEverything();
  void NoticeChanges(Operation& operation, const ClusterView& view);
  void BeginAudit(const ClusterView& view, Clock::Instant now);
  bool AuditLeavers(Operation& operation, const ClusterView& view);

  std::map<uint32_t, Standing> standings_;  // By storage.
  size_t usable_nodes_ = 0;
  bool has_racks_ = false;
  // Apart, so that a dead node's blocks do not wait behind a pass over all.
  Survey of_storages_;
  Survey of_everything_;
  Audit audit_;
};

}  // namespace howdah::namenode
