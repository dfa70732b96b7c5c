// Lists each key's numbers in ascending order: "b 5", "a 2", "b 3" become "a<TAB>2" and "b<TAB>3,5".
#include <howdah/mapreduce.h>

using namespace howdah::mapreduce;

struct SecondarySort {
  // The engine sorts by the whole key, so the numbers arrive in order...
  using Key = std::tuple<std::string_view, int64_t>;
  using Value = Nothing;
  // ...but it partitions and groups by the first field alone.
  static constexpr int kGroupFields = 1;

  void Map(std::string_view line, Emitter<SecondarySort>& out) {
    if (const auto row = ParseRow<std::string_view, int64_t>(line)) out.Emit(*row);
  }

  void Reduce(Group<SecondarySort>& group, Output& out) {
    out << std::get<0>(group.key());
    char separator = '\t';
    for (const auto [name, number] : group.keys()) {
      out << separator << number;
      separator = ',';
    }
    out.EndLine();
  }
};

int main(int argc, char** argv) { return Main<SecondarySort>(argc, argv); }
