// The local file layer: whole reads and writes, explicit syncs, and errors that name the file.
#pragma once

#include <fcntl.h>

#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace howdah {

// Owns a descriptor. Threads may share one for ReadAt, WriteAt and Sync.
class File {
 public:
  File() = default;
  // Adopts `descriptor`; `name` is for messages.
  File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
  File(File&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}
  File& operator=(File&& other) noexcept;
  ~File();

  // As open(2), always close-on-exec.
  static File Open(const std::string& path, int flags, mode_t mode = 0600);

  // Fills `buffer`, unless the file ends first. Returns the count.
  size_t ReadAt(uint64_t offset, std::span<char> buffer) const;
  // One read(2), for pipes. Returns 0 at the end.
  size_t ReadSome(std::span<char> buffer) const;
  std::string ReadToEnd() const;

  void Write(std::string_view bytes) const;
  void WriteAt(uint64_t offset, std::string_view bytes) const;
  void Truncate(uint64_t size) const;
  // Puts the bytes and the size on disk. After a failure their state is unknown: do not try again.
  void Sync() const;
  uint64_t Size() const;

  bool is_open() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }
  const std::string& name() const { return name_; }

 private:
  int descriptor_ = -1;
  std::string name_;
};

// Whether a read of `descriptor` would return at once, after waiting at most `patience` for that.
bool WaitReadable(int descriptor, std::chrono::milliseconds patience);

std::string ReadFile(const std::string& path);

// After a crash, `path` has its old content or all of `bytes`; after a return, `bytes`.
void WriteFileDurably(const std::string& path, std::string_view bytes, mode_t mode = 0600);

// Puts the folder's entries on disk.
void SyncFolder(const std::string& path);

// Creates `path` and its missing parents, durably. `mode` is for `path` alone.
void CreateFolders(const std::string& path, mode_t mode = 0777);

}  // namespace howdah
