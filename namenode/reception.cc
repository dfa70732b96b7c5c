#include "namenode/reception.h"

#include <fmt/core.h>
#include <pthread.h>

#include "common/auth/delegation_token.h"
#include "common/auth/relay_token.h"
#include "common/proto/protocols.h"
#include "namenode/audited_calls.h"

namespace howdah::namenode {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

constexpr auto kIdleInterval = 200ms;
constexpr auto kPauseBetweenQuestions = 10ms;

// Stock tools look for Hadoop's words.
Error SendOn(std::string_view reason) {
  return {ErrorCode::kStandby, fmt::format("the call is not supported in state standby: {}", reason)};
}

std::string ExplainNoActive(const ha::Status& status) {
  return "no NameNode is active, as far as this one can tell" +
         (status.problem.empty() ? "" : ": " + status.problem);
}

}  // namespace

void Reception::Watch(Election election) {
  thread_ = std::thread(&Reception::Run, this, std::move(election));
}

void Reception::Stop() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
    for (const Held& call : std::exchange(held_, {})) call.reply.Fail(SendOn("this NameNode is stopping"));
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Reception::Route(const std::string& protocol, const std::string& method, std::string_view request,
                      const rpc::AnyReply& reply) {
  Audit(protocol, method, request, reply);
  const std::shared_lock gate(gate_);
  const bool is_open = is_serving_ || (term_ != nullptr && protocol == proto::kDataNodeProtocol);
  const auto* handler = is_open ? term_->routes().Find(protocol, method) : nullptr;
  if (handler == nullptr) handler = always_.Find(protocol, method);
  if (handler != nullptr) return (*handler)(request, reply);

  if (is_serving_) term_->routes().ThrowUnknown("NameNode", protocol, method);
  if (protocol == proto::kDataNodeProtocol) {
    throw SendOn(term_ != nullptr ? "ask the active NameNode"
                                  : "this NameNode is changing its role, or has yet to copy the namespace");
  }
  if (protocol != proto::kClientProtocol && protocol != proto::kAdminProtocol)
    always_.ThrowUnknown("NameNode", protocol, method);
  Hold({protocol, method, std::string(request), reply, steady_clock::now()});
}

void Reception::Hold(Held call) {
  const std::lock_guard lock(mutex_);
  if (is_stopping_) throw SendOn("this NameNode is stopping");
  held_.push_back(std::move(call));
  changed_.notify_one();
}

std::optional<auth::TokenGrant> Reception::VerifyToken(std::string_view identifier) {
  if (!auth::DelegationIdentifier::Opens(identifier))
    return auth::RelayTokenVerifier(key_, std::bind_front(&Reception::VerifyToken, this))(identifier);
  RequireInForce(identifier);
  return auth::TokenGrant{.kind = std::string(auth::kDelegationTokenKind),
                          .user = auth::DelegationIdentifier::Decode(identifier).owner,
                          .password = auth::DelegationPassword(key_, identifier),
                          .check = [this, kept = std::string(identifier)] { RequireInForce(kept); }};
}

void Reception::RequireInForce(std::string_view token_identifier) {
  const std::shared_lock gate(gate_);
  if (term_ == nullptr) throw SendOn("this NameNode cannot check tokens now");
  term_->RequireInForce(token_identifier);
}

void Reception::SetTerm(Term* term) {
  Change([&] {
    term_ = term;
    is_paused_ = false;
  });
}

void Reception::SetPaused(bool is_paused) {
  Change([&] { is_paused_ = is_paused; });
}

void Reception::Change(const std::function<void()>& change) {
  std::deque<Held> admitted;
  {
    const std::lock_guard gate(gate_);
    change();
    is_serving_ = term_ != nullptr && term_->is_active() && !is_paused_;
    const std::lock_guard lock(mutex_);
    if (is_serving_) admitted.swap(held_);
  }
  for (const Held& call : admitted) {
    try {
      // A client that has left may have made this call elsewhere, and others after it.
      if (call.reply.is_abandoned()) continue;
      // Its token was checked by a standby, which may not yet have heard that it was revoked.
      if (const auth::Caller& caller = call.reply.call().caller;
          caller.token_kind == auth::kDelegationTokenKind)
        RequireInForce(caller.token_identifier);
      Route(call.protocol, call.method, call.request, call.reply);
    } catch (const std::exception& error) {
      call.reply.Fail(error);
    }
  }
}

void Reception::Run(const Election& election) {
  pthread_setname_np(pthread_self(), "reception");
  auto had_leader = steady_clock::now();
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait_for(lock, kIdleInterval, [this] { return is_stopping_ || !held_.empty(); });
    if (is_stopping_) return;
    std::erase_if(held_, [](const Held& call) { return call.reply.is_abandoned(); });
    const bool has_calls = !held_.empty();
    const auto asked = steady_clock::now();
    lock.unlock();
    const bool is_another_active = has_calls && election.is_another_active();
    const ha::Status status = election.status();
    lock.lock();
    const auto now = steady_clock::now();
    if (!status.leader.empty()) had_leader = now;
    for (; !held_.empty() && held_.front().since <= asked; held_.pop_front()) {
      const Held& call = held_.front();
      if (!is_another_active && now < std::min(call.since, had_leader) + election.patience) break;
      call.reply.Fail(SendOn(is_another_active ? "another NameNode is active" : ExplainNoActive(status)));
    }
    if (has_calls && !is_another_active)
      changed_.wait_for(lock, kPauseBetweenQuestions, [this] { return is_stopping_; });
  }
}

}  // namespace howdah::namenode
