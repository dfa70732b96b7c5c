// Sorts records of 100 bytes by their first 10. The parts, end to end, are in order.
#include <howdah/mapreduce.h>

using namespace howdah::mapreduce;

struct TeraSort {
  using Input = FixedRecords<100>;
  using Key = std::string_view;
  using Value = std::string_view;
  static constexpr Order kOrder = Order::kAcrossPartsSplittingTies;

  void Map(std::string_view record, Emitter<TeraSort>& out) {
    out.Emit(record.substr(0, 10), record.substr(10));
  }

  void Reduce(Group<TeraSort>& group, Output& out) {
    for (const auto [key, value] : group) {
      out << key << value;
      out.EndRecord();
    }
  }
};

int main(int argc, char** argv) { return Main<TeraSort>(argc, argv); }
