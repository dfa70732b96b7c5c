// A target feeds any bytes to one of our parsers. Both libFuzzer and driver.cc run the targets.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "common/error.h"
#include "common/file.h"

namespace howdah::fuzz {

using Inputs = std::vector<std::string>;

struct Target {
  std::string_view name;
  // An Error is the parser's refusal of the input. Any other exception is a fault.
  void (*parse)(std::string_view input);
  // Inputs that it accepts, from our own writers where the format has one.
  Inputs (*seeds)();

  // Whether the input was accepted. Lets a fault's exception through.
  bool Run(std::string_view input) const;
};

Target ArgumentTarget();
Target LineTarget();
Target RecordTarget();
Target ReplyTarget();
std::vector<Target> StoredTargets();
std::vector<Target> TextTargets();
std::vector<Target> WireTargets();
std::vector<Target> AllTargets();
Target FindTarget(std::string_view name);

inline void Require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(std::string("it is not so that ") + property);
}

// For a step whose refusal would be a fault, such as reading what we wrote.
template <typename Step>
auto Unfailing(const Step& step) try {
  return step();
} catch (const Error& error) {
  throw std::logic_error(std::string("sound input was refused: ") + error.what());
}

// These remove what they read from `input`, and give 0 or nothing at its end.
uint8_t TakeByte(std::string_view& input);
std::string_view TakeLine(std::string_view& input);

// A private file that never reaches a disk. Its name opens it.
File MemoryFile(std::string_view bytes);

}  // namespace howdah::fuzz
