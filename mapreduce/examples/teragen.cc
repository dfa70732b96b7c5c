// Writes ROWS records of 100 bytes for terasort: a random key of 10 bytes, the row's number and a filler.
// A row's bytes depend on its number alone.
#include <howdah/mapreduce.h>

using namespace howdah::mapreduce;

class TeraGen {
 public:
  using Input = RowNumbers;

  explicit TeraGen(TaskContext& task) : checksum_(task.counters("TeraSort", "CHECKSUM")) {}

  void Map(uint64_t row, Output& out) {
    std::array<char, 100> record;
    const std::array<uint64_t, 2> random = {HashWords(row, 1), HashWords(row, 2)};
    std::memcpy(record.data(), random.data(), 10);
    for (int digit = 0; digit < 16; ++digit) record[25 - digit] = "0123456789ABCDEF"[row >> 4 * digit & 15];
    std::memset(&record[26], static_cast<int>('A' + (random[1] >> 32) % 26), 72);
    std::memcpy(&record[98], "\r\n", 2);

    const std::string_view bytes(record.data(), record.size());
    checksum_ = static_cast<int64_t>(static_cast<uint64_t>(checksum_) + howdah::Crc32(bytes));
    out << bytes;
    out.EndRecord();
  }

 private:
  int64_t& checksum_;
};

int main(int argc, char** argv) {
  return Main(argc, argv, "ROWS OUT", [](const CommandLine& line) { Run<TeraGen>(line.ToJob()); });
}
