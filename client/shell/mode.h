// What -chmod takes: three or four octal digits, or changes such as u+x,go-w.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace howdah::shell {

class Mode {
 public:
  // Nothing if it is no mode.
  static std::optional<Mode> Parse(std::string_view text);

  uint32_t Apply(uint32_t permission, bool is_directory) const;

 private:
  // One part, such as "go-w".
  struct Change {
    uint32_t who = 0;
    char operation = '=';
    uint32_t bits = 0;
    bool execute_if_searchable = false;  // X
  };

  static std::optional<Change> ParseLetters(std::string_view text);

  std::vector<Change> changes_;
};

}  // namespace howdah::shell
