#include "common/rpc/client.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <list>
#include <mutex>

#include "common/auth/random.h"
#include "common/rpc/client_connection.h"
#include "common/text.h"

namespace howdah::rpc {
namespace {

using std::chrono::milliseconds;
using std::chrono::steady_clock;

constexpr milliseconds kFirstPause(10);
constexpr milliseconds kLongestPause(250);

}  // namespace

class Client::Impl {
 public:
  explicit Impl(ClientOptions options) : options_(std::move(options)) {}

  void Call(Exchange& exchange, const CallOptions& overrides) {
    const milliseconds timeout = overrides.timeout.value_or(options_.timeout);
    const auto give_up = steady_clock::now() + overrides.retry_for.value_or(options_.retry_for);
    exchange.call_id = NextCallId();
    for (milliseconds pause = kFirstPause;; ++exchange.retry_count) {
      const std::optional<Failure> failure = Attempt(exchange, timeout);
      if (!failure) return;
      if (failure->remedy == Remedy::kReconnect && exchange.retry_count == 0) continue;
      const auto now = steady_clock::now();
      if (failure->remedy == Remedy::kNone || now >= give_up || !PauseUntil(std::min(now + pause, give_up))) {
        throw Error(failure->error);
      }
      pause = std::min(pause * 2, kLongestPause);
    }
  }

  void Shutdown() {
    const std::lock_guard lock(mutex_);
    ForgetParentProcess();
    shut_down_ = true;
    idle_.clear();
    for (const ClientConnection& connection : busy_) connection.socket().Shutdown();
    shutdown_begun_.notify_all();
  }

  const ClientOptions& options() const { return options_; }

 private:
  using Connections = std::list<ClientConnection>;
  enum class Remedy { kNone, kReconnect, kWait };
  struct Failure {
    Error error;
    Remedy remedy;
  };

  std::optional<Failure> Attempt(Exchange& exchange, milliseconds timeout) {
    const auto start = steady_clock::now();
    std::optional<Connections::iterator> connection = TakeIdle();
    const bool was_kept = connection.has_value();
    std::optional<Error> error;
    try {
      if (!connection) connection = Connect(timeout);
      error = (*connection)->Call(exchange, timeout);
      Release(*connection, /*keep=*/true);
    } catch (const Error& broken) {
      if (connection) Release(*connection, /*keep=*/false);
      if (broken.code() == ErrorCode::kUnavailable) {
        const bool timed_out = timeout.count() != 0 && steady_clock::now() - start >= timeout * 9 / 10;
        return Failure{Unreachable(broken), was_kept && !timed_out ? Remedy::kReconnect : Remedy::kWait};
      }
      error = broken;
    }
    if (!error) return std::nullopt;
    const bool may_pass = error->code() == ErrorCode::kRetriable || error->code() == ErrorCode::kStandby;
    return Failure{*error, may_pass ? Remedy::kWait : Remedy::kNone};
  }

  Error Unreachable(const Error& cause) const {
    return {ErrorCode::kUnavailable,
            fmt::format("cannot reach the {} at {} ({}); is the cluster running? Try `howdah cluster status`",
                        options_.role, Printable(options_.address.ToString()), cause.what())};
  }

  int32_t NextCallId() {
    const std::lock_guard lock(mutex_);
    ForgetParentProcess();
    return static_cast<int32_t>(call_count_++ & INT32_MAX);
  }

  // Closing a child's copies of the descriptors leaves its parent's connections as they are.
  void ForgetParentProcess() {
    const pid_t process = getpid();
    if (std::exchange(process_, process) == process) return;
    idle_.clear();
    busy_.clear();
    client_id_ = auth::RandomBytes(kClientIdBytes);
  }

  std::optional<Connections::iterator> TakeIdle() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return std::nullopt;
    busy_.splice(busy_.begin(), idle_, idle_.begin());
    return busy_.begin();
  }

  Connections::iterator Connect(milliseconds timeout) {
    std::unique_lock lock(mutex_);
    Connections fresh;
    if (!shut_down_) {
      lock.unlock();
      fresh.emplace_back(options_, client_id_, timeout);
      lock.lock();
    }
    if (shut_down_) throw Error(ErrorCode::kUnavailable, "this client is shutting down");
    busy_.splice(busy_.begin(), fresh);
    return busy_.begin();
  }

  // What broke one connection has most likely broken the idle ones too.
  void Release(Connections::iterator connection, bool keep) {
    const std::lock_guard lock(mutex_);
    if (keep && !shut_down_) {
      idle_.splice(idle_.begin(), busy_, connection);
    } else {
      busy_.erase(connection);
      idle_.clear();
    }
  }

  // False after Shutdown.
  bool PauseUntil(steady_clock::time_point end) {
    std::unique_lock lock(mutex_);
    return !shutdown_begun_.wait_until(lock, end, [this] { return shut_down_; });
  }

  const ClientOptions options_;
  std::mutex mutex_;
  std::condition_variable shutdown_begun_;
  pid_t process_ = 0;
  std::string client_id_;
  uint32_t call_count_ = 0;
  Connections idle_;
  Connections busy_;
  bool shut_down_ = false;
};

Client::Client(ClientOptions options) : impl_(std::make_unique<Impl>(std::move(options))) {}

Client::~Client() = default;

void Client::Call(std::string_view method, const Message& request, Message& response,
                  const CallOptions& options) {
  CallInto(method, request, response, 0, {}, options);
}

size_t Client::CallInto(std::string_view method, const Message& request, Message& response, int field_number,
                        std::span<char> buffer, const CallOptions& options) {
  Exchange exchange{.method = method,
                    .request = request,
                    .response = response,
                    .attachment_field = field_number,
                    .attachment_buffer = buffer};
  impl_->Call(exchange, options);
  return exchange.attachment_bytes;
}

void Client::Shutdown() { impl_->Shutdown(); }

const ClientOptions& Client::options() const { return impl_->options(); }

}  // namespace howdah::rpc
