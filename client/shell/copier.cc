#include "client/shell/copier.h"

#include <fmt/core.h>

#include <filesystem>
#include <random>
#include <thread>

#include "common/text.h"

namespace howdah::shell {
namespace {

size_t Count(const Arguments& arguments, const std::string& flag, size_t fallback, size_t most) {
  if (!arguments.Has(flag)) return fallback;
  const size_t count = ToInteger<size_t>(arguments.flags.at(flag)).value_or(0);
  if (count == 0) throw UsageError(fmt::format("The option -{} takes a positive number", flag));
  return std::min(count, most);
}

// Unique, so that copies to one name never meet. Jobs skip files with Hadoop's ending.
Path TemporaryFor(const Path& path) {
  constexpr size_t kLongestStem = 200;
  const std::string_view name = path.name();
  size_t stem = std::min(name.size(), kLongestStem);
  while (stem > 0 && stem < name.size() && (name[stem] & 0xC0) == 0x80) --stem;  // Whole UTF-8 characters.
  thread_local std::mt19937_64 random(std::random_device{}());
  return path.parent() / fmt::format("{}.{:016x}._COPYING_", name.substr(0, stem), random());
}

void Preserve(const FileStatus& original, FileSystem& file_system, const Path& copy) {
  file_system.SetTimes(copy, original.modification_time_ms, original.access_time_ms);
  file_system.SetPermission(copy, original.permission);
  file_system.SetOwner(copy, original.owner, original.group);
}

}  // namespace

Copier::Copier(Session& session, const Arguments& arguments)
    : session_(session),
      arguments_(arguments),
      threads_(Count(arguments, "t", 8, 128)),
      queue_limit_(Count(arguments, "q", 1024, 65536)) {}

void Copier::Add(const Item& source, const Item& target) {
  if (source.is_directory()) return AddFolder(source, target);
  // Two sources of one name take their turns in the order given.
  if (files_.size() >= queue_limit_ || files_.contains(target.path)) Drain();
  files_.emplace(target.path, Pair{source, target});
}

void Copier::AddFolder(const Item& source, const Item& target) {
  const std::vector<Item> children = source.Children();
  if (target.status) {
    target.RequireDirectory();
  } else {
    target.file_system->CreateFolders(target.path);
  }
  session_.ForEach(children, [&](const Item& child) {
    if (child.is_directory()) child.RequireNoLoop();
    const Path path = target.path / child.path.name();
    Add(child,
        target.status ? target.At(path) : Item{target.file_system, path, std::nullopt, target.spelling});
  });
  if (arguments_.Has("p")) folders_.push_back({source, target});
}

void Copier::Drain() {
  std::vector<const Pair*> queue;
  queue.reserve(files_.size());
  for (const auto& [path, pair] : files_) queue.push_back(&pair);
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t index = 0; (index = next++) < queue.size();) {
      const Item& source = queue[index]->source;
      session_.Attempt([&] {
        Write(queue[index]->target, &*source.status, [&](const Sink& sink) { source.Read(sink); });
      });
    }
  };
  {
    std::vector<std::jthread> helpers;
    while (helpers.size() + 1 < std::min(threads_, queue.size())) helpers.emplace_back(work);
    work();
  }
  files_.clear();
  for (const Pair& folder : std::exchange(folders_, {})) {
    session_.Attempt(
        [&] { Preserve(*folder.source.status, *folder.target.file_system, folder.target.path); });
  }
}

void Copier::CopyStream(const File& source, const Item& target) const {
  Write(target, nullptr, [&](const Sink& sink) {
    std::vector<char> buffer(1 << 20);
    while (const size_t count = source.ReadSome(buffer)) sink({buffer.data(), count});
  });
}

// The path to write. A rename must never take the place of a device, or of a link such as /dev/stdout.
Path Copier::Replaceable(const Item& target) const {
  if (!target.status) return target.path;
  if (!arguments_.Has("f")) target.Fail(kFileExists);
  target.RequireFile();
  if (!target.is_local()) return target.path;
  std::error_code ignored;
  const std::filesystem::path real = std::filesystem::canonical(target.path.location(), ignored);
  if (!std::filesystem::is_regular_file(real, ignored)) target.Fail("Is not a regular file; use -cat");
  return {"file", "", real};
}

void Copier::Write(const Item& target, const FileStatus* original,
                   const std::function<void(Sink)>& produce) const {
  FileSystem& file_system = *target.file_system;
  const bool force = arguments_.Has("f");
  const bool direct = arguments_.Has("d");
  const bool preserve = arguments_.Has("p") && original != nullptr;
  const Path path = Replaceable(target);
  const Path written = direct ? path : TemporaryFor(path);
  std::unique_ptr<OutputFile> file =
      file_system.Create(written, {.overwrite = direct && force,
                                   // Private bytes stay private on the way.
                                   .permission = preserve ? std::optional(0600U) : std::nullopt,
                                   .replication = arguments_.Has("l") ? 1U : 0U});
  try {
    produce([&](std::string_view bytes) { file->Write(bytes); });
    file->Close();
    if (!direct) file_system.Rename(written, path, force ? IfExists::kReplace : IfExists::kFail);
  } catch (const Error& error) {
    file.reset();
    try {
      file_system.Delete(written, /*recursive=*/false);
    } catch (const Error&) {
      throw Error(error.code(),
                  fmt::format("{} (the unfinished {} remains)", error.what(), written.location()));
    }
    if (error.code() == ErrorCode::kAlreadyExists) target.Fail(kFileExists);
    throw;
  }
  if (preserve) Preserve(*original, file_system, path);
}

}  // namespace howdah::shell
