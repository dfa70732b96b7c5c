// Runs calls against the store, and answers each once the edits that it rests on are committed.
#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "common/rpc/routes.h"
#include "namenode/background.h"
#include "namenode/operation.h"
#include "namenode/retry_records.h"

namespace howdah::namenode {

enum class CallKind {
  kQuery,
  kUpdate,      // Running it again does no harm.
  kUpdateOnce,  // Its response is stored in its edit, and answers any repeat of the call.
  kUpkeep,      // As kUpdate, but it leaves the namespace alone, so safe mode allows it.
};

// Whether a change was refused only for now: the disk is full, or the NameNode is giving up its role.
inline bool IsPassing(const Error& error) {
  return error.code() == ErrorCode::kNoSpace || error.code() == ErrorCode::kStandby;
}

// Threads may share it.
class Dispatcher {
 public:
  Dispatcher(Cluster& cluster, Store& store, Background& background)
      : cluster_(cluster), store_(store), background_(background) {
    relief_.Start([] {});
  }

  // Ends the dispatcher's own thread. Call it before the store goes.
  void Stop() { relief_.Stop(); }

  // A handler for `Response function(Operation&, const Request&)`. Each call gets its own copy of `function`.
  template <typename Request, typename Function>
  rpc::Routes::RawHandler Handler(CallKind kind, const Function& function) {
    return [this, kind, function = function](std::string_view bytes, const rpc::AnyReply& reply) {
      const auto job = std::make_shared<TypedJob<Request, Function>>(kind, reply, function);
      rpc::Routes::Decode(bytes, job->request);
      job->is_owed = true;
      kind == CallKind::kQuery ? ShareQuery(job) : Attempt(job);
    };
  }

  // Runs a change that no call waits for. Once it is committed, and if it has more slices, posts
  // `next_slice`. Returns whether it has. Does nothing while changes are refused.
  bool RunOwn(const auth::Caller& caller, const std::function<void(Operation&)>& change,
              Background::Task next_slice = {});

  // Gives every waiting call another attempt, which fails it if its time is up.
  void RetryWaiting();

 private:
  struct Job {
    Job(CallKind kind, rpc::AnyReply reply) : kind(kind), reply(std::move(reply)) {}
    // One that goes unanswered was dropped at the end of its term.
    virtual ~Job();
    // Returns the serialised response.
    virtual std::string Run(Operation& operation) = 0;

    const CallKind kind;
    const rpc::AnyReply reply;
    std::optional<Clock::Instant> waiting_since;
    std::string response;
    std::optional<Error> failure;
    bool is_owed = false;  // An answer.
  };

  template <typename Request, typename Function>
  struct TypedJob : Job {
    TypedJob(CallKind kind, const rpc::AnyReply& reply, Function function)
        : Job(kind, reply), function(std::move(function)) {}
    std::string Run(Operation& operation) override {
      return function(operation, request).SerializePartialAsString();
    }

    Function function;
    Request request;
  };

  void Attempt(const std::shared_ptr<Job>& job);
  void ShareQuery(const std::shared_ptr<Job>& job);
  void RunOnce(Job& job, Operation& operation);
  void Hold(const std::shared_ptr<Job>& job, const Operation::Wait& wait);
  void Wake(uint64_t file_id);

  Cluster& cluster_;
  Store& store_;
  Background& background_;
  RetryRecords retry_records_;
  std::mutex mutex_;
  std::unordered_multimap<uint64_t, std::shared_ptr<Job>> waiting_;  // By file id.
  std::atomic<int> relieved_queries_ = 0;
  Background relief_;  // Takes queries from event loops that have no time to spare.
};

// Registers calls on the store, taking each one's request type from its signature.
struct Registrar {
  template <typename Request, typename Response>
  void operator()(std::string_view method, CallKind kind,
                  Response (*function)(Operation&, const Request&)) const {
    server.HandleRaw(protocol, method, dispatcher.Handler<Request>(kind, function));
  }

  template <typename Sliced, typename Request, typename Response>
  void operator()(std::string_view method, CallKind kind,
                  Response (Sliced::*)(Operation&, const Request&)) const {
    server.HandleRaw(protocol, method, dispatcher.Handler<Request>(kind, Sliced()));
  }

  rpc::Routes& server;
  Dispatcher& dispatcher;
  std::string_view protocol;
};

}  // namespace howdah::namenode
