// The calls that change a file's contents or count a tree, for tests.
#pragma once

#include <thread>

#include "tests/unit/namenode/test_namenode.h"

namespace howdah::test {

inline constexpr int64_t kNoQuota = -1;
inline constexpr int64_t kBlockSize = 1 << 20;  // That of TestClient::CreateRequest.

template <typename Request = proto::PathRequest>
Request RequestFor(const std::string& path) {
  Request request;
  request.set_path(path);
  return request;
}

inline void SetQuota(TestClient& client, const std::string& path, int64_t names, int64_t space) {
  auto request = RequestFor<proto::SetQuotaRequest>(path);
  request.set_name_quota(names);
  request.set_space_quota(space);
  client.rpc.Call<proto::Nothing>("setQuota", request);
}

inline proto::ContentSummary Summarize(TestClient& client, const std::string& path) {
  return client.rpc.Call<proto::GetContentSummaryResponse>("getContentSummary", RequestFor(path)).summary();
}

// Names and space, by the folder's tally if it has one.
inline std::pair<uint64_t, uint64_t> UsageOf(TestClient& client, const std::string& path) {
  const auto usage = client.rpc.Call<proto::GetQuotaUsageResponse>("getQuotaUsage", RequestFor(path)).usage();
  return {usage.names(), usage.space()};
}

// The same, by a scan.
inline std::pair<uint64_t, uint64_t> Recount(TestClient& client, const std::string& path) {
  const proto::ContentSummary sum = Summarize(client, path);
  return {sum.files() + sum.folders(), sum.space()};
}

inline bool SetReplication(TestClient& client, const std::string& path, uint32_t replication) {
  auto request = RequestFor<proto::SetReplicationRequest>(path);
  request.set_replication(replication);
  return client.rpc.Call<proto::BoolResponse>("setReplication", request).result();
}

inline Writer Append(TestClient& client, const std::string& path, uint32_t flags = 0) {
  Writer writer{.path = path, .client_name = "appender"};
  auto request = RequestFor<proto::AppendRequest>(path);
  request.set_client_name(writer.client_name);
  request.set_flags(flags);
  const auto response = client.rpc.Call<proto::AppendResponse>("append", request);
  writer.file_id = response.status().id();
  if (response.has_last_block()) writer.last = response.last_block().block();
  return writer;
}

inline bool Truncate(TestClient& client, const std::string& path, uint64_t length) {
  auto request = RequestFor<proto::TruncateRequest>(path);
  request.set_client_name("truncator");
  request.set_length(length);
  return client.rpc.Call<proto::BoolResponse>("truncate", request).result();
}

inline void Concat(TestClient& client, const std::string& target, const std::vector<std::string>& sources) {
  proto::ConcatRequest request;
  request.set_target(target);
  request.mutable_sources()->Add(sources.begin(), sources.end());
  client.rpc.Call<proto::Nothing>("concat", request);
}

inline bool IsClosed(TestClient& client, const std::string& path) {
  return client.rpc.Call<proto::BoolResponse>("isFileClosed", RequestFor(path)).result();
}

// Asks until `condition` holds, for a generous time.
bool Eventually(const auto& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

}  // namespace howdah::test
