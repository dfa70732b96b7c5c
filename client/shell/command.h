// What a shell command is. To add one, define it in a file of its own, and list it here and in shell.cc.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "client/shell/session.h"

namespace howdah::shell {

// A wrong command line. It ends the command, with its usage and status 255.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Arguments {
  std::map<std::string, std::string, std::less<>> flags;  // Without the dash, and with the value if any.
  std::span<const std::string> operands;

  bool Has(std::string_view flag) const { return flags.contains(flag); }
};

struct Command {
  std::string_view name;
  std::string_view usage;
  std::string_view help;
  std::string_view flags;  // Separated by blanks; "t=" takes a value.
  size_t least_operands = 1;
  size_t most_operands = SIZE_MAX;
  bool operand_may_start_with_dash = false;
  void (*run)(Session&, const Arguments&) = nullptr;
};

extern const Command kCat;
extern const Command kChmod;
extern const Command kGet;
extern const Command kLs;
extern const Command kMkdir;
extern const Command kMv;
extern const Command kPut;
extern const Command kRm;
extern const Command kStat;
extern const Command kTest;

}  // namespace howdah::shell
