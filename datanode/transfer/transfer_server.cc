#include "datanode/transfer/transfer_server.h"

#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "common/log.h"
#include "common/tls/handshake.h"
#include "datanode/transfer/block_checksum.h"
#include "datanode/transfer/block_receiver.h"
#include "datanode/transfer/block_sender.h"
#include "datanode/transfer/replica_copier.h"

namespace howdah::datanode {
namespace {

using namespace std::chrono_literals;
using transfer::Connection;
using transfer::Operation;

constexpr std::string_view kAddressSetting = "dfs.datanode.address";
constexpr std::string_view kConnectionsSetting = "dfs.datanode.max.transfer.threads";

void QueueRefusal(Connection& connection, const Error& reason) {
  log::Warning("refused {}: {}", connection.name(), reason.what());
  proto::TransferResponse response;
  response.set_status(transfer::StatusFor(reason.code()));
  response.set_message(reason.what());
  connection.QueueMessage(response);
}

// Probes a silent peer after a minute, and gives it up some minutes later.
void KeepAlive(const Socket& socket) {
  const int on = 1;
  const int idle_seconds = 60;
  setsockopt(socket.descriptor(), SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
  setsockopt(socket.descriptor(), IPPROTO_TCP, TCP_KEEPIDLE, &idle_seconds, sizeof idle_seconds);
}

// One connection, from its first operation to its last.
class Session {
 public:
  Session(TransferContext& context, std::unique_ptr<Seats::Seat> seat, Socket socket, bool is_local)
      : seat_(std::move(seat)),
        context_(context),
        connection_(std::move(socket)),
        entry_(context.sockets, connection_.socket()),
        is_local_(is_local) {}
  // The socket closes before the seat is free.
  ~Session() { seat_->SetBusy(); }

  void Run() {
    try {
      if (const auto identity = tls::OwnIdentity()) AcceptTls(*identity);
      for (auto patience = context_.timeout; AwaitOperation(patience) && Serve();) {
        patience = transfer::kConnectionKeptFor;
        seat_->SetWaiting();
      }
    } catch (const Error& error) {
      // Readers often leave before the end of what they asked for.
      if (error.code() != ErrorCode::kUnavailable) Fail(error);
    } catch (const std::exception& error) {
      Fail(Error(ErrorCode::kIo, error.what()));
    }
  }

 private:
  void AcceptTls(const tls::Identity& identity) {
    Socket& socket = connection_.socket();
    if (is_local_) return transfer::ProveLocalSocket(socket, identity, context_.store.volumes().uuid());
    if (!tls::Accept(socket, identity)) tls::AdmitPlainText(socket, identity);
  }

  bool AwaitOperation(std::chrono::milliseconds patience) {
    answered_ = false;
    connection_.SetTimeout(context_.timeout);
    return connection_.AwaitInput(patience) && !connection_.AtEnd();
  }

  bool Serve() {
    const Operation operation = transfer::ReadOperation(connection_);
    if (operation == Operation::kWriteBlock) {
      const Traffic::Transfer counted(context_.traffic, /*is_write=*/true);
      BlockReceiver receiver(context_, connection_, ReadRequest<proto::WriteBlockRequest>(), buffer_);
      answered_ = true;
      return receiver.Run();
    }
    if (operation == Operation::kReadBlock || (operation == Operation::kReadLocalBlock && is_local_)) {
      const Traffic::Transfer counted(context_.traffic, /*is_write=*/false);
      BlockSender sender(context_, connection_, ReadRequest<proto::ReadBlockRequest>());
      answered_ = true;
      return operation == Operation::kReadBlock ? sender.SendPackets(buffer_) : sender.PassFiles(buffer_);
    }
    if (operation == Operation::kBlockChecksum) {
      return Answer(ChecksumBlock(context_, ReadRequest<proto::BlockChecksumRequest>()));
    }
    if (operation == Operation::kTransferBlock) {
      return Answer(TransferBlock(context_, ReadRequest<proto::TransferBlockRequest>()));
    }
    throw Error(ErrorCode::kUnsupported,
                fmt::format("data transfer operation {} is not supported", static_cast<int>(operation)));
  }

  bool Answer(const proto::TransferResponse& response) {
    answered_ = true;
    connection_.QueueMessage(response);
    connection_.Send();
    return true;
  }

  template <typename Request>
  Request ReadRequest() {
    Request request;
    connection_.ReadMessage(request, "request");
    if (!seat_->SetBusy()) throw Error(ErrorCode::kUnavailable, "the connection has given way to another");
    return request;
  }

  void Fail(const Error& error) {
    if (answered_)
      return log::Warning("a transfer with {} has failed: {}; if this repeats, check the disks and that peer",
                          connection_.name(), error.what());
    seat_->SetWaiting();
    QueueRefusal(connection_, error);
    connection_.HangUp();
  }

  const std::unique_ptr<Seats::Seat> seat_;  // Goes last, as the server may then be destroyed.
  TransferContext& context_;
  Connection connection_;
  const OpenSockets::Entry entry_;
  const bool is_local_;
  StagingBuffer buffer_;
  bool answered_ = false;  // From here on, a refusal would be taken for something else.
};

}  // namespace

TransferServer::TransferServer(const Config& config, ReplicaStore& store, BlockTokens tokens)
    : context_{.store = store,
               .tokens = std::move(tokens),
               .timeout = transfer::TimeoutFrom(config),
               .send_timeout = config.GetDuration("dfs.datanode.socket.write.timeout", 8min, 1ms),
               .repair_bytes_per_second = config.GetSize("dfs.datanode.data.transfer.bandwidthPerSec", 0),
               .downstream =
                   transfer::ConnectionPool(config.GetBool("dfs.datanode.use.datanode.hostname", false)),
               .users =
                   transfer::UserLimit(config.GetInt(kConnectionsSetting, 4096, 1), kConnectionsSetting)},
      listener_(Endpoint::FromConfig(config, kAddressSetting, "127.0.0.1:9866"), kAddressSetting) {}

TransferServer::~TransferServer() {
  listener_.Shutdown();
  if (local_listener_) local_listener_->Shutdown();
  for (std::thread& acceptor : acceptors_) acceptor.join();
  context_.sockets.Shutdown();
  seats_.AwaitEmpty();
}

void TransferServer::Start(const proto::DataNodeId& self) {
  local_listener_.emplace(self);
  acceptors_.emplace_back([this] {
    while (std::optional<Socket> socket = listener_.Accept()) {
      KeepAlive(*socket);
      Admit(std::move(*socket), false);
    }
  });
  acceptors_.emplace_back([this] {
    while (std::optional<Socket> socket = local_listener_->Accept()) Admit(std::move(*socket), true);
  });
}

void TransferServer::Admit(Socket socket, bool is_local) {
  try {
    std::unique_ptr<Seats::Seat> seat =
        seats_.Take(socket.descriptor(), is_local ? "" : Endpoint::Parse(socket.name()).host);
    if (!seat) {
      Connection connection(std::move(socket));
      QueueRefusal(
          connection,
          Error(ErrorCode::kRetriable,
                fmt::format("this DataNode is at its limit of {} connections; try later, or raise {}",
                            seats_.capacity(), kConnectionsSetting)));
      return connection.Send();
    }
    auto session = std::make_unique<Session>(context_, std::move(seat), std::move(socket), is_local);
    std::thread(&Session::Run, std::move(session)).detach();
  } catch (const std::exception& error) {
    log::Warning("dropped a connection: {}; if threads have run out, raise TasksMax or `ulimit -u`",
                 error.what());
  }
}

}  // namespace howdah::datanode
