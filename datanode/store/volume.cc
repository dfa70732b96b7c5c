#include "datanode/store/volume.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <set>
#include <system_error>

#include "common/crash_point.h"
#include "common/error.h"
#include "common/log.h"
#include "common/text.h"
#include "common/transfer/big_endian.h"

namespace howdah::datanode {
namespace {

constexpr int kLayout = 1;
constexpr std::string_view kChecksumsMagic = "HCRC";
constexpr uint64_t kKeptForIndex = 16 << 20;
// Neighbouring ids share a folder, so that a small volume has few.
constexpr uint64_t kIdsPerRun = 256;
constexpr uint64_t kFolderCount = 4096;

std::string ChecksumsHeader(const transfer::ChunkChecksums& kind) {
  std::string header(kChecksumsMagic);
  header.resize(kChecksumsOffset);
  transfer::StoreBigEndian<uint32_t>(&header[4], kLayout);
  transfer::StoreBigEndian<uint32_t>(&header[8], kind.type());
  transfer::StoreBigEndian<uint32_t>(&header[12], kind.chunk_size());
  return header;
}

// The folder of replicas is made after the index, so where it exists an empty index would be a lie.
ReplicaIndex OpenIndex(const std::string& volume) try {
  return {volume + "/index", /*create=*/access((volume + "/replicas").c_str(), F_OK) != 0};
} catch (const Error& error) {
  throw Error(error.code(), fmt::format("{}; if the disk is sound and has room, and the other DataNodes have "
                                        "these blocks, empty {} to use it again",
                                        error.what(), volume));
}

}  // namespace

Volume::Volume(VolumeOptions options)
    : sync_(std::move(options.sync)),
      reserved_(options.reserved),
      folder_({.path = std::move(options.path),
               .role = "datanode",
               .setting = std::string(kDataFolderSetting),
               .layout = kLayout}),
      index_(OpenIndex(folder_.path())) {
  CreateFolders(folder_.path() + "/replicas");
  // The last run may have died between making a folder and syncing its name.
  SyncFolder(folder_.path() + "/replicas");
  SyncFolder(folder_.path());
}

proto::StorageReport Volume::Report() const {
  proto::StorageReport report;
  report.set_storage_id(folder_.storage_id());
  struct statvfs disk{};
  report.set_failed(!in_service_);
  if (report.failed() || statvfs(folder_.path().c_str(), &disk) != 0) return report;
  const auto less = [](uint64_t bytes, uint64_t kept) { return bytes - std::min(bytes, kept); };
  report.set_reserved(reserved_);
  report.set_capacity(less(disk.f_blocks * disk.f_frsize, reserved_));
  const uint64_t free = index_.is_full() ? 0 : disk.f_bavail * disk.f_frsize;
  report.set_remaining(less(less(free, reserved_), kKeptForIndex));
  report.set_used(index_.replica_bytes());
  report.set_replica_count(index_.replica_count());
  return report;
}

void Volume::CheckInService() const {
  if (in_service_) return;
  throw Error(ErrorCode::kIo, fmt::format("the volume {} is out of service after a failure of its disk; "
                                          "check the disk and restart the DataNode",
                                          folder_.path()));
}

void Volume::CheckSpace() const {
  CheckInService();
  if (Report().remaining() > 0) return;
  throw Error(ErrorCode::kNoSpace,
              fmt::format("no space is left in {}, beyond the {} kept for its index and the {} of "
                          "dfs.datanode.du.reserved; delete files or add a DataNode",
                          folder_.path(), HumanBytes(kKeptForIndex), HumanBytes(reserved_)));
}

bool Volume::Resume() try { return in_service_ && index_.Resume(); } catch (const std::exception& error) {
  Retire(error.what());
  return false;
}

void Volume::Commit(std::span<const ReplicaIndex::Change> changes, Durability durability) {
  CheckInService();
  try {
    index_.Apply(changes, durability);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNoSpace) Retire(error.what());
    throw;
  }
}

void Volume::Rewrite(BlockId id, const ReplicaIndex::Entry& entry, const ReplicaRecord& after) {
  Commit({.id = id, .before = entry.record, .after = after, .contents = entry.contents}, Durability::kOnDisk);
}

void Volume::Erase(std::vector<ReplicaIndex::Change> changes) {
  if (changes.empty()) return;
  std::vector<BlockId> in_files;
  for (ReplicaIndex::Change& change : changes) {
    if (!change.before || !change.before->in_files()) continue;
    change.mark = ReplicaIndex::Mark::kUnsettled;
    in_files.push_back(change.id);
  }
  Commit(changes, Durability::kOnDisk);
  RemoveFiles(in_files);
}

void Volume::StoreNote(std::string_view name, const google::protobuf::MessageLite& note,
                       Durability durability) {
  SyncOrRetire([&] { index_.StoreNote(name, note, durability); });
}

std::vector<std::pair<BlockId, ReplicaRecord>> Volume::List(BlockId first, size_t limit) {
  try {
    return index_.List(first, limit);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCorrupt) Retire(error.what());
    throw;
  }
}

void Volume::Probe() {
  const std::string path = folder_.path() + "/replicas";
  if (access(path.c_str(), R_OK | W_OK | X_OK) == 0) return;
  Retire(fmt::format("cannot use {}: {}", path, std::generic_category().message(errno)));
}

void Volume::Retire(std::string_view cause) {
  if (!in_service_.exchange(false)) return;
  log::Failure("{}; the volume {} is now out of service: check its disk and restart the DataNode", cause,
               folder_.path());
}

std::string Volume::FolderOf(BlockId id) const {
  return fmt::format("{}/replicas/{:03x}", folder_.path(), id / kIdsPerRun % kFolderCount);
}

std::string Volume::DataPath(BlockId id) const { return fmt::format("{}/{}.data", FolderOf(id), id); }

std::string Volume::ChecksumsPath(BlockId id) const { return fmt::format("{}/{}.crc", FolderOf(id), id); }

WritableFiles Volume::OpenForWriting(BlockId id, const transfer::ChunkChecksums& kind) {
  {
    const std::lock_guard lock(creating_folder_);
    if (const std::string folder = FolderOf(id); mkdir(folder.c_str(), 0700) == 0) {
      SyncOrRetire([&] { SyncFolder(folder_.path() + "/replicas"); });
    } else if (errno != EEXIST) {
      ThrowErrno("create", folder);
    }
  }
  const std::string path = DataPath(id);
  WritableFiles files{.data = File::Open(path, O_RDWR | O_CREAT),
                      .direct = File(open(path.c_str(), O_WRONLY | O_DIRECT | O_CLOEXEC), path),
                      .checksums = File::Open(ChecksumsPath(id), O_RDWR | O_CREAT)};
  files.checksums.WriteAt(0, ChecksumsHeader(kind));
  return files;
}

transfer::ReplicaFiles Volume::OpenForReading(BlockId id, const transfer::ChunkChecksums& kind,
                                              Extent extent) const {
  transfer::ReplicaFiles files{.data = File::Open(DataPath(id), O_RDONLY),
                               .checksums = File::Open(ChecksumsPath(id), O_RDONLY),
                               .checksums_offset = kChecksumsOffset,
                               .kind = kind,
                               .length = extent.length,
                               .last_checksum = extent.last_checksum};
  const auto require = [](const File& file, uint64_t needed) {
    if (const uint64_t size = file.Size(); size < needed) {
      throw Error(ErrorCode::kCorrupt,
                  fmt::format("{} has been cut short, to {} of its {} bytes", file.name(), size, needed));
    }
  };
  require(files.data, extent.length);
  require(files.checksums, kChecksumsOffset + kind.SizeFor(extent.length));
  return files;
}

void Volume::SyncContents(const WritableFiles& files) {
  const auto start = std::chrono::steady_clock::now();
  syncs_->Begin();
  // Started first, the checksums reach the disk while the data's sync waits, and share its journal commit.
  sync_file_range(files.checksums.descriptor(), 0, 0, SYNC_FILE_RANGE_WRITE);
  SyncOrRetire([&] {
    sync_(files.data);
    sync_(files.checksums);
  });
  syncs_->End(std::chrono::steady_clock::now() - start);
}

void Volume::SyncEntries(const std::string& path) {
  const File folder = File::Open(path, O_RDONLY | O_DIRECTORY);
  SyncOrRetire([&] { sync_(folder); });
}

void Volume::RemoveFiles(std::span<const BlockId> ids) {
  if (ids.empty()) return;
  CrashPoint("datanode-before-unlink");
  std::set<std::string> folders;
  std::vector<ReplicaIndex::Change> settled;
  for (const BlockId id : ids) {
    for (const std::string& path : {DataPath(id), ChecksumsPath(id)}) {
      if (unlink(path.c_str()) != 0 && errno != ENOENT) ThrowErrno("delete", path);
    }
    folders.insert(FolderOf(id));
    settled.push_back({.id = id, .mark = ReplicaIndex::Mark::kSettled});
  }
  for (const std::string& path : folders) {
    if (access(path.c_str(), F_OK) == 0) SyncEntries(path);
  }
  Commit(settled, Durability::kSurvivesProcess);
}

void Volume::SyncOrRetire(const std::function<void()>& sync) {
  CheckInService();
  try {
    sync();
  } catch (const Error& error) {
    Retire(error.what());
    throw;
  }
}

}  // namespace howdah::datanode
