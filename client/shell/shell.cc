#include "client/shell/shell.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "client/shell/command.h"
#include "common/text.h"

namespace howdah::shell {
namespace {

using Words = std::span<const std::string>;

constexpr int kUsageStatus = 255;
constexpr std::string_view kPrefix = "Usage: howdah dfs [-D KEY=VALUE]... [-fs URI]";
constexpr std::array kCommands = {&kCat, &kChmod, &kGet, &kLs, &kMkdir, &kMv, &kPut, &kRm, &kStat, &kTest};

std::string Take(Words& words) {
  std::string word = words.front();
  words = words.subspan(1);
  return word;
}

std::string TakeValue(Words& words, std::string_view option) {
  if (words.empty()) throw UsageError(fmt::format("The option {} needs a value", option));
  return Take(words);
}

const Command& FindCommand(std::string_view name) {
  if (name.starts_with('-')) name.remove_prefix(1);
  const auto* found = std::ranges::find(kCommands, name, &Command::name);
  if (found == kCommands.end()) throw UsageError("Unknown command");
  return **found;
}

std::string Overview() {
  std::string text = fmt::format("{}\n", kPrefix);
  for (const Command* command : kCommands) text += fmt::format("\t[-{} {}]\n", command->name, command->usage);
  return text + "\t[-help [cmd ...]]\n\t[-usage [cmd ...]]\n";
}

std::string UsageOf(const Command& command) {
  return fmt::format("{} -{} {}\n", kPrefix, command.name, command.usage);
}

std::string HelpOf(const Command& command) {
  return fmt::format("-{} {} :{}\n", command.name, command.usage, command.help);
}

void ShowHelp(Words names, std::string (*describe)(const Command&)) {
  for (const std::string& name : names) fmt::print("{}", describe(FindCommand(name)));
  if (!names.empty()) return;
  fmt::print("{}", Overview());
  if (describe == UsageOf) return;
  for (const Command* command : kCommands) fmt::print("\n{}", describe(*command));
  fmt::print("\nA path may be a pattern: * ? [a-z] [^a] {{one,two}}, with \\ to escape. Quote it.\n");
}

Config TakeGenericOptions(Words& words) {
  Config settings;
  while (!words.empty() && (words[0] == "-fs" || words[0].starts_with("-D"))) {
    const std::string option = Take(words);
    if (option == "-fs") {
      settings.Set("fs.defaultFS", TakeValue(words, option));
    } else {
      settings.Define(option == "-D" ? TakeValue(words, option) : option.substr(2));
    }
  }
  return settings;
}

// Flags end at the first operand, or at "--".
Arguments Parse(const Command& command, Words words) {
  const std::vector<std::string_view> known = Split(command.flags, ' ');
  Arguments arguments;
  while (!words.empty() && words[0].size() > 1 && words[0][0] == '-') {
    const std::string flag = words[0].substr(1);
    if (flag == "-") {
      Take(words);
      break;
    }
    const bool has_value = std::ranges::count(known, flag + "=") > 0;
    if (!has_value && (flag.ends_with('=') || std::ranges::count(known, flag) == 0)) {
      if (command.operand_may_start_with_dash) break;
      throw UsageError("Illegal option " + words[0]);
    }
    const std::string option = Take(words);
    arguments.flags[flag] = has_value ? TakeValue(words, option) : "";
  }
  if (words.size() < command.least_operands) {
    throw UsageError(
        fmt::format("Not enough arguments: expected {} but got {}", command.least_operands, words.size()));
  }
  if (words.size() > command.most_operands) {
    throw UsageError(
        fmt::format("Too many arguments: expected {} but got {}", command.most_operands, words.size()));
  }
  if (std::ranges::count(words, "") > 0) throw UsageError("An argument is empty; is a variable not set?");
  arguments.operands = words;
  return arguments;
}

}  // namespace

int RunShell(Words words, const ConfigLoader& load_config) {
  std::string name = "dfs";
  const Command* command = nullptr;
  try {
    const Config settings = TakeGenericOptions(words);
    if (words.empty()) throw UsageError("Name a command");
    name = Take(words);
    if (name == "-help" || name == "--help" || name == "-h" || name == "-usage") {
      ShowHelp(words, name == "-usage" ? UsageOf : HelpOf);
      return 0;
    }
    command = &FindCommand(name);
    if (!name.starts_with('-')) throw UsageError(fmt::format("Unknown command. Did you mean -{}?", name));
    if (!words.empty() && words[0] == "--help") {
      fmt::print("{}", HelpOf(*command));
      return 0;
    }
    const Arguments arguments = Parse(*command, words);
    Config config = load_config(/*required=*/!settings.Has("fs.defaultFS"));
    for (const auto& [key, value] : settings.entries()) config.Set(key, value);
    Session session(command->name, std::move(config));
    session.Attempt([&] { command->run(session, arguments); });
    return session.Finish();
  } catch (const UsageError& error) {
    fmt::print(stderr, "{}: {}\n{}", Printable(name), Printable(error.what()),
               command == nullptr ? Overview() : UsageOf(*command));
    return kUsageStatus;
  }
}

}  // namespace howdah::shell
