#include "client/webhdfs/gateway.h"

#include <fmt/core.h>

#include <algorithm>

#include "client/webhdfs/operations.h"
#include "client/webhdfs/responses.h"
#include "common/audit.h"
#include "common/log.h"
#include "common/nameservice.h"
#include "common/text.h"
#include "common/transfer/user_limit.h"

namespace howdah::webhdfs {
namespace {

const Operation& Find(const std::vector<Operation>& operations, const http::Request& request) {
  const auto [given, end] = request.target.query.equal_range("op");
  if (given == end) RefuseArgument("op", "is missing; try ?op=LISTSTATUS");
  const std::string name = http::LowerCase(given->second);
  const auto found = std::ranges::find(operations, name, &Operation::name);
  if (found == operations.end()) {
    RequireNotAbsent(name);
    RefuseArgument("op", fmt::format("is {}, which this server does not know", Quoted(given->second)));
  }
  if (found->method != request.method)
    RefuseArgument("op", fmt::format("is {}, which takes the method {}", given->second, found->method));
  return *found;
}

class Gateway {
 public:
  Gateway(Logins::Options logins, std::initializer_list<Operations> tables, size_t threads)
      : logins_(std::move(logins)), transfers_(threads, "howdah.http.max.connections") {
    for (const auto& table : tables) operations_.insert(operations_.end(), table.begin(), table.end());
  }

  void Serve(http::Exchange& exchange) try {
    const Operation& operation = Find(operations_, exchange.request());
    Call call(exchange, logins_);
    std::optional<transfer::UserLimit::Place> place;
    if (!logins_.options().datanode_uuid.empty()) TakePlace(place, call.session().user());
    try {
      operation.run(call);
    } catch (const Error& error) {
      // The NameNode, which refuses a token that is not in force, sees only this daemon's address.
      if (error.code() == ErrorCode::kInvalidToken)
        audit::RecordRefusedLogin(exchange.peer_host(), "webhdfs", error);
      throw;
    }
  } catch (const Error& error) {
    if (!exchange.has_begun()) return SendError(exchange, error);
    // The query stays out of the log, as it may hold a token.
    log::Info("a WebHDFS response for {} broke off: {}", Quoted(exchange.request().target.path),
              error.what());
    throw;
  }

 private:
  void TakePlace(std::optional<transfer::UserLimit::Place>& place, const std::string& user) try {
    place.emplace(transfers_, user);
  } catch (const Error& error) {
    throw http::Refusal(http::Status::kUnavailable, error.code(), error.what());
  }

  Logins logins_;
  transfer::UserLimit transfers_;  // At a DataNode. A NameNode's requests are short.
  std::vector<Operation> operations_;
};

void Mount(http::Server& server, Logins::Options logins, std::initializer_list<Operations> tables) {
  server.Handle(std::string(kPrefix),
                std::bind_front(&Gateway::Serve, std::make_shared<Gateway>(std::move(logins), tables,
                                                                           server.most_connections())));
}

}  // namespace

void ServeAtNameNode(http::Server& server, const Config& config, const NameNodeAddress& self,
                     const rpc::ServerOptions& rpc) {
  // It asks this NameNode alone, and once, so that a standby's answer sends the caller on.
  Logins::Options logins{
      .config = config, .authority = self.rpc.ToString(), .own_namenode = &rpc, .keeps_sessions = true};
  logins.config.Set("howdah.client.retry.time", "0");
  Mount(server, std::move(logins), {Lookups(), Changes(), AttributeOperations(), Redirects()});
}

void ServeAtDataNode(http::Server& server, const Config& config, const std::string& uuid) {
  // Each upload gets a lease of its own, which lapses if it breaks off.
  Mount(server,
        {.config = config,
         .authority = OwnAuthority(config),
         .keeps_sessions = false,
         .takes_tickets = false,
         .datanode_uuid = uuid},
        {Transfers()});
}

}  // namespace howdah::webhdfs
