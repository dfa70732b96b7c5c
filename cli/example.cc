// An example is an ordinary job executable; this command only finds it.
#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <set>

#include "cli/command.h"
#include "common/error.h"
#include "common/options.h"
#include "common/text.h"

namespace howdah::cli {

int RunExample(const Invocation& invocation) {
  namespace fs = std::filesystem;
  const fs::path folder =
      fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "libexec/howdah/examples";
  std::set<std::string> names;
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(folder, missing)) names.insert(entry.path().filename());
  const std::string choice =
      names.empty() ? fmt::format("{} holds no examples; scripts/build makes them", folder.native())
                    : fmt::format("the examples are {}", fmt::join(names, ", "));

  const Syntax syntax{.usage = "howdah example NAME [-D KEY=VALUE]... IN... OUT",
                      .description = fmt::format(
                          "Runs an example job; {}.\n`howdah example NAME --help` describes one.", choice),
                      .options_come_first = true};
  std::vector<std::string> words = Parse(syntax, invocation.arguments);
  if (words.empty()) RefuseUsage(syntax, "name an example; " + choice);
  if (!names.contains(words[0])) {
    RefuseUsage(syntax, fmt::format("unknown example {}; {}", Quoted(words[0]), choice));
  }

  words[0] = folder / words[0];
  if (invocation.local) words.insert(words.begin() + 1, "--local");
  if (!invocation.config_folder.empty())
    words.insert(words.begin() + 1, {"--config", invocation.config_folder});
  execv(words[0].c_str(), ToArgv(words).data());
  ThrowErrno("run", words[0]);
}

}  // namespace howdah::cli
