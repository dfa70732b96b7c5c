#include "namenode/blocks/foreman.h"

#include "common/auth/random.h"
#include "common/text.h"
#include "namenode/store/counters.h"

namespace howdah::namenode {
namespace {

using Job = Repairs::Job;

constexpr int kSlice = Operation::kSliceSize / 4;
constexpr uint64_t kSmallBlock = 1 << 20;
constexpr auto kLeastPause = std::chrono::seconds(1);
constexpr auto kMostPause = std::chrono::seconds(30);
constexpr auto kPatienceForBalancer = std::chrono::seconds(10);

// A small copy is mostly waiting for a sync, which several can share.
int LoadOfCopy(uint64_t length) { return length < kSmallBlock ? 1 : Repairs::kStream; }

}  // namespace

// The orders of one step. They leave together, once what they rest on is committed.
class Foreman::Shift {
 public:
  Shift(Operation& operation, const ClusterView& view)
      : operation_(operation), view_(view), repairs_(operation.cluster.repairs) {}

  // Nothing unless the block is complete, and has no job.
  std::optional<StoredBlock> FindIdle(uint64_t block_id) {
    if (repairs_.IsBusy(block_id)) return std::nullopt;
    auto block = FindBlock(operation_, block_id);
    return block && block->record.state() == record::Block::COMPLETE ? block : std::nullopt;
  }

  Replicas Examine(const StoredBlock& block) { return ReplicasOf(operation_, view_, block); }

  // Nothing if the node can start no copy. Moves leave half of its streams to repairs.
  std::optional<int> LoadOf(uint32_t node, bool is_move = false) const {
    const int streams = operation_.cluster.settings.max_repair_streams;
    const int load = repairs_.LoadOf(node);
    const bool is_free = load < (is_move ? std::max(streams / 2, 1) : streams) * Repairs::kStream;
    return is_free && repairs_.HasRoomFor(Job::Kind::kCopy) ? std::optional(load) : std::nullopt;
  }

  int slice() const { return view_.SliceOf(kSlice); }

  // Whether two nodes are free. One that is not counts as busy for the rest of the shift.
  bool CanCopy() {
    std::erase_if(free_, [this](uint32_t node) { return !LoadOf(node); });
    for (; next_to_try_ < view_.nodes.size() && free_.size() < 2; ++next_to_try_) {
      if (view_.nodes[next_to_try_].is_fresh && LoadOf(next_to_try_)) free_.push_back(next_to_try_);
    }
    return free_.size() == 2;
  }

  // `move_bytes_per_second` makes it a move.
  void Copy(const StoredBlock& block, Replicas::Copy copy,
            std::optional<uint64_t> move_bytes_per_second = std::nullopt) {
    const Cluster& cluster = operation_.cluster;
    proto::HeartbeatResponse::Copy& order = *orders_[copy.source].add_copies();
    *order.mutable_block() = IdentityOf(cluster, block);
    *order.mutable_token() =
        cluster.block_tokens.Issue(BlockTokens::kNameNode, order.block(), BlockRight::kWrite);
    proto::LocatedBlock target;
    cluster.datanodes.DescribePipeline({view_.nodes[copy.target].storages.data(), 1}, target);
    *order.mutable_targets() = target.nodes();
    if (move_bytes_per_second) order.set_balancing_bytes_per_second(*move_bytes_per_second);
    Start(block, {.kind = Job::Kind::kCopy,
                  .source = view_.IndexOf(copy.source),
                  .target = copy.target,
                  .load = LoadOfCopy(block.record.length()),
                  .is_move = move_bytes_per_second.has_value()});
  }

  void Trim(const StoredBlock& block, const Replicas& replicas,
            std::optional<Replicas::Move> move = std::nullopt) {
    const auto victim = replicas.ChooseVictim(move);
    if (!victim || !repairs_.HasRoomFor(Job::Kind::kDeletion)) return;
    proto::HeartbeatResponse::Deletion& order = *orders_[*victim].add_deletions();
    order.set_block_id(block.id);
    // Either way, the order cannot touch what an append writes from now on.
    const bool is_corrupt = std::ranges::count(replicas.corrupt, *victim) != 0;
    order.set_stamp(is_corrupt ? kStamps.Peek(operation_.transaction) - 1 : block.record.stamp());
    const uint32_t node = view_.IndexOf(*victim);
    Start(block, {.kind = Job::Kind::kDeletion, .source = node, .target = node, .is_move = move.has_value()});
  }

  // Returns whether there were any.
  bool Send() {
    if (orders_.empty()) return false;
    operation_.transaction.AfterCommit([&datanodes = operation_.cluster.datanodes, all = std::move(orders_)] {
      for (const auto& [storage, orders] : all) datanodes.Order(storage, orders);
    });
    return true;
  }

 private:
  void Start(const StoredBlock& block, Job job) {
    job.sessions = view_.nodes[job.source].session + view_.nodes[job.target].session;
    job.stamp = block.record.stamp();
    job.length = block.record.length();
    job.deadline = operation_.cluster.clock.Now() + operation_.cluster.settings.repair_timeout;
    repairs_.Start(block.id, job);
  }

  Operation& operation_;
  const ClusterView& view_;
  Repairs& repairs_;
  std::map<uint32_t, proto::HeartbeatResponse> orders_;  // By storage.
  std::vector<uint32_t> free_;
  uint32_t next_to_try_ = 0;
};

Foreman::Foreman() : random_(auth::RandomNumber()) {}

bool Foreman::Repair(Shift& shift, Operation& operation) {
  const auto now = operation.cluster.clock.Now();
  bool has_more = false;
  const Needs needs(operation.transaction);
  for (const Need need : {Need::kSecondCopy, Need::kMoreCopies, Need::kAnotherRack, Need::kTrimming}) {
    if (needs.Count(need) == 0) continue;
    const auto help = [&](uint64_t block_id) {
      if (need == Need::kTrimming ? !operation.cluster.repairs.HasRoomFor(Job::Kind::kDeletion)
                                  : !shift.CanCopy())
        return false;
      const auto block = shift.FindIdle(block_id);
      if (!block) return true;
      const Replicas replicas = shift.Examine(*block);
      // Otherwise it is about to change queues, and would jump ahead of more urgent blocks.
      if (replicas.need() != need) return true;
      const auto load_of = [&](uint32_t node) { return shift.LoadOf(node); };
      if (const auto copy = replicas.ChooseCopy(block->record.length(), load_of, random_)) {
        shift.Copy(*block, *copy);
      } else {
        shift.Trim(*block, replicas);
      }
      return true;
    };
    Queue& queue = queues_[need];
    bool is_cut_short = queue.pass.Advance(operation.transaction, shift.slice(), help);
    // A pass that was nearly over has not looked at a whole slice, so the next begins at once.
    if (queue.pass.is_done()) {
      if (now >= queue.hurry_from) {
        queue.hurry_from =
            now + std::clamp<Clock::Instant::duration>(now - queue.started, kLeastPause, kMostPause);
      }
      queue.started = now;
      queue.pass.Add(QueueOf(need));
      is_cut_short = queue.pass.Advance(operation.transaction, shift.slice(), help);
    }
    has_more |= is_cut_short && now >= queue.hurry_from;
  }
  return has_more;
}

void Foreman::FinishMoves(Shift& shift, Operation& operation) {
  for (const Repairs::Arrival& arrival : operation.cluster.repairs.TakeArrivals()) {
    progress_.set_moved_bytes(progress_.moved_bytes() + arrival.length);
    progress_.set_moved_blocks(progress_.moved_blocks() + 1);
    if (const auto block = shift.FindIdle(arrival.block_id))
      shift.Trim(*block, shift.Examine(*block), Replicas::Move{arrival.source, arrival.target});
  }
}

bool Foreman::AdvanceMove(Shift& shift, Operation& operation, const ClusterView& view, Move& move) const {
  const NodeView& source = view.nodes[move.source];
  const NodeView& target = view.nodes[move.target];
  if (!source.is_fresh || !target.is_fresh || !target.is_usable) move.bytes_left = 0;
  // A move ends in a deletion, which has to count on the new replica.
  if (view.HasDoubtAbout(source) || view.HasDoubtAbout(target)) return false;
  return move.candidates.Advance(operation.transaction, kSlice, [&](uint64_t block_id) {
    if (!shift.LoadOf(move.source, /*is_move=*/true) || !shift.LoadOf(move.target, /*is_move=*/true))
      return false;
    const auto block = shift.FindIdle(block_id);
    if (!block || block->record.length() > std::min(move.bytes_left, target.room)) return true;
    const Replicas replicas = shift.Examine(*block);
    const auto storage = std::ranges::find_if(
        source.storages, [&](uint32_t number) { return replicas.CanMove(number, move.target); });
    if (storage == source.storages.end()) return true;
    shift.Copy(*block, {*storage, move.target}, move_bytes_per_second_);
    move.bytes_left -= block->record.length();
    return true;
  });
}

bool Foreman::Step(Operation& operation, const ClusterView& view) {
  const std::lock_guard lock(mutex_);
  const Cluster& cluster = operation.cluster;
  if (cluster.safe_mode.is_on() || cluster.clock.Now() - moves_asked_about_ > kPatienceForBalancer)
    moves_.clear();
  if (cluster.safe_mode.is_on()) {
    operation.cluster.repairs.TakeArrivals();
    return false;
  }
  Shift shift(operation, view);
  FinishMoves(shift, operation);
  bool has_more = Repair(shift, operation);
  // The moves take turns, a few in each step.
  for (size_t turns = std::min<size_t>(moves_.size(), 4); turns > 0; --turns) {
    Move move = std::move(moves_.front());
    moves_.pop_front();
    has_more |= AdvanceMove(shift, operation, view, move);
    if (move.bytes_left != 0 && !move.candidates.is_done()) moves_.push_back(std::move(move));
  }
  return shift.Send() || has_more;
}

void Foreman::StartMoves(Operation& operation, const proto::StartMovesRequest& request) {
  const std::lock_guard lock(mutex_);
  Cluster& cluster = operation.cluster;
  if (!moves_.empty() || cluster.repairs.IsMoving())
    throw Error(ErrorCode::kAlreadyExists, "the moves of another balancer are still running");
  const auto find = [&](const std::string& uuid) {
    if (auto node = cluster.datanodes.FindNode(uuid)) return std::move(*node);
    throw Error(ErrorCode::kInvalidArgument, "there is no DataNode " + Quoted(uuid));
  };
  std::deque<Move> moves;
  for (const auto& asked : request.moves()) {
    const DataNodes::Member source = find(asked.source());
    moves.push_back({source.index, find(asked.target()).index, asked.bytes()});
    moves.back().candidates.AddStorages(source.storages);
  }
  moves_ = std::move(moves);
  move_bytes_per_second_ = request.bytes_per_second();
  moves_asked_about_ = cluster.clock.Now();
  progress_.Clear();
  cluster.repairs.Wake();
}

proto::MovesProgress Foreman::ReportMoves(Operation& operation) {
  const std::lock_guard lock(mutex_);
  moves_asked_about_ = operation.cluster.clock.Now();
  progress_.set_is_running(!moves_.empty() || operation.cluster.repairs.IsMoving());
  return progress_;
}

}  // namespace howdah::namenode
