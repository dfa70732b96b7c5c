#include "tests/fuzz/target.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include <cstdlib>

namespace howdah::fuzz {

bool Target::Run(std::string_view input) const try {
  parse(input);
  return true;
} catch (const Error&) {
  return false;
}

std::vector<Target> AllTargets() {
  std::vector<Target> all;
  for (const auto& group : {WireTargets(), StoredTargets(), TextTargets()})
    all.insert(all.end(), group.begin(), group.end());
  all.insert(all.end(), {ReplyTarget(), LineTarget(), RecordTarget(), ArgumentTarget()});
  return all;
}

Target FindTarget(std::string_view name) {
  for (const Target& target : AllTargets()) {
    if (target.name == name) return target;
  }
  throw std::invalid_argument("there is no target called " + std::string(name));
}

uint8_t TakeByte(std::string_view& input) {
  if (input.empty()) return 0;
  const uint8_t byte = input.front();
  input.remove_prefix(1);
  return byte;
}

std::string_view TakeLine(std::string_view& input) {
  const std::string_view line = input.substr(0, input.find('\n'));
  input.remove_prefix(line.size());
  TakeByte(input);
  return line;
}

File MemoryFile(std::string_view bytes) {
  const int descriptor = memfd_create("input", MFD_CLOEXEC);
  if (descriptor < 0 || fchmod(descriptor, 0600) != 0) throw std::runtime_error("cannot make a memory file");
  File file(descriptor, "/proc/self/fd/" + std::to_string(descriptor));
  file.Write(bytes);
  return file;
}

}  // namespace howdah::fuzz

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  static const howdah::fuzz::Target target = [] {
    const char* name = std::getenv("HOWDAH_FUZZ_TARGET");
    return howdah::fuzz::FindTarget(name == nullptr ? "$HOWDAH_FUZZ_TARGET" : name);
  }();
  target.Run({bytes, size});
  return 0;
}
