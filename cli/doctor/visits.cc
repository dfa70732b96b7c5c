#include "cli/doctor/visits.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <map>
#include <set>
#include <thread>

#include "common/clock.h"
#include "common/host_names.h"
#include "common/metrics/monitor.h"
#include "common/text.h"

namespace howdah::cli {
namespace {

using namespace std::chrono_literals;
using metrics::Finding;
using std::chrono::steady_clock;

// Long enough for a daemon to say that it hangs.
constexpr auto kTimeout = metrics::Examiner::kPatience + 1s;
// For all the steps of a visit, of which looking a name up has no timeout.
constexpr auto kPatience = kTimeout + 2s;

void AddFault(metrics::Checkup& checkup, std::string problem, std::string fix) {
  Finding& finding = *checkup.add_findings();
  finding.set_severity(Finding::UNHEALTHY);
  finding.set_problem(std::move(problem));
  finding.set_fix(std::move(fix));
}

// Of ZooKeeper's four-letter commands, this is the one that is allowed by default.
void AskZooKeeper(Visit& visit) {
  const Socket socket = Socket::Connect(visit.daemon.address, kTimeout);
  socket.Write("srvr");
  std::array<char, 4096> buffer{};
  size_t size = 0;
  while (size < buffer.size()) {
    const size_t count = socket.ReadSome(std::span(buffer).subspan(size));
    if (count == 0) break;
    size += count;
  }
  const std::string_view answer(buffer.data(), size);
  for (constexpr std::string_view kMode = "Mode: "; const std::string_view line : Split(answer, '\n')) {
    if (line.starts_with(kMode)) return visit.checkup.set_summary(std::string(line.substr(kMode.size())));
  }
  if (answer.find("whitelist") != std::string_view::npos) return;
  AddFault(visit.checkup, fmt::format("it is not serving: it answers {}", Quoted(Trim(answer))),
           "more than half of ZooKeeper's servers must run and reach each other; also check the port in "
           "ha.zookeeper.quorum");
}

void TryDataPort(Visit& visit) try {
  Socket::Connect({visit.daemon.address.host, static_cast<uint16_t>(visit.checkup.data_port())}, 1500ms);
} catch (const Error& error) {
  AddFault(visit.checkup, fmt::format("it answers calls, but its blocks are out of reach: {}", error.what()),
           "see that dfs.datanode.address is one that other hosts can reach, and that no firewall blocks it");
}

void AskDaemon(Visit& visit, rpc::ClientOptions options) {
  options.role = Node{visit.daemon.role}.command();
  options.address = visit.daemon.address;
  options.protocol = metrics::kHealthProtocol;
  options.timeout = kTimeout;
  const int64_t asked_ms = Clock::System().WallMs();
  rpc::Client(options).Call("checkUp", metrics::CheckupRequest(), visit.checkup);
  const int64_t its_ms = visit.checkup.now_ms();
  const int64_t answered_ms = std::max(asked_ms, Clock::System().WallMs());
  visit.clock_lead = std::chrono::milliseconds(its_ms - std::clamp(its_ms, asked_ms, answered_ms));
  if (visit.checkup.role() != options.role) {
    AddFault(visit.checkup, fmt::format("what answers there is a {}", visit.checkup.role()),
             "correct that address in the site files");
  } else if (visit.checkup.has_data_port()) {
    TryDataPort(visit);
  }
}

bool IsThisHost(const std::string& host) {
  const std::vector<std::string> own = AddressesOfThisMachine();
  return std::ranges::any_of(NumericAddressesOf(host), [&](const std::string& address) {
    return IsLoopback(address) || std::ranges::count(own, address) > 0;
  });
}

std::vector<Daemon> WorkersOf(const Visit& master) {
  const Role role = master.daemon.role == Role::kNameNode ? Role::kDataNode : Role::kNodeManager;
  std::vector<Daemon> workers;
  for (const std::string& address : master.checkup.workers())
    workers.push_back(DaemonAt(role, Endpoint::Parse(address)));
  return workers;
}

// Its threads share it, as those that hang are left behind.
class Round : public std::enable_shared_from_this<Round> {
 public:
  explicit Round(rpc::ClientOptions caller) : caller_(std::move(caller)) {}

  void Begin(const std::vector<Daemon>& daemons) {
    const std::lock_guard lock(mutex_);
    for (const Daemon& daemon : daemons) {
      const std::string address = daemon.address.ToString();
      if (!listed_.insert(address).second) continue;
      const Error silence(ErrorCode::kUnavailable,
                          fmt::format("{} has not answered in {} s", address, kPatience.count()));
      std::thread(&Round::Make, shared_from_this(), visits_.size(), daemon).detach();
      visits_.push_back({daemon, silence});
      ++unfinished_;
      deadline_ = steady_clock::now() + kPatience;
    }
  }

  std::vector<Visit> Await() {
    std::unique_lock lock(mutex_);
    while (unfinished_ != 0 && steady_clock::now() < deadline_) finished_.wait_until(lock, deadline_);
    std::vector<Visit> visits;
    for (size_t place = 0; place < visits_.size(); ++place) {
      if (!repeats_.contains(place)) visits.push_back(visits_[place]);
    }
    return visits;
  }

 private:
  // Of a daemon's names, the first that was listed counts, whichever is looked up sooner.
  bool IsFirstAt(size_t place, const Endpoint& address) {
    const std::vector<std::string> hosts = NumericAddressesOf(address.host);
    const std::lock_guard lock(mutex_);
    for (const std::string& host : hosts) {
      size_t& first = first_places_.try_emplace({host, address.port}, place).first->second;
      if (first != place) repeats_.insert(std::max(first, place));
      first = std::min(first, place);
    }
    return !repeats_.contains(place);
  }

  void Make(size_t place, const Daemon& daemon) {
    Visit visit{daemon};
    try {
      if (IsFirstAt(place, daemon.address)) {
        visit.is_on_this_host = IsThisHost(daemon.address.host);
        daemon.role == Role::kZooKeeper ? AskZooKeeper(visit) : AskDaemon(visit, caller_);
        Begin(WorkersOf(visit));
      }
    } catch (const Error& error) {
      visit.failure = error;
    } catch (const std::exception& error) {
      visit.failure.emplace(ErrorCode::kIo, error.what());
    }
    const std::lock_guard lock(mutex_);
    visits_[place] = std::move(visit);
    --unfinished_;
    finished_.notify_one();
  }

  const rpc::ClientOptions caller_;
  std::mutex mutex_;  // Guards the rest.
  std::condition_variable finished_;
  std::vector<Visit> visits_;
  std::set<size_t> repeats_;  // Places in `visits_`.
  std::set<std::string> listed_;
  std::map<std::pair<std::string, uint16_t>, size_t> first_places_;  // By numeric address.
  size_t unfinished_ = 0;
  steady_clock::time_point deadline_;
};

}  // namespace

std::vector<Visit> VisitAll(const std::vector<Daemon>& daemons, const rpc::ClientOptions& caller) {
  const auto round = std::make_shared<Round>(caller);
  round->Begin(daemons);
  std::vector<Visit> visits = round->Await();
  std::ranges::stable_sort(visits, {}, [](const Visit& visit) { return visit.daemon.role; });
  return visits;
}

}  // namespace howdah::cli
