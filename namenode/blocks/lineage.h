// The epochs that this NameNode's state has been through. They tell its own past from one that it lost by
// being restored from an old copy.
//
// Each epoch moves the block ids and stamps up to a figure that follows the clock, so a restored NameNode
// does not give out a number twice even while the DataNodes that could tell it are down.
#pragma once

#include "namenode/operation.h"
#include "namenode/store/records.pb.h"

namespace howdah::namenode {

class Lineage {
 public:
  explicit Lineage(Operation& operation);

  // At formatting, and at each start.
  void BeginEpoch();
  // Enters safe mode, for good, if the DataNode has seen what this NameNode has not.
  void Compare(const proto::RegisterDataNodeRequest& request);
  // Takes whatever DataNodes have seen as past, in a new epoch, and so ends that safe mode.
  void CarryOn();

  // Whether a block with this id that is not in the store was deleted, or given up by an operator.
  bool HasGivenOutBlock(uint64_t id) const;

  bool is_behind() const { return record_.has_seen_elsewhere(); }
  const record::Lineage::Epoch& current() const { return *record_.epochs().rbegin(); }
  // Makes the current epoch the one in which orders are given.
  void Publish() const;

 private:
  bool HasGivenOutStamp(uint64_t stamp) const;
  bool HasLived(uint64_t epoch, uint64_t incarnation) const;
  void AddEpoch(const record::Lineage::Marks& beyond);

  Operation& operation_;
  record::Lineage record_;
};

}  // namespace howdah::namenode
