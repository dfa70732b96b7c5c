#include "common/text.h"

#include <fmt/format.h>

#include <array>

namespace howdah {

std::string Printable(std::string_view bytes) {
  // Quotes and backslashes stay as they are, so text that is already printable does not change.
  std::string printable;
  while (true) {
    const size_t plain = std::min(bytes.size(), bytes.find_first_of("\"\\"));
    const std::string escaped = fmt::format("{:?}", bytes.substr(0, plain));
    printable.append(escaped, 1, escaped.size() - 2);
    if (plain == bytes.size()) return printable;
    printable += bytes[plain];
    bytes.remove_prefix(plain + 1);
  }
}

std::string Quoted(std::string_view bytes, size_t limit) {
  return fmt::format("\"{}\"{}", Printable(bytes.substr(0, limit)), bytes.size() > limit ? "..." : "");
}

std::string_view Trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::vector<std::string_view> Split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (size_t end = 0; (end = text.find(separator)) != std::string_view::npos; text.remove_prefix(end + 1)) {
    pieces.push_back(text.substr(0, end));
  }
  pieces.push_back(text);
  return pieces;
}

std::string HumanBytes(uint64_t bytes) {
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  if (bytes < 1024) return fmt::format("{} B", bytes);
  double amount = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; amount >= 1024; amount /= 1024) ++unit;
  return fmt::format("{:.4g} {}", amount, kUnits[unit]);
}

}  // namespace howdah
