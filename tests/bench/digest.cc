// Usage: bench_digest any|ascending|descending|across FILE...
//
// Prints the number of lines and the sum of their hashes, which a sort must leave as they are. Fails unless
// the keys in each file have that order; "across" is ascending from the first file to the last. A key ends at
// the first blank or tab. It shares no code with the product.
#include <cstdint>
#include <fstream>
#include <iostream>
#include <string>
#include <string_view>

int main(int argc, char** argv) {
  const std::string_view order = argc > 2 ? argv[1] : "";
  if (order != "any" && order != "ascending" && order != "descending" && order != "across") {
    std::cerr << "Usage: bench_digest any|ascending|descending|across FILE...\n";
    return 2;
  }
  uint64_t lines = 0;
  uint64_t sum = 0;
  std::string last_key;
  for (int i = 2; i < argc; ++i) {
    std::ifstream file(argv[i], std::ios::binary);
    bool has_last_key = order == "across" && lines != 0;
    for (std::string line; std::getline(file, line); has_last_key = true) {
      const std::string_view key = std::string_view(line).substr(0, line.find_first_of(" \t"));
      if (order != "any" && has_last_key && (order == "descending" ? key > last_key : key < last_key)) {
        std::cerr << "bench_digest: " << argv[i] << " is out of order at the key " << key << '\n';
        return 1;
      }
      last_key = key;
      ++lines;
      sum += std::hash<std::string>()(line);
    }
    if (!file.eof()) {
      std::cerr << "bench_digest: cannot read " << argv[i] << '\n';
      return 1;
    }
  }
  std::cout << lines << ' ' << sum << '\n';
}
