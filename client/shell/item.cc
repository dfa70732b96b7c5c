#include "client/shell/item.h"

#include <fmt/core.h>

#include <filesystem>

#include "common/error.h"

namespace howdah::shell {

namespace fs = std::filesystem;

std::string Item::Shown() const {
  if (spelling.relative_to.empty()) return spelling.prefix + path.location();
  return fs::path(path.location()).lexically_relative(spelling.relative_to);
}

Item Item::At(const Path& other) const { return {file_system, other, file_system->Stat(other), spelling}; }

std::vector<Item> Item::Children() const {
  std::vector<Item> children;
  for (FileStatus& child : file_system->List(path)) {
    children.push_back({file_system, child.path, std::move(child), spelling});
  }
  return children;
}

void Item::Fail(std::string_view reason) const {
  throw Error(ErrorCode::kIo, fmt::format("`{}': {}", Shown(), reason));
}

const FileStatus& Item::RequireExisting() const {
  if (!status) Fail(kNoSuchFile);
  return *status;
}

void Item::RequireFile() const {
  if (RequireExisting().is_directory) Fail("Is a directory");
}

void Item::RequireDirectory() const {
  if (!RequireExisting().is_directory) Fail("Is not a directory");
}

void Item::RequireNoLoop() const {
  std::error_code ignored;
  if (!is_local() || !fs::is_symlink(path.location(), ignored)) return;
  for (Path above = path; !above.is_root();) {
    above = above.parent();
    if (fs::equivalent(above.location(), path.location(), ignored)) Fail("Is a link to a folder above it");
  }
}

void Item::Read(const std::function<void(std::string_view)>& take) const {
  constexpr size_t kBufferBytes = 1 << 20;
  const std::unique_ptr<InputFile> file = file_system->Open(path);
  const auto buffer = std::make_unique_for_overwrite<char[]>(kBufferBytes);
  size_t count = kBufferBytes;
  for (uint64_t offset = 0; count == kBufferBytes; offset += count) {
    count = file->ReadAt(offset, {buffer.get(), kBufferBytes});
    take({buffer.get(), count});
  }
}

}  // namespace howdah::shell
