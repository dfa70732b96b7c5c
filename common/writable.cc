#include "common/writable.h"

#include <bit>

#include "common/error.h"

namespace howdah::writable {
namespace {

// A first byte below these counts the bytes that follow.
constexpr int kPositiveBase = -112;
constexpr int kNegativeBase = -120;

std::string_view Take(std::string_view& input, uint64_t count) {
  if (count > input.size()) throw Error(ErrorCode::kCorrupt, "the data ends in the middle of a value");
  const std::string_view taken = input.substr(0, count);
  input.remove_prefix(count);
  return taken;
}

}  // namespace

void AppendNumber(std::string& output, int64_t number) {
  if (number >= kPositiveBase && number <= INT8_MAX) {
    output += static_cast<char>(number);
    return;
  }
  const uint64_t magnitude = number < 0 ? ~number : number;
  const int count = static_cast<int>(std::bit_width(magnitude) + 7) / 8;
  output += static_cast<char>((number < 0 ? kNegativeBase : kPositiveBase) - count);
  for (int i = count - 1; i >= 0; --i) output += static_cast<char>(magnitude >> (8 * i));
}

void AppendText(std::string& output, std::string_view text) {
  AppendNumber(output, static_cast<int64_t>(text.size()));
  output += text;
}

int64_t TakeNumber(std::string_view& input) {
  const auto first = static_cast<int8_t>(Take(input, 1)[0]);
  if (first >= kPositiveBase) return first;
  const bool negative = first < kNegativeBase;
  uint64_t magnitude = 0;
  for (const char byte : Take(input, (negative ? kNegativeBase : kPositiveBase) - first)) {
    magnitude = magnitude << 8 | static_cast<uint8_t>(byte);
  }
  return static_cast<int64_t>(negative ? ~magnitude : magnitude);
}

std::string_view TakeText(std::string_view& input) { return Take(input, TakeNumber(input)); }

}  // namespace howdah::writable
