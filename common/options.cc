#include "common/options.h"

#include <fmt/core.h>
#include <getopt.h>

#include <algorithm>
#include <cstdlib>

#include "common/text.h"

namespace howdah {
namespace {

// Codes of options start above those that getopt uses itself.
constexpr int kFirstCode = 256;

[[noreturn]] void ShowHelp(const Syntax& syntax) {
  fmt::print("Usage: {}\n\n{}\n", syntax.usage, syntax.description);
  if (!syntax.options.empty()) fmt::print("\nOptions:\n");
  for (const Option& option : syntax.options) {
    const std::string form = fmt::format("{}{} {}", option.name[1] == '\0' ? "-" : "--", option.name,
                                         option.value_name == nullptr ? "" : option.value_name);
    fmt::print("  {:<17} {}\n", form, option.help);
  }
  std::exit(0);
}

}  // namespace

std::vector<std::string> Parse(const Syntax& syntax, std::vector<std::string> arguments) {
  std::string letters = syntax.options_come_first ? "+:h" : ":h";
  std::vector<option> table = {{"help", no_argument, nullptr, 'h'}};
  std::vector<int> codes;
  for (const Option& known : syntax.options) {
    const bool has_value = known.value_name != nullptr;
    if (known.name[1] == '\0') {
      codes.push_back(known.name[0]);
      letters.append(known.name).append(has_value ? ":" : "");
    } else {
      codes.push_back(kFirstCode + static_cast<int>(codes.size()));
      table.push_back({known.name, has_value ? required_argument : no_argument, nullptr, codes.back()});
    }
  }
  table.push_back({});

  arguments.insert(arguments.begin(), "howdah");
  std::vector<char*> argv = ToArgv(arguments);
  const int argc = static_cast<int>(arguments.size());
  optind = 0;  // Starts afresh.
  for (int code = 0;
       (code = getopt_long_only(argc, argv.data(), letters.c_str(), table.data(), nullptr)) >= 0;) {
    if (code == 'h') ShowHelp(syntax);
    if (code == ':') RefuseUsage(syntax, fmt::format("{} needs a value", Printable(argv[optind - 1])));
    if (code == '?') RefuseUsage(syntax, fmt::format("unknown option {}", Quoted(argv[optind - 1])));
    syntax.options[std::ranges::find(codes, code) - codes.begin()].take(optarg == nullptr ? "" : optarg);
  }
  return {argv.begin() + optind, argv.begin() + argc};
}

void RefuseUsage(const Syntax& syntax, std::string_view complaint) {
  fmt::print(stderr, "howdah: {}\nUsage: {}\nAdd --help for more.\n", complaint, syntax.usage);
  std::exit(syntax.refusal_status);
}

std::vector<char*> ToArgv(std::vector<std::string>& words) {
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  return argv;
}

}  // namespace howdah
