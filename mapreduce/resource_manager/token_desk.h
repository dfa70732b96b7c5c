#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "client/hdfs/hdfs_file_system.h"
#include "common/auth/token.h"
#include "common/rpc/reply.h"

namespace howdah::mapreduce {

// What a ResourceManager asks the NameNode about delegation tokens before it takes a user's call. The desk
// has a thread of its own, so that a NameNode that is away holds up no other call. Threads may share it.
//
// An exception from `then` fails the call. So does the NameNode's absence, with kRetriable, which is also
// thrown at a user who has too many calls waiting.
class TokenDesk {
 public:
  TokenDesk(Config config, auth::ClusterKey key);

  // A verifier for users' tokens, which cannot tell whether one was revoked. It refuses those that IssueToJob
  // got, or a job could outlive its own end by submitting another.
  std::optional<auth::TokenGrant> Verify(std::string_view identifier) const;

  // Calls `then`, perhaps later, unless the caller's token has been revoked or has lapsed.
  void WhileInForce(const rpc::AnyReply& reply, std::function<void()> then);

  // Gets a token of the caller's for this job. It is cancelled unless `then` returns true.
  void IssueToJob(const std::string& job, const rpc::AnyReply& reply,
                  std::function<bool(const DelegationToken&)> then);

 private:
  using Instant = std::chrono::steady_clock::time_point;

  bool WasJustConfirmed(const std::string& identifier);
  void Confirm(const std::string& identifier);
  void Add(const rpc::AnyReply& reply, std::function<void()> work);
  void Work(const std::stop_token& stop);

  Config config_;
  auth::ClusterKey key_;
  std::mutex mutex_;  // Guards the next three.
  std::condition_variable_any changed_;
  std::map<std::string, Instant> confirmed_;  // By identifier.
  std::deque<std::pair<rpc::AnyReply, std::function<void()>>> waiting_;
  std::jthread thread_;
};

}  // namespace howdah::mapreduce
