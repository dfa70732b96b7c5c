// The stored responses that answer the repeats of calls.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/rpc/reply.h"
#include "namenode/operation.h"

namespace howdah::namenode {

// Good for one tenure, and only in transactions that write. Each call has a client id.
class RetryRecords {
 public:
  // The response of an earlier attempt at this call.
  std::optional<std::string> Find(Operation& operation, const rpc::Call& call);
  // Only after Find, in the same transaction.
  static void Add(Operation& operation, const rpc::Call& call, std::string_view response);

 private:
  bool MayHaveRecord(Transaction& transaction, const rpc::Call& call);

  // By client: a call id above which it has no record. Ids mostly rise, so few calls need a lookup.
  MapByKey<uint64_t> highest_ids_;
};

}  // namespace howdah::namenode
