#include "common/text.h"

#include <fmt/format.h>

#include <array>
#include <bit>

namespace howdah {
namespace {

// The length of the UTF-8 character at the front of `bytes`; 0 if there is none.
size_t CharacterLength(std::string_view bytes) {
  constexpr std::array<uint32_t, 5> kLeastOfLength = {0, 0, 0x80, 0x800, 0x10000};
  const size_t length = std::countl_one(static_cast<uint8_t>(bytes[0]));
  if (length == 0) return 1;
  if (length == 1 || length > 4 || length > bytes.size()) return 0;
  uint32_t code = bytes[0] & (0x7F >> length);
  for (const char next : bytes.substr(1, length - 1)) {
    if ((next & 0xC0) != 0x80) return 0;
    code = code << 6 | (next & 0x3F);
  }
  return code >= kLeastOfLength[length] && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF) ? length : 0;
}

}  // namespace

std::string Printable(std::string_view bytes) {
  std::string printable;
  while (!bytes.empty()) {
    const size_t length = CharacterLength(bytes);
    if (length == 0) {
      // fmt 9 would print another byte's number.
      printable += fmt::format("\\x{:02x}", static_cast<uint8_t>(bytes[0]));
    } else if (bytes[0] >= ' ' && bytes[0] <= '~') {
      // Quotes and backslashes stay as they are, so text that is already printable does not change.
      printable += bytes[0];
    } else {
      const std::string escaped = fmt::format("{:?}", std::string(bytes.substr(0, length)));
      printable.append(escaped, 1, escaped.size() - 2);
    }
    bytes.remove_prefix(std::max<size_t>(1, length));
  }
  return printable;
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
