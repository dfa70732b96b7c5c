// One folder of replicas, usually a disk. Every sync goes through here, and the first that fails takes the
// volume out of service until the DataNode restarts. A full disk does not. Threads may share one.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "common/data_folder.h"
#include "common/file.h"
#include "common/metrics/timer.h"
#include "common/transfer/replica_files.h"
#include "datanode/store/replica_index.h"

namespace howdah::datanode {

inline constexpr std::string_view kDataFolderSetting = "dfs.datanode.data.dir";
// Where the first chunk's checksum is in a replica's checksum file.
inline constexpr uint64_t kChecksumsOffset = 16;

// How far a replica reaches.
struct Extent {
  uint64_t length = 0;
  uint32_t last_checksum = 0;
};

inline Extent ExtentOf(const ReplicaRecord& record) { return {record.length(), record.last_checksum()}; }

// A replica's files, open for writing.
struct WritableFiles {
  File data;
  File direct;  // The data again, with O_DIRECT; not open if the file system refuses that.
  File checksums;
};

struct VolumeOptions {
  std::string path;
  uint64_t reserved = 0;  // Bytes of the disk to leave to other programs.
  std::function<void(const File&)> sync = &File::Sync;
};

class Volume {
 public:
  // Claims the folder, as DataFolder does.
  explicit Volume(VolumeOptions options);

  DataFolder& folder() { return folder_; }
  const ReplicaIndex& index() const { return index_; }
  proto::StorageReport Report() const;
  // Of SyncContents.
  const metrics::Timer& syncs() const { return *syncs_; }

  bool in_service() const { return in_service_; }
  void CheckInService() const;
  // Takes the volume out of service if its folder has vanished or cannot be read.
  void Probe();
  void Retire(std::string_view cause);
  // Throws kNoSpace when so little is left that the index might be unable to record a deletion.
  void CheckSpace() const;

  // As the index's.
  bool Resume();

  // These throw kNoSpace while the index is full.
  void Commit(std::span<const ReplicaIndex::Change> changes, Durability durability);
  void Commit(const ReplicaIndex::Change& change, Durability durability) { Commit({&change, 1}, durability); }
  // Changes only the record, on disk.
  void Rewrite(BlockId id, const ReplicaIndex::Entry& entry, const ReplicaRecord& after);
  // Deletes the records, on disk, and then the files. Each change has only `id` and `before`.
  void Erase(std::vector<ReplicaIndex::Change> changes);
  void StoreNote(std::string_view name, const google::protobuf::MessageLite& note, Durability durability);
  // As the index's. A volume that cannot tell what it holds goes out of service.
  std::vector<std::pair<BlockId, ReplicaRecord>> List(BlockId first, size_t limit);

  std::string DataPath(BlockId id) const;
  std::string ChecksumsPath(BlockId id) const;
  // Opens the files, and creates those that are missing. The replica must be marked unsettled, on disk.
  WritableFiles OpenForWriting(BlockId id, const transfer::ChunkChecksums& kind);
  // Throws kNotFound for a missing file, and kCorrupt for one that is shorter than `extent` needs.
  transfer::ReplicaFiles OpenForReading(BlockId id, const transfer::ChunkChecksums& kind,
                                        Extent extent) const;
  void SyncContents(const WritableFiles& files);
  void SyncNames(BlockId id) { SyncEntries(FolderOf(id)); }
  // Deletes the files of unsettled replicas whose records have none, and settles them.
  void RemoveFiles(std::span<const BlockId> ids);

 private:
  std::string FolderOf(BlockId id) const;
  void SyncEntries(const std::string& path);
  void SyncOrRetire(const std::function<void()>& sync);

  const std::function<void(const File&)> sync_;
  const uint64_t reserved_;
  DataFolder folder_;
  ReplicaIndex index_;
  std::atomic<bool> in_service_ = true;
  std::mutex creating_folder_;
  const std::unique_ptr<metrics::Timer> syncs_ = std::make_unique<metrics::Timer>();
};

}  // namespace howdah::datanode
