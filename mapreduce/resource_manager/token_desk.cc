#include "mapreduce/resource_manager/token_desk.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/auth/delegation_token.h"
#include "common/clock.h"
#include "common/nameservice.h"
#include "common/proto/client_protocol.pb.h"
#include "common/proto/protocols.h"
#include "mapreduce/api/errors.h"
#include "mapreduce/resource_manager/addresses.h"
#include "mapreduce/resource_manager/state_store.h"

namespace howdah::mapreduce {
namespace {

using namespace std::chrono_literals;

// A token that is revoked works here for no longer than this.
constexpr std::chrono::seconds kTrustedFor = 1s;
constexpr int kMostWaitingOfUser = 256;
// Starts the renewer of a job's token. No account has a colon in its name, so only superusers can renew it.
constexpr std::string_view kJobRenewer = "howdah:";

template <typename Question>
auto AskNameNode(std::string_view purpose, Question question) {
  try {
    return question();
  } catch (const Error& error) {
    if (!IsAbsence(error) && error.code() != ErrorCode::kSafeMode) throw;
    throw Error(ErrorCode::kRetriable,
                fmt::format("the ResourceManager needs the NameNode to {}: {}", purpose, error.what()));
  }
}

}  // namespace

TokenDesk::TokenDesk(Config config, auth::ClusterKey key)
    : config_(std::move(config)),
      key_(std::move(key)),
      thread_([this](const std::stop_token& stop) { Work(stop); }) {}

std::optional<auth::TokenGrant> TokenDesk::Verify(std::string_view identifier) const {
  if (!auth::DelegationIdentifier::Opens(identifier)) return std::nullopt;
  const auto token = auth::DelegationIdentifier::Decode(identifier);
  auth::RequireUnexpired(token, token.last_ms, Clock::System().WallMs());
  if (token.renewer.starts_with(kJobRenewer)) {
    throw Error(ErrorCode::kAccessDenied, "a job's own token may not submit, show or kill jobs");
  }
  return auth::TokenGrant{.kind = std::string(auth::kDelegationTokenKind),
                          .user = token.owner,
                          .password = auth::DelegationPassword(key_, identifier)};
}

bool TokenDesk::WasJustConfirmed(const std::string& identifier) {
  const Instant oldest = std::chrono::steady_clock::now() - kTrustedFor;
  const std::lock_guard lock(mutex_);
  std::erase_if(confirmed_, [&](const auto& entry) { return entry.second < oldest; });
  return confirmed_.contains(identifier);
}

// By logging in with it, so that the rules and the errors are the NameNode's own.
void TokenDesk::Confirm(const std::string& identifier) {
  if (WasJustConfirmed(identifier)) return;
  const Instant asked = std::chrono::steady_clock::now();
  rpc::ClientOptions options{.role = "NameNode",
                             .protocol = std::string(proto::kClientProtocol),
                             .token = auth::WithPassword(key_, identifier),
                             .timeout = 3s,
                             .wait_for_active = 1s};
  options.SetAddresses(EndpointsOf(NameNodesOf(config_, Path::Resolve("/", config_).authority())));
  AskNameNode("check the token",
              [&] { rpc::Client(options).Call<proto::Nothing>("msync", proto::Nothing()); });
  const std::lock_guard lock(mutex_);
  confirmed_[identifier] = asked;
}

void TokenDesk::WhileInForce(const rpc::AnyReply& reply, std::function<void()> then) {
  const auth::Caller& caller = reply.call().caller;
  if (caller.token_kind != auth::kDelegationTokenKind || WasJustConfirmed(caller.token_identifier)) {
    then();
    return;
  }
  Add(reply, [this, identifier = caller.token_identifier, then = std::move(then)] {
    Confirm(identifier);
    then();
  });
}

void TokenDesk::IssueToJob(const std::string& job, const rpc::AnyReply& reply,
                           std::function<bool(const DelegationToken&)> then) {
  Add(reply, [this, job, user = reply.call().caller.user, then = std::move(then)] {
    const std::unique_ptr<HdfsFileSystem> file_system = ConnectAsDaemon(config_, user);
    const DelegationToken token = AskNameNode("get the job's token", [&] {
      return file_system->GetDelegationToken(std::string(kJobRenewer) + job);
    });
    // Its password has not left us, so one that cannot be cancelled is harmless.
    const auto cancel = [&] { IgnoreErrors([&] { file_system->CancelDelegationToken(token); }); };
    try {
      if (!then(token)) cancel();
    } catch (const Error&) {
      cancel();
      throw;
    }
  });
}

void TokenDesk::Add(const rpc::AnyReply& reply, std::function<void()> work) {
  const std::lock_guard lock(mutex_);
  std::erase_if(waiting_, [](const auto& entry) { return entry.first.is_abandoned(); });
  const std::string& user = reply.call().caller.user;
  const auto user_of = [](const auto& entry) -> const std::string& { return entry.first.call().caller.user; };
  if (std::ranges::count(waiting_, user, user_of) >= kMostWaitingOfUser) {
    throw Error(ErrorCode::kRetriable,
                fmt::format("user {} has {} calls for which the ResourceManager has yet to ask the NameNode, "
                            "which is the limit; try again",
                            user, kMostWaitingOfUser));
  }
  waiting_.emplace_back(reply, std::move(work));
  changed_.notify_one();
}

void TokenDesk::Work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [this] { return !waiting_.empty(); }) && !stop.stop_requested()) {
    const auto [reply, work] = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    try {
      if (!reply.is_abandoned()) work();
    } catch (const std::exception& error) {
      reply.Fail(error);
    }
    lock.lock();
  }
}

}  // namespace howdah::mapreduce
