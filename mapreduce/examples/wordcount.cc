// Counts words, which end at ASCII white space.
#include <howdah/mapreduce.h>

using namespace howdah::mapreduce;

struct WordCount {
  using Key = std::string_view;
  using Value = int64_t;

  void Map(std::string_view line, Emitter<WordCount>& out) {
    ForEachWord(line, [&](std::string_view word) { out.Emit(word, 1); });
  }

  void Combine(int64_t& total, int64_t count) { total += count; }

  void Reduce(Group<WordCount>& group, Output& out) {
    int64_t total = 0;
    for (const int64_t count : group.values()) total += count;
    out.Line(group.key(), total);
  }
};

int main(int argc, char** argv) { return Main<WordCount>(argc, argv); }
