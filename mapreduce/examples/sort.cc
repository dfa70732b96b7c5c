// Sorts integers, one to a line, and writes each with its rank. The parts, end to end, are in order.
#include <howdah/mapreduce.h>

using namespace howdah::mapreduce;

class Sort {
 public:
  using Key = int64_t;
  using Value = Nothing;
  static constexpr Order kOrder = Order::kAcrossPartsSplittingTies;

  explicit Sort(const TaskContext& task) : rank_(task.records_before) {}

  void Map(std::string_view line, Emitter<Sort>& out) {
    if (const auto row = ParseRow<int64_t>(line)) out.Emit(std::get<0>(*row));
  }

  void Reduce(Group<Sort>& group, Output& out) {
    for (const int64_t number : group.keys()) out.Line(++rank_, number);
  }

 private:
  uint64_t rank_;
};

int main(int argc, char** argv) { return Main<Sort>(argc, argv); }
