#include "namenode/dispatcher.h"

#include "common/log.h"

namespace howdah::namenode {
namespace {

constexpr std::chrono::microseconds kBackToBack(4);
constexpr int kMostRelievedQueries = 16;

void RefuseInSafeMode(const SafeMode& safe_mode) {
  if (!safe_mode.is_on()) return;
  throw Error(ErrorCode::kSafeMode,
              "the NameNode is in safe mode, and changes nothing: " + std::string(safe_mode.Explain()));
}

}  // namespace

Dispatcher::Job::~Job() {
  if (is_owed)
    reply.Fail(
        Error(ErrorCode::kStandby, "this NameNode has given up its role; repeat the call at the active one"));
}

void Dispatcher::Attempt(const std::shared_ptr<Job>& job) {
  Transaction transaction(store_, job->kind == CallKind::kQuery ? Mode::kRead : Mode::kWrite);
  Operation operation{cluster_, transaction, job->reply.call().caller};
  bool is_waiting = false;
  try {
    RunOnce(*job, operation);
    transaction.Submit();
    // Under the lock, so that the report that it waits for cannot slip past.
    if (operation.wait) Hold(job, *operation.wait);
    is_waiting = operation.wait.has_value();
  } catch (const Error& error) {
    job->failure = error;
  } catch (const std::exception& error) {
    log::Failure(
        "a call failed inside the NameNode: {}; check its disk, and if that is sound please report this",
        error.what());
    job->failure = Error(ErrorCode::kIo, std::string("the NameNode failed: ") + error.what());
  }

  // A refusal waits too: "already exists" may rest on an edit that a crash would undo.
  if (is_waiting) {
    transaction.Finish([] {});
  } else if (job->failure) {
    transaction.Finish([job] {
      job->is_owed = false;
      job->reply.Fail(*job->failure);
    });
  } else if (operation.has_more_slices && job->kind == CallKind::kQuery && job->reply.is_abandoned()) {
    // Or a client could pile up work without limit, by asking and leaving.
    transaction.Finish([job] {
      job->is_owed = false;
      job->reply.Fail(Error(ErrorCode::kUnavailable, "the caller has left"));
    });
  } else if (operation.has_more_slices) {
    transaction.Finish([this, job] { background_.Post([this, job] { Attempt(job); }); });
  } else {
    transaction.Finish([job] {
      job->is_owed = false;
      job->reply.SendEncoded(job->response);
    });
  }
  for (const uint64_t file_id : operation.files_to_wake) Wake(file_id);
  if (operation.side_effect) RunOwn(operation.caller, operation.side_effect);
}

bool Dispatcher::RunOwn(const auth::Caller& caller, const std::function<void(Operation&)>& change,
                        Background::Task next_slice) {
  Transaction transaction(store_, Mode::kWrite);
  if (cluster_.safe_mode.is_on()) return false;
  Operation operation{cluster_, transaction, caller};
  try {
    change(operation);
    transaction.Submit();
  } catch (const Error& error) {
    if (!IsPassing(error))
      log::Failure(
          "the NameNode's own work failed: {}; check its disk, and if that is sound please report this",
          error.what());
    return false;
  }
  transaction.Finish([this, next = operation.has_more_slices ? std::move(next_slice) : nullptr] {
    if (next) background_.Post(next);
  });
  for (const uint64_t file_id : operation.files_to_wake) Wake(file_id);
  return operation.has_more_slices;
}

// More event loops would serve queries as well, but they slow changes down, which run one at a time. A loop
// that has been idle runs the query itself, since waking a thread takes longer.
void Dispatcher::ShareQuery(const std::shared_ptr<Job>& job) {
  using std::chrono::steady_clock;
  thread_local steady_clock::time_point last_ended;
  if (steady_clock::now() - last_ended < kBackToBack && relieved_queries_ < kMostRelievedQueries) {
    ++relieved_queries_;
    relief_.Post([this, job] {
      --relieved_queries_;
      Attempt(job);
    });
  } else {
    Attempt(job);
  }
  last_ended = steady_clock::now();
}

void Dispatcher::RunOnce(Job& job, Operation& operation) {
  const rpc::Call& call = job.reply.call();
  if (job.kind != CallKind::kUpdateOnce || call.client_id.size() != rpc::kClientIdBytes) {
    if (job.kind != CallKind::kQuery && job.kind != CallKind::kUpkeep) RefuseInSafeMode(cluster_.safe_mode);
    job.response = job.Run(operation);
    return;
  }
  if (auto response = retry_records_.Find(operation, call)) {
    job.response = std::move(*response);
    return;
  }
  RefuseInSafeMode(cluster_.safe_mode);
  job.response = job.Run(operation);
  if (operation.transaction.has_changes() && !operation.has_more_slices && !operation.wait)
    RetryRecords::Add(operation, call, job.response);
}

void Dispatcher::Hold(const std::shared_ptr<Job>& job, const Operation::Wait& wait) {
  const auto now = cluster_.clock.Now();
  if (!job->waiting_since) job->waiting_since = now;
  if (now - *job->waiting_since >= cluster_.settings.hold_limit || job->reply.is_abandoned())
    throw Error(wait.on_timeout);
  const std::lock_guard lock(mutex_);
  waiting_.emplace(wait.file_id, job);
}

void Dispatcher::Wake(uint64_t file_id) {
  std::vector<std::shared_ptr<Job>> woken;
  {
    const std::lock_guard lock(mutex_);
    while (auto waiter = waiting_.extract(file_id)) woken.push_back(std::move(waiter.mapped()));
  }
  for (const auto& job : woken) Attempt(job);
}

void Dispatcher::RetryWaiting() {
  decltype(waiting_) woken;
  {
    const std::lock_guard lock(mutex_);
    woken.swap(waiting_);
  }
  for (const auto& [file_id, job] : woken) Attempt(job);
}

}  // namespace howdah::namenode
