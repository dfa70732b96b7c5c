#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <string_view>

namespace howdah::test {

// Seeded values that tie often, and hold the bytes that encodings trip over.
class Awkward {
 public:
  explicit Awkward(uint64_t seed) : random_(seed) {}

  uint64_t Below(uint64_t limit) { return random_() % limit; }
  uint64_t OfAnyLength() { return random_() >> Below(64); }

  std::string Text(size_t longest, std::string_view alphabet = std::string_view("\0\0\1\2a\xff", 6)) {
    std::string text(Below(longest + 1), '\0');
    for (char& byte : text) byte = alphabet[Below(alphabet.size())];
    return text;
  }

 private:
  std::mt19937_64 random_;
};

}  // namespace howdah::test
