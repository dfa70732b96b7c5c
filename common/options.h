// Command lines, on getopt_long_only: an option may start with one dash or two.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace howdah {

struct Option {
  const char* name;        // "dir", or "D"
  const char* value_name;  // "DIR"; null if it takes no value.
  const char* help;
  std::function<void(const std::string& value)> take;
};

struct Syntax {
  std::string usage;  // "howdah cluster stop [--dir DIR] [NAME...]"
  std::string description;
  std::vector<Option> options;
  bool options_come_first = false;  // Whether all that follows the first operand is an operand too.
  int refusal_status = 2;
};

// Hands each option to its `take`, and returns the operands. For --help it prints the help and exits.
std::vector<std::string> Parse(const Syntax& syntax, std::vector<std::string> arguments);

// Prints the complaint and the usage, and exits with `refusal_status`.
[[noreturn]] void RefuseUsage(const Syntax& syntax, std::string_view complaint);

// A null-terminated argv whose pointers lead into `words`.
std::vector<char*> ToArgv(std::vector<std::string>& words);

}  // namespace howdah
