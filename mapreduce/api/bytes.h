// Branch-free handling of short byte strings. Keys and words are mostly shorter than 16 bytes, and a call
// to memcpy or memcmp, with its branches on the length, would cost more than all else done to them.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace howdah::mapreduce {

static_assert(std::endian::native == std::endian::little);

// A "padded" buffer may be read and written this far past its end.
inline constexpr size_t kPadding = 32;

// Whether a sanitizer watches each read. GCC and Clang say so in different ways.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool kIsSanitized = true;
#elif defined(__clang__)
inline constexpr bool kIsSanitized = __has_feature(address_sanitizer) + __has_feature(thread_sanitizer) > 0;
#else
inline constexpr bool kIsSanitized = false;
#endif

using Bytes16 = uint8_t __attribute__((vector_size(16)));
using Words2 = uint64_t __attribute__((vector_size(16)));
__extension__ using Uint128 = unsigned __int128;

template <typename T>
T Load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof(T));
  return value;
}

template <typename T>
void Store(void* to, const T& value) {
  std::memcpy(to, &value, sizeof(T));
}

[[gnu::cold, gnu::noinline, gnu::pure]] inline Bytes16 CopyFirst16(std::string_view bytes) {
  Bytes16 copy{};
  bytes.copy(reinterpret_cast<char*>(&copy), sizeof(copy));
  return copy;
}

// The first 16 bytes of any string, with zeros past its end.
[[gnu::always_inline]] inline Bytes16 LoadFirst16(std::string_view bytes) {
  const size_t size = std::min<size_t>(bytes.size(), 16);
  // Reading past the end is harmless while it stays in the page of the string's own bytes.
  const bool may_read_on = (reinterpret_cast<uintptr_t>(bytes.data()) - 1) % 4096 < 4096 - 16;
  if (kIsSanitized || !may_read_on) [[unlikely]] {
    return CopyFirst16(bytes);
  }
  const char* from = bytes.data();
  asm("" : "+r"(from));  // Hides from the optimiser which object this is.
  alignas(32) static constexpr uint64_t kOnesThenZeros[] = {~uint64_t{0}, ~uint64_t{0}, 0, 0};
  return Load<Bytes16>(from) & Load<Bytes16>(reinterpret_cast<const char*>(kOnesThenZeros) + 16 - size);
}

// One bit for each lane of a vector comparison.
template <typename Lanes>
uint32_t BitsOf(Lanes matches) {
#ifdef __SSE2__
  return _mm_movemask_epi8(std::bit_cast<__m128i>(matches));
#else
  uint32_t bits = 0;
  for (int lane = 0; lane < 16; ++lane) bits |= (matches[lane] & 1U) << lane;
  return bits;
#endif
}

// The index of the first byte for which `test` holds, or the size. `test` compares 16 bytes at once.
template <typename Test>
[[gnu::always_inline]] inline size_t FindFirst(std::string_view bytes, Test test) {
  for (size_t at = 0; at < bytes.size(); at += 16) {
    const uint32_t bits = BitsOf(test(LoadFirst16({bytes.data() + at, bytes.size() - at})));
    if (bits != 0) return std::min(bytes.size(), at + std::countr_zero(bits));
  }
  return bytes.size();
}

// Copies into a padded buffer, and returns the end of the copy.
inline char* CopyToPadded(char* to, std::string_view bytes) {
  if (bytes.size() <= 16) {
    Store(to, LoadFirst16(bytes));
  } else {
    std::memcpy(to, bytes.data(), bytes.size());
  }
  return to + bytes.size();
}

[[gnu::always_inline]] inline bool SameBytes(std::string_view left, std::string_view right) {
  if (left.size() > 16) return left == right;
  return (static_cast<uint32_t>(left.size() == right.size()) &
          static_cast<uint32_t>(BitsOf(LoadFirst16(left) == LoadFirst16(right)) == 0xFFFF)) != 0;
}

// The first 16 bytes as a number that sorts as they do.
inline Uint128 Leading16(std::string_view bytes) {
  const auto words = std::bit_cast<Words2>(LoadFirst16(bytes));
  return Uint128{__builtin_bswap64(words[0])} << 64 | __builtin_bswap64(words[1]);
}

// The first 15 bytes, then the length up to 16. Strings sort as their prefixes do, and those with equal
// prefixes are equal, unless that last byte is kPartialPrefix.
inline Uint128 SortPrefix(std::string_view bytes) {
  return (Leading16(bytes) & ~Uint128{0xFF}) | std::min<size_t>(bytes.size(), 16);
}
inline constexpr uint8_t kPartialPrefix = 16;

inline uint64_t HashWords(uint64_t first, uint64_t second) {
  const auto fold = [](uint64_t left, uint64_t right) {
    const Uint128 product = Uint128{left} * right;
    return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
  };
  return fold(fold(first ^ 0x243F6A8885A308D3, 0x9E3779B97F4A7C15) ^ second, 0xB7E151628AED2A6B);
}

// The same in every process and on every machine, as it decides which reducer gets a key.
inline uint64_t HashBytes(std::string_view bytes) {
  uint64_t hash = bytes.size();
  while (true) {
    const auto words = std::bit_cast<Words2>(LoadFirst16(bytes));
    hash = HashWords(words[0], words[1] + hash);
    if (bytes.size() <= 16) return hash;
    bytes.remove_prefix(16);
  }
}

// A reusable padded buffer.
class PaddedBytes {
 public:
  // Room for `size` bytes; the content is unspecified.
  char* Reserve(size_t size) {
    if (storage_.size() < size + kPadding) [[unlikely]] {
      storage_ = std::vector<char>(size + kPadding);
    }
    return storage_.data();
  }
  // Takes what was written from Reserve's result up to `end`.
  void EndAt(const char* end) { size_ = end - storage_.data(); }
  void Assign(std::string_view bytes) { EndAt(CopyToPadded(Reserve(bytes.size()), bytes)); }
  std::string_view view() const { return {storage_.data(), size_}; }

 private:
  std::vector<char> storage_;
  size_t size_ = 0;
};

}  // namespace howdah::mapreduce
