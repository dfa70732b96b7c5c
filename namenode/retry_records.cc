#include "namenode/retry_records.h"

#include "namenode/store/keys.h"

namespace howdah::namenode {
namespace {

constexpr std::chrono::milliseconds kLifetime = std::chrono::minutes(10);
constexpr size_t kMostClientsRemembered = 25'000;

// With the user in the key, nobody can read or forestall the answer to somebody else's call.
std::string KeyOf(const rpc::Call& call) {
  return keys::Joined(keys::Of(keys::Table::kRetry), call.client_id, keys::EncodeNumber(call.call_id),
                      call.caller.user);
}

}  // namespace

bool RetryRecords::MayHaveRecord(Transaction& transaction, const rpc::Call& call) {
  const auto id = static_cast<uint64_t>(int64_t{call.call_id});  // In the order of the keys.
  if (const auto known = highest_ids_.find(call.client_id); known != highest_ids_.end()) {
    if (id <= known->second) return true;
    known->second = id;
    return false;
  }
  const std::string client = keys::Of(keys::Table::kRetry, call.client_id);
  bool has_later = false;
  transaction.Scan(client, client + keys::EncodeNumber(id), [&](std::string_view, std::string_view) {
    has_later = true;
    return false;
  });
  if (!has_later) {
    if (highest_ids_.size() == kMostClientsRemembered) highest_ids_.clear();
    highest_ids_.emplace(call.client_id, id);
  }
  return true;
}

std::optional<std::string> RetryRecords::Find(Operation& operation, const rpc::Call& call) {
  if (!MayHaveRecord(operation.transaction, call)) return std::nullopt;
  const auto record = operation.transaction.View(KeyOf(call));
  if (!record || keys::ExpiryOf(*record) < operation.now_ms - operation.cluster.clock.RecentSleepMs())
    return std::nullopt;
  return std::string(record->substr(keys::kNumberBytes));
}

void RetryRecords::Add(Operation& operation, const rpc::Call& call, std::string_view response) {
  operation.transaction.Put(KeyOf(call),
                            keys::Joined(keys::EncodeNumber(operation.now_ms + kLifetime.count()), response));
}

}  // namespace howdah::namenode
