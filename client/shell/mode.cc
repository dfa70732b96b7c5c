#include "client/shell/mode.h"

#include <sys/stat.h>

#include "common/text.h"

namespace howdah::shell {
namespace {

constexpr uint32_t kAllBits = 01777;
constexpr uint32_t kExecuteBits = 0111;

}  // namespace

std::optional<Mode::Change> Mode::ParseLetters(std::string_view text) {
  const size_t operation = text.find_first_not_of("ugoa");
  if (operation == std::string_view::npos || operation != text.find_first_of("+-=")) return std::nullopt;
  const std::string_view who = text.substr(0, operation);
  const std::string_view what = text.substr(operation + 1);
  if (what.find_first_not_of("rwxXt") != std::string_view::npos) return std::nullopt;
  const auto bits_if = [](std::string_view letters, char letter, uint32_t bits) {
    return letters.find(letter) == std::string_view::npos ? 0 : bits;
  };
  Change change{.operation = text[operation], .execute_if_searchable = bits_if(what, 'X', 1) != 0};
  change.who = who.empty() ? kAllBits
                           : bits_if(who, 'u', S_IRWXU) | bits_if(who, 'g', S_IRWXG) |
                                 bits_if(who, 'o', S_IRWXO | S_ISVTX) | bits_if(who, 'a', kAllBits);
  change.bits = change.who & (bits_if(what, 'r', 0444) | bits_if(what, 'w', 0222) |
                              bits_if(what, 'x', kExecuteBits) | bits_if(what, 't', S_ISVTX));
  return change;
}

std::optional<Mode> Mode::Parse(std::string_view text) {
  Mode mode;
  if (const auto octal = ToInteger<uint32_t>(text, 8); octal && *octal <= kAllBits && text.size() >= 3) {
    mode.changes_.push_back({.who = kAllBits, .bits = *octal});
    return mode;
  }
  for (const std::string_view part : Split(text, ',')) {
    const auto change = ParseLetters(Trim(part));
    if (!change) return std::nullopt;
    mode.changes_.push_back(*change);
  }
  return mode;
}

uint32_t Mode::Apply(uint32_t permission, bool is_directory) const {
  const bool searchable = is_directory || (permission & kExecuteBits) != 0;
  for (const Change& change : changes_) {
    const uint32_t named =
        change.bits | (change.execute_if_searchable && searchable ? change.who & kExecuteBits : 0);
    if (change.operation == '=') permission &= ~change.who;
    permission = change.operation == '-' ? permission & ~named : permission | named;
  }
  return permission;
}

}  // namespace howdah::shell
