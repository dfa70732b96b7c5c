// Sorts lines by what precedes their first tab, within each part. Jobs.java has the same for Hadoop.
#include <howdah/mapreduce.h>

namespace howdah::mapreduce {
namespace {

template <typename Logic>
struct KeySort {  // NOLINT(bugprone-crtp-constructor-accessibility): the jobs are plain structs.
  using Key = std::string_view;
  using Value = std::string_view;

  void Map(std::string_view line, Emitter<Logic>& out) {
    const size_t tab = line.find('\t');
    out.Emit(line.substr(0, tab), line.substr(tab + 1));
  }

  void Reduce(Group<Logic>& group, Output& out) {
    for (const auto [key, value] : group) out.Line(key, value);
  }
};

struct InNaturalOrder : KeySort<InNaturalOrder> {};

struct ByComparator : KeySort<ByComparator> {
  static bool Less(std::string_view left, std::string_view right) { return right < left; }
};

void Drive(CommandLine& line) {
  const bool is_descending = line.arguments.front() == "keysort_descending";
  line.arguments.erase(line.arguments.begin());
  is_descending ? Run<ByComparator>(line.ToJob()) : Run<InNaturalOrder>(line.ToJob());
}

}  // namespace
}  // namespace howdah::mapreduce

int main(int argc, char** argv) {
  return howdah::mapreduce::Main(argc, argv, "keysort|keysort_descending IN OUT", howdah::mapreduce::Drive);
}
