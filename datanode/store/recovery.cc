#include "datanode/store/recovery.h"

#include <algorithm>

#include "common/error.h"
#include "common/log.h"
#include "common/transfer/big_endian.h"

namespace howdah::datanode {
namespace {

using transfer::ChunkChecksums;
using transfer::kChecksumBytes;

// Data is written before its checksums, so a chunk that has grown may still have the checksum of its start.
size_t MatchingPrefix(const ChunkChecksums& kind, std::string_view chunk, uint32_t checksum) {
  size_t longest = 0;
  uint32_t running = 0;
  for (size_t index = 0; index < chunk.size(); ++index) {
    running = kind.Extend(chunk.substr(index, 1), running);
    if (running == checksum) longest = index + 1;
  }
  return longest;
}

Extent IntactExtentOf(const File& data_file, const File& checksums_file, const ChunkChecksums& kind,
                      Extent durable) {
  std::string buffer(kind.RoundUp(1 << 20), '\0');
  std::string checksums(kind.SizeFor(buffer.size()), '\0');
  const auto checksum_at = [&](size_t offset) {
    return transfer::LoadBigEndian<uint32_t>(&checksums[offset / kind.chunk_size() * kChecksumBytes]);
  };
  Extent intact = durable;
  for (uint64_t offset = kind.RoundDown(durable.length);; offset += buffer.size()) {
    const size_t chunks =
        checksums_file.ReadAt(kChecksumsOffset + kind.SizeFor(offset), checksums) / kChecksumBytes;
    const std::string_view data(buffer.data(),
                                std::min(data_file.ReadAt(offset, buffer), chunks * kind.chunk_size()));
    size_t good = kind.FindMismatch(data, checksums.data()).value_or(data.size());
    if (good < data.size())
      good += MatchingPrefix(kind, data.substr(good, kind.chunk_size()), checksum_at(good));
    if (good > 0 && offset + good > intact.length) intact = {offset + good, checksum_at(good - 1)};
    if (good < buffer.size()) return intact;
  }
}

void CutTo(const WritableFiles& files, const ChunkChecksums& kind, Extent extent) {
  if (files.data.Size() > extent.length) files.data.Truncate(extent.length);
  const uint64_t checksums_end = kChecksumsOffset + kind.SizeFor(extent.length);
  files.checksums.Truncate(checksums_end);
  if (extent.length == 0) return;
  std::string last(kChecksumBytes, '\0');
  transfer::StoreBigEndian(last.data(), extent.last_checksum);
  files.checksums.WriteAt(checksums_end - kChecksumBytes, last);
}

void RecoverReplica(Volume& volume, BlockId id, const ReplicaRecord& before) {
  const ChunkChecksums kind(before.checksum());
  const WritableFiles files = volume.OpenForWriting(id, kind);
  const bool had_writer = before.state() == proto::REPLICA_AWAITING_RECOVERY;
  const Extent extent =
      had_writer ? IntactExtentOf(files.data, files.checksums, kind, ExtentOf(before)) : ExtentOf(before);
  CutTo(files, kind, extent);
  volume.SyncContents(files);
  volume.SyncNames(id);
  ReplicaRecord after = before;
  after.set_length(extent.length);
  after.set_last_checksum(extent.last_checksum);
  volume.Commit({.id = id, .before = before, .after = after, .mark = ReplicaIndex::Mark::kSettled},
                Durability::kOnDisk);
  if (!had_writer) return;
  log::Info("block {} was being written; {} bytes are intact, of which {} had been synced", id, extent.length,
            before.length());
}

void SettleAll(Volume& volume, std::span<const BlockId> ids) {
  std::vector<BlockId> strays;
  for (const BlockId id : ids) {
    const std::optional<ReplicaRecord> record = volume.index().Find(id);
    if (!record || !record->in_files()) {
      strays.push_back(id);
    } else if (record->state() == proto::REPLICA_TEMPORARY) {
      volume.Erase({{.id = id, .before = record}});
    } else if (record->state() != proto::REPLICA_CORRUPT) {
      RecoverReplica(volume, id, *record);
    }
  }
  volume.RemoveFiles(strays);
}

}  // namespace

void Settle(Volume& volume, BlockId id) { SettleAll(volume, {&id, 1}); }

Extent FindIntactExtent(const Volume& volume, BlockId id, const ReplicaRecord& record) try {
  return IntactExtentOf(File::Open(volume.DataPath(id), O_RDONLY),
                        File::Open(volume.ChecksumsPath(id), O_RDONLY), ChunkChecksums(record.checksum()),
                        ExtentOf(record));
} catch (const Error& error) {
  if (error.code() != ErrorCode::kNotFound) throw;
  return ExtentOf(record);
}

void RecoverVolume(Volume& volume) try {
  SettleAll(volume, volume.index().ListUnsettled());
} catch (const Error& error) {
  if (error.code() != ErrorCode::kNoSpace || !volume.in_service()) throw;
}

}  // namespace howdah::datanode
