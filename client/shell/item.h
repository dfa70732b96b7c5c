// A path that a shell command works on.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "client/file_system.h"

namespace howdah::shell {

// How the user wrote an argument. Paths that come from it are shown the same way.
struct Spelling {
  std::string prefix;       // "hdfs://host:port", if it was given.
  std::string relative_to;  // The working folder, if the argument was relative.
};

struct Item {
  FileSystem* file_system = nullptr;
  Path path;
  std::optional<FileStatus> status;  // Nothing if it does not exist.
  Spelling spelling;

  bool is_directory() const { return status && status->is_directory; }
  bool is_local() const { return path.scheme() == "file"; }
  std::string Shown() const;

  // Looks up another path of the same file system.
  Item At(const Path& other) const;
  std::vector<Item> Children() const;

  // Throws "`PATH': REASON".
  [[noreturn]] void Fail(std::string_view reason) const;
  const FileStatus& RequireExisting() const;
  void RequireFile() const;
  void RequireDirectory() const;
  // For walks of a tree: a symbolic link to a folder above it would never end.
  void RequireNoLoop() const;

  // Hands a file's bytes to `take`, in order.
  void Read(const std::function<void(std::string_view)>& take) const;
};

inline constexpr std::string_view kNoSuchFile = "No such file or directory";
inline constexpr std::string_view kFileExists = "File exists";

}  // namespace howdah::shell
