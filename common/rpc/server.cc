#include "common/rpc/server.h"

#include <netinet/tcp.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <thread>
#include <unordered_set>

#include "common/error.h"
#include "common/fair_limit.h"
#include "common/log.h"
#include "common/rpc/server_login.h"
#include "common/rpc/session.h"
#include "common/tls/engine.h"
#include "common/tls/handshake.h"

namespace howdah::rpc {
namespace {

namespace asio = boost::asio;
using Executor = asio::io_context::executor_type;
using Stream = asio::basic_stream_socket<asio::generic::stream_protocol, Executor>;
using Timer = asio::steady_timer::rebind_executor<Executor>::other;
using boost::system::error_code;

constexpr auto kLoginTimeout = std::chrono::seconds(60);
// Closing with unread input resets a connection, which could cost the client its FATAL reply.
constexpr auto kFarewellTimeout = std::chrono::seconds(2);
// Of the buffer that replies are encrypted into.
constexpr size_t kMostKeptBytes = 4 << 20;
// A loop with more connections than this keeps only small buffers for reuse.
constexpr size_t kFewConnections = 128;
constexpr size_t kSmallBufferBytes = 16 << 10;
constexpr int kMostUnsentBytes = 64 << 10;

constexpr size_t kMostConnections = 16'384;
constexpr size_t kMostUnstartedConnections = 64;
// Of requests and unsent replies, over all connections that have more than the narrow window.
constexpr size_t kMostBytesInHand = 512 << 20;
// Past these, connections get the narrow window, which slows their clients down and fails nothing.
constexpr size_t kManyBytesInHand = 128 << 20;
constexpr size_t kManyOpenCalls = 4096;  // Of one user on one loop.
constexpr Outbox::Window kNarrowWindow{.open_calls = 8, .bytes = 64 << 10};
// A connection with a single call is still read, so that we notice when it closes.
constexpr size_t kFewestOpenCalls = 2;

// The other descriptors are for the daemon's files, without which it could not go on.
size_t MostConnections() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return std::min<size_t>(kMostConnections, limit.rlim_cur / 2);
}

struct ServerLimits {
  FairLimit connections{MostConnections()};
  FairLimit bytes{kMostBytesInHand};
};

// Bytes received and not yet used. It grows only when they fill it, never on the word of a length field.
class InputBuffer {
 public:
  std::string_view unread() const { return {bytes_.get() + start_, end_ - start_}; }
  size_t capacity() const { return capacity_; }
  void Discard(size_t count) { start_ += count; }
  void Commit(size_t count) { end_ += count; }

  asio::mutable_buffer Room() {
    const std::string_view kept = unread();
    const bool is_small = kept.size() < kUsualBytes;
    if (kept.size() == capacity_ || (is_small && capacity_ > kUsualBytes)) {
      capacity_ = is_small ? kUsualBytes : capacity_ * 2;
      auto replacement = std::make_unique_for_overwrite<char[]>(capacity_);
      kept.copy(replacement.get(), kept.size());
      bytes_ = std::move(replacement);
    } else if (start_ != 0) {
      std::memmove(bytes_.get(), kept.data(), kept.size());
    }
    start_ = 0;
    end_ = kept.size();
    return {bytes_.get() + end_, capacity_ - end_};
  }

 private:
  static constexpr size_t kUsualBytes = 16 << 10;

  std::unique_ptr<char[]> bytes_;
  size_t capacity_ = 0;
  size_t start_ = 0;
  size_t end_ = 0;
};

class Connection;

// What the connections of one user have in common on one loop. All that have not logged in count as one user.
struct Share {
  Turn turn;
  std::deque<std::weak_ptr<Connection>> waiting;  // For the next turn.
  bool is_turn_posted = false;
  size_t open_calls = 0;
};

struct EventLoop {
  std::shared_ptr<Share> ShareOf(const std::string& party) {
    if (const auto known = shares.find(party); known != shares.end()) return known->second;
    std::erase_if(shares, [](const auto& entry) { return entry.second.use_count() == 1; });
    return shares[party] = std::make_shared<Share>();
  }

  // Behind all that is ready to run, and so behind the other users.
  void PostTurn(const std::shared_ptr<Share>& share);

  asio::io_context context{1};
  asio::executor_work_guard<Executor> keep_running{context.get_executor()};
  std::unordered_set<std::shared_ptr<Connection>> connections;
  std::map<std::string, std::shared_ptr<Share>> shares;
  std::thread thread;
};

// Lives on one event loop, which owns it until Close.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(EventLoop& loop, const Services& services, ServerLimits& limits, Socket socket)
      : loop_(loop),
        socket_(std::move(socket)),
        stream_(loop.context.get_executor(), {AF_INET, IPPROTO_TCP}, socket_.descriptor()),
        deadline_(loop.context.get_executor()),
        channel_(std::make_shared<Channel>([this] { Wake(); })),
        session_(services, channel_, socket_.descriptor()),
        identity_(services.options.tls.get()),
        limits_(limits),
        seat_(limits.connections, [this] { Evict(limits_.connections, "connections"); }),
        memory_(limits.bytes, [this] { Evict(limits_.bytes, "bytes of requests and unread replies"); }) {}

  // The descriptor is socket_'s to close.
  ~Connection() { Detach(); }

  void Start() {
    channel_->caller.peer = Endpoint::Parse(socket_.name());
    stream_.non_blocking(true);
    // The connection ends in a reset, also if this process dies. The Go client fails over when it cannot
    // send a call, but not when it finds the end of the stream in place of the answer.
    stream_.set_option(asio::socket_base::linger(true, 0));
    loop_.connections.insert(shared_from_this());
    party_ = "host " + channel_->caller.peer.host;
    seat_.Set(party_, 1);
    // Or the kernel would hold megabytes for each client that does not read.
    if (is_crowded())
      setsockopt(socket_.descriptor(), IPPROTO_TCP, TCP_NOTSENT_LOWAT, &kMostUnsentBytes,
                 sizeof kMostUnsentBytes);
    CloseUnlessLoggedInAfter(kLoginTimeout);
    identity_ == nullptr ? Read() : AwaitFirstByte();
  }

  void FlushAndClose() {
    Flush();
    Close();
  }

  void TakeTurn() {
    is_waiting_ = false;
    Advance();
  }

 private:
  // From any thread.
  void Evict(const FairLimit& limit, const char* unit) {
    asio::post(loop_.context, [weak = weak_from_this(), capacity = limit.capacity(), unit] {
      const auto self = weak.lock();
      if (!self) return;
      log::Warning(
          "closing the connection from {}: this server is at its limit of {} {}, and {} has the most",
          self->socket_.name(), capacity, unit, self->party_);
      self->Close();
    });
  }

  void JoinUser() {
    const auth::Caller& caller = channel_->caller;
    has_joined_user_ = true;
    party_ = caller.is_daemon ? "the cluster" : "user " + caller.user;
    share_ = loop_.ShareOf(party_);
    seat_.Set(party_, 1);
  }

  void AwaitTurn() {
    if (std::exchange(is_waiting_, true)) return;
    share_->waiting.push_back(weak_from_this());
    loop_.PostTurn(share_);
  }

  bool is_crowded() const { return loop_.connections.size() > kFewConnections; }

  void ChooseWindow() {
    Outbox::Window window;
    if (share_->open_calls >= kManyOpenCalls) window.open_calls = kNarrowWindow.open_calls;
    // Replies that wait for a commit are in memory, but not yet in any outbox.
    const size_t reply_bytes = channel_->outbox.likely_reply_bytes();
    if (limits_.bytes.total() + share_->open_calls * reply_bytes >= kManyBytesInHand) {
      window.bytes = kNarrowWindow.bytes;
      window.open_calls = std::clamp(window.bytes / reply_bytes, kFewestOpenCalls, window.open_calls);
    }
    channel_->outbox.set_window(window);
    channel_->outbox.set_largest_spare(is_crowded() ? kSmallBufferBytes : SIZE_MAX);
  }

  // Once for each batch of calls. The usual connection holds too little to take the limit's lock.
  void Account() {
    const Outbox& outbox = channel_->outbox;
    const size_t calls = outbox.is_closed() ? 0 : outbox.open_calls();
    share_->open_calls += calls - std::exchange(counted_calls_, calls);
    size_t bytes = input_.capacity() + outbox.held_bytes();
    if (bytes <= kNarrowWindow.bytes || outbox.is_closed()) bytes = 0;
    if (std::exchange(counted_bytes_, bytes) != bytes) memory_.Set(party_, bytes);
  }

  // From any thread, but only while the outbox is open and the loop therefore owns this.
  void Wake() {
    asio::post(loop_.context, [self = shared_from_this()] { self->Advance(); });
  }

  void AwaitFirstByte() {
    stream_.async_receive(input_.Room(), Stream::message_peek,
                          [self = shared_from_this()](error_code error, size_t) {
                            error ? self->Close() : self->ChooseTlsOrPlainText();
                          });
  }

  void ChooseTlsOrPlainText() {
    try {
      if (*static_cast<const char*>(input_.Room().data()) == tls::kFirstByte) {
        tls_ = std::make_unique<tls::Engine>(*identity_, socket_.name());
      } else {
        tls::AdmitPlainText(socket_, *identity_);
      }
    } catch (const Error& error) {
      Refuse(*channel_, {}, error);
      is_refused_ = true;
    }
    Advance();
  }

  // Moves what TLS holds into the input, and returns whether there was any. The handshake goes on in here.
  bool Decrypt() {
    if (!tls_ || is_refused_) return false;
    try {
      const asio::mutable_buffer room = input_.Room();
      const std::optional<size_t> count = tls_->Decrypt({static_cast<char*>(room.data()), room.size()});
      if (count == 0) Close();
      input_.Commit(count.value_or(0));
      return count > 0;
    } catch (const Error& error) {
      log::Warning("closing the connection from {}: {}", socket_.name(), error.what());
      is_refused_ = true;
      if (session_.is_logged_in()) Close();
      return false;
    }
  }

  void Read() {
    reading_ = true;
    const std::span<char> wire = tls_ ? tls_->InputRoom() : std::span<char>();
    const asio::mutable_buffer room = tls_ ? asio::buffer(wire.data(), wire.size()) : input_.Room();
    stream_.async_read_some(room, [self = shared_from_this()](error_code error, size_t count) {
      self->reading_ = false;
      if (error) return self->Close();
      self->tls_ ? self->tls_->AddInput(count) : self->input_.Commit(count);
      self->Advance();
    });
  }

  void Advance() {
    Serve();
    Account();
  }

  // Handles the calls that have arrived while the user's turn lasts, sends their replies together, and reads
  // on unless the outbox is full.
  void Serve() {
    Outbox& outbox = channel_->outbox;
    while (!outbox.is_closed()) {
      if (reading_) return Flush();
      Turn& turn = share_->turn;
      if (turn.is_over()) {
        Flush();
        return AwaitTurn();
      }
      turn.Continue();
      ChooseWindow();
      outbox.ExpectTake();
      do {
        input_.Discard(is_refused_ ? input_.unread().size() : session_.Consume(input_.unread(), &turn));
      } while (session_.wants_input() && Decrypt());
      Flush();
      if (outbox.is_closed()) return;
      if (!has_joined_user_ && session_.is_logged_in()) JoinUser();
      if (is_refused_ || session_.wants_input()) return Read();
      // Each reply that makes room comes back here, and so does the end of a login.
      if (outbox.is_full() || session_.is_waiting()) return;
    }
  }

  void Flush() {
    while (!writing_ && !channel_->outbox.is_closed()) {
      channel_->outbox.Take(sending_);
      buffers_.clear();
      for (const Outbox::Chunk& chunk : sending_) {
        for (const std::string_view piece : {std::string_view(chunk.bytes), chunk.attachment.bytes}) {
          if (!piece.empty()) buffers_.emplace_back(piece.data(), piece.size());
        }
      }
      if (tls_ && !Encrypt()) return Close();
      if (buffers_.empty()) return SayFarewellIfFailed();
      Write();
    }
  }

  // Replaces the buffers with what goes on the wire, which includes the handshake.
  bool Encrypt() try {
    if (encrypted_.capacity() > (is_crowded() ? kSmallBufferBytes : kMostKeptBytes))
      std::string().swap(encrypted_);
    for (const asio::const_buffer& piece : buffers_)
      tls_->Encrypt({static_cast<const char*>(piece.data()), piece.size()});
    tls_->TakeOutput(encrypted_);
    buffers_.assign(encrypted_.empty() ? 0 : 1, asio::const_buffer(encrypted_.data(), encrypted_.size()));
    return true;
  } catch (const Error&) {
    return false;
  }

  // Most writes finish at once, and need no turn of the loop.
  void Write() {
    error_code error;
    size_t sent = stream_.write_some(std::span(buffers_), error);
    if (error && error != asio::error::would_block) return Close();
    std::span unsent(buffers_);
    for (; !unsent.empty() && sent >= unsent.front().size(); unsent = unsent.subspan(1)) {
      sent -= unsent.front().size();
    }
    if (unsent.empty()) return;
    unsent.front() += sent;
    writing_ = true;
    const auto as_much_as_fits = [](error_code failure, size_t) { return failure ? 0 : kMaxReplyBytes; };
    asio::async_write(stream_, unsent, as_much_as_fits,
                      [self = shared_from_this()](error_code failure, size_t) {
                        self->writing_ = false;
                        failure ? self->Close() : self->Advance();
                      });
  }

  void SayFarewellIfFailed() {
    if (!(is_refused_ || session_.has_failed()) || std::exchange(said_farewell_, true)) return;
    shutdown(socket_.descriptor(), SHUT_WR);
    CloseUnlessLoggedInAfter(kFarewellTimeout);
  }

  void CloseUnlessLoggedInAfter(std::chrono::seconds timeout) {
    deadline_.expires_after(timeout);
    deadline_.async_wait([self = shared_from_this()](error_code cancelled) {
      if (!cancelled && !self->session_.is_logged_in()) self->Close();
    });
  }

  void Close() {
    channel_->outbox.Close();
    Account();
    seat_.Release();
    deadline_.cancel();
    Detach();
    // A forked child may hold the descriptor too, so closing it would not be enough.
    socket_.Shutdown();
    loop_.connections.erase(shared_from_this());
  }

  void Detach() {
    error_code ignored;
    stream_.release(ignored);
  }

  EventLoop& loop_;
  Socket socket_;
  Stream stream_;
  Timer deadline_;
  std::shared_ptr<Channel> channel_;
  Session session_;
  const tls::Identity* const identity_;
  std::unique_ptr<tls::Engine> tls_;
  std::string encrypted_;
  InputBuffer input_;
  std::vector<Outbox::Chunk> sending_;
  std::vector<asio::const_buffer> buffers_;
  bool is_refused_ = false;  // What is waiting is still sent, and all further input is ignored.
  bool reading_ = false;
  bool writing_ = false;
  bool said_farewell_ = false;

  std::string party_;  // Its host, and from the login on its user.
  std::shared_ptr<Share> share_ = loop_.ShareOf({});
  bool has_joined_user_ = false;
  bool is_waiting_ = false;
  size_t counted_calls_ = 0;
  size_t counted_bytes_ = 0;
  ServerLimits& limits_;
  FairLimit::Claim seat_;
  FairLimit::Claim memory_;
};

void EventLoop::PostTurn(const std::shared_ptr<Share>& share) {
  if (share->waiting.empty() || std::exchange(share->is_turn_posted, true)) return;
  asio::post(context, [this, share] {
    const auto post_next = [&] {
      share->is_turn_posted = false;
      PostTurn(share);
    };
    share->turn.Renew();
    try {
      while (!share->waiting.empty() && !share->turn.is_over()) {
        const auto connection = share->waiting.front().lock();
        share->waiting.pop_front();
        if (connection) connection->TakeTurn();
      }
    } catch (...) {
      post_next();
      throw;
    }
    post_next();
  });
}

void Run(EventLoop& loop) {
  pthread_setname_np(pthread_self(), "rpc");
  while (!loop.context.stopped()) {
    try {
      loop.context.run();
    } catch (const std::exception& error) {
      log::Failure(
          "a connection failed: {}; its client will connect again. If this repeats, run `howdah doctor`",
          error.what());
    }
  }
}

}  // namespace

class Server::Impl {
 public:
  Impl(ServerOptions options, const Routes& routes)
      : services{std::move(options), routes},
        listener(services.options.address, services.options.address_setting) {}

  void AcceptAll() {
    for (size_t count = 0; auto socket = listener.Accept(); ++count) {
      EventLoop& loop = loops[count % loops.size()];
      AwaitRoomToStart();
      asio::post(loop.context, [this, &loop, accepted = std::move(*socket)]() mutable {
        CountStart();
        std::make_shared<Connection>(loop, services, limits, std::move(accepted))->Start();
      });
    }
  }

  // A connection counts against the limit only once its loop has started it.
  void AwaitRoomToStart() {
    std::unique_lock lock(mutex);
    started.wait(lock, [this] { return unstarted < kMostUnstartedConnections; });
    ++unstarted;
  }

  void CountStart() {
    const std::lock_guard lock(mutex);
    --unstarted;
    started.notify_one();
  }

  Services services;
  Listener listener;
  ServerLimits limits;
  std::mutex mutex;
  std::condition_variable started;
  size_t unstarted = 0;
  std::deque<EventLoop> loops;
  std::thread acceptor;
};

Server::Server(ServerOptions options) : impl_(std::make_unique<Impl>(std::move(options), *this)) {}

Server::~Server() { Stop(); }

void Server::Start() {
  for (int i = 0; i < std::max(impl_->services.options.threads, 1); ++i) {
    EventLoop& loop = impl_->loops.emplace_back();
    loop.thread = std::thread(Run, std::ref(loop));
  }
  impl_->acceptor = std::thread(&Impl::AcceptAll, impl_.get());
}

void Server::Stop() {
  impl_->listener.Shutdown();
  if (impl_->acceptor.joinable()) impl_->acceptor.join();
  for (EventLoop& loop : impl_->loops) {
    asio::post(loop.context, [&loop] {
      for (const auto& connection : std::exchange(loop.connections, {})) connection->FlushAndClose();
      loop.keep_running.reset();
    });
  }
  for (EventLoop& loop : impl_->loops) loop.thread.join();
  impl_->services.login_threads.Stop();
  impl_->loops.clear();
}

const Endpoint& Server::address() const { return impl_->listener.address(); }

}  // namespace howdah::rpc
