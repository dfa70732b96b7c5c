// Small helpers for text that comes from users or goes to them.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace howdah {

// `bytes` made safe for one line of a terminal or log: control characters and invalid UTF-8 are escaped.
std::string Printable(std::string_view bytes);

// Printable, in double quotes, and cut short with "..." after `limit` bytes.
std::string Quoted(std::string_view bytes, size_t limit = 200);

std::string_view Trim(std::string_view text);

// The pieces between separators, empty ones included.
std::vector<std::string_view> Split(std::string_view text, char separator);

// "1.5 GiB"
std::string HumanBytes(uint64_t bytes);

// The number that is the whole of `text`, if it is one and fits.
template <typename Integer>
std::optional<Integer> ToInteger(std::string_view text, int base = 10) {
  Integer value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace howdah
