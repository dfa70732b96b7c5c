#pragma once

#include <charconv>
#include <concepts>

#include "client/file_system.h"
#include "mapreduce/api/codec.h"
#include "mapreduce/api/mapped_memory.h"

namespace howdah::mapreduce {

// A task's part file. Strings are written as they are, and numbers in decimal.
class Output {
 public:
  explicit Output(OutputFile& file);

  // A whole line, with tabs between its fields.
  template <typename First, typename... Rest>
  void Line(const First& first, const Rest&... rest) {
    *this << first;
    ((*this << '\t' << rest), ...);
    EndLine();
  }
  // Ends a line that was written piece by piece. A line may be longer than memory.
  void EndLine() {
    *this << '\n';
    EndRecord();
  }
  // Counts a record that needs no line end.
  void EndRecord() { ++records_; }

  Output& operator<<(std::string_view bytes) {
    if (bytes.size() > static_cast<size_t>(limit_ - free_)) [[unlikely]] {
      WriteAcrossLimit(bytes);
      return *this;
    }
    return Advance(CopyToPadded(free_, bytes));
  }
  Output& operator<<(char byte) {
    *free_ = byte;
    return Advance(free_ + 1);
  }
  template <std::integral Integer>
  Output& operator<<(Integer number) {
    const auto bits = static_cast<uint64_t>(+number);
    const bool negative = std::is_signed_v<Integer> && bits >> 63 != 0;
    *free_ = '-';
    return Advance(WriteDecimal(free_ + negative, negative ? 0 - bits : bits));
  }
  // The shortest text that reads back as the same number.
  template <std::floating_point Float>
  Output& operator<<(Float number) {
    return Advance(std::to_chars(free_, free_ + kPadding, number).ptr);
  }
  template <typename T>
  Output& operator<<(const Descending<T>& field) {
    return *this << field.value;
  }

  // For the engine: writes the rest, and closes the file.
  void Close();
  uint64_t records() const { return records_; }
  uint64_t bytes() const { return bytes_; }

 private:
  // The digits of a number below 10^8, one to a byte. Each step halves the width of all lanes at once.
  static uint64_t EightDigits(uint64_t number) {
    const uint64_t fours = number / 10'000 | (number % 10'000) << 32;
    const uint64_t hundreds = (fours * 10'486 >> 20) & 0x0000'007F'0000'007F;
    const uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    const uint64_t tens = (twos * 103 >> 10) & 0x000F'000F'000F'000F;
    return tens | (twos - tens * 10) << 8;
  }

  // Three times as fast as std::to_chars, which is most of the time of a reducer that writes numbers.
  static char* WriteDecimal(char* out, uint64_t number) {
    constexpr uint64_t kGroup = 100'000'000;
    constexpr uint64_t kZeros = 0x3030'3030'3030'3030;
    const auto leading = [&](uint64_t group) {
      const uint64_t digits = EightDigits(group);
      const int zeros = std::countr_zero(digits | uint64_t{1} << 56) / 8;
      Store(out, (digits | kZeros) >> (8 * zeros));
      out += 8 - zeros;
    };
    const auto following = [&](uint64_t group) {
      Store(out, EightDigits(group) | kZeros);
      out += 8;
    };
    if (number < kGroup) {
      leading(number);
      return out;
    }
    if (number < kGroup * kGroup) {
      leading(number / kGroup);
    } else {
      leading(number / kGroup / kGroup);
      following(number / kGroup % kGroup);
    }
    following(number % kGroup);
    return out;
  }

  Output& Advance(char* end) {
    free_ = end;
    if (end >= limit_) [[unlikely]] {
      WriteFullBuffer();
    }
    return *this;
  }
  void WriteFullBuffer();
  void WriteAcrossLimit(std::string_view bytes);

  OutputFile& file_;
  MappedMemory buffer_;
  char* free_;  // Always before the limit, so the padding has room for any number.
  char* limit_;
  uint64_t records_ = 0;
  uint64_t bytes_ = 0;
};

}  // namespace howdah::mapreduce
