// Gives the orders that meet blocks' needs, the most urgent first, and those of the balancer's moves.
#pragma once

#include <map>

#include "namenode/blocks/needs.h"
#include "namenode/blocks/survey.h"

namespace howdah::namenode {

// Threads may share it. Each method is called inside a transaction.
class Foreman {
 public:
  Foreman();

  // One slice. Returns whether the next should follow soon.
  bool Step(Operation& operation, const ClusterView& view);

  void StartMoves(Operation& operation, const proto::StartMovesRequest& request);
  proto::MovesProgress ReportMoves(Operation& operation);

 private:
  class Shift;

  struct Move {
    uint32_t source = 0;  // Nodes.
    uint32_t target = 0;
    uint64_t bytes_left = 0;
    Survey candidates;
  };

  // Each is walked round and round, so blocks that cannot be helped now do not hide those behind them.
  struct Queue {
    Survey pass;
    Clock::Instant started;
    Clock::Instant hurry_from;  // Passes in a hurry have pauses between them.
  };

  // These two return whether they were cut short only by the size of a slice.
  bool Repair(Shift& shift, Operation& operation);
  bool AdvanceMove(Shift& shift, Operation& operation, const ClusterView& view, Move& move) const;
  void FinishMoves(Shift& shift, Operation& operation);

  std::mutex mutex_;
  std::minstd_rand random_;
  std::map<Need, Queue> queues_;
  std::deque<Move> moves_;
  uint64_t move_bytes_per_second_ = 0;
  Clock::Instant moves_asked_about_;
  proto::MovesProgress progress_;
};

}  // namespace howdah::namenode
