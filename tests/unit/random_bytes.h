#pragma once

#include <cstdint>
#include <cstring>
#include <random>
#include <string>

namespace howdah::test {

// The same bytes for the same seed, and a longer run starts with the shorter.
inline std::string RandomBytes(size_t size, uint64_t seed = 1) {
  std::mt19937_64 random(seed);
  std::string bytes(size + sizeof(uint64_t), '\0');
  for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
    const uint64_t word = random();
    std::memcpy(&bytes[at], &word, sizeof word);
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace howdah::test
