#include "datanode/store/open_replica.h"

#include <fmt/core.h>

#include "common/error.h"

namespace howdah::datanode {
namespace {

constexpr uint64_t kPieceBytes = 256 << 10;

void ReadPiece(const OpenReplica& replica, uint64_t offset, std::string& bytes, std::string& checksums) {
  try {
    replica.Read(offset, bytes, checksums);
  } catch (const Error& error) {
    throw Error(ErrorCode::kCorrupt, error.what());
  }
  if (const auto bad = replica.kind.FindMismatch(bytes, checksums.data())) {
    throw Error(ErrorCode::kCorrupt,
                fmt::format("the bytes at offset {} do not match their checksum", offset + *bad));
  }
}

}  // namespace

OpenReplica OpenReplica::Open(Volume& volume, BlockId id, ReplicaIndex::Entry entry, Extent extent) {
  OpenReplica replica{.kind = transfer::ChunkChecksums(entry.record.checksum()),
                      .length = extent.length,
                      .contents = std::move(entry.contents),
                      .record = std::move(entry.record)};
  if (!replica.record.in_files()) {
    if (replica.contents.size() == extent.length + replica.kind.SizeFor(extent.length)) return replica;
    throw Error(ErrorCode::kCorrupt, fmt::format("the bytes of block {} in the index are damaged", id));
  }
  try {
    if (extent.length > 0) replica.files = volume.OpenForReading(id, replica.kind, extent);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNotFound) throw;
    volume.Probe();
    volume.CheckInService();
    throw Error(ErrorCode::kCorrupt, error.what());
  }
  return replica;
}

void OpenReplica::Read(uint64_t offset, std::span<char> bytes, std::string& checksums) const {
  if (files) return files->Read(offset, bytes, checksums);
  contents.copy(bytes.data(), bytes.size(), offset);
  ReadChecksums(offset, bytes.size(), checksums);
}

void OpenReplica::ReadChecksums(uint64_t offset, uint64_t size, std::string& checksums) const {
  if (files) return files->ReadChecksums(offset, size, checksums);
  checksums.assign(contents, length + kind.SizeFor(offset), kind.SizeFor(size));
}

void OpenReplica::ReadVerified(const Visitor& visit) {
  if (files) files->drop_behind = true;
  std::string bytes;
  std::string checksums;
  for (uint64_t offset = 0; offset < length; offset += bytes.size()) {
    bytes.resize(std::min(kind.RoundUp(kPieceBytes), length - offset));
    ReadPiece(*this, offset, bytes, checksums);
    visit(bytes, checksums);
  }
}

Extent OpenReplica::ExtentAt(uint64_t end) const {
  if (end == 0) return {};
  const uint64_t start = kind.RoundDown(end - 1);
  std::string chunk(std::min<uint64_t>(kind.chunk_size(), length - start), '\0');
  std::string checksum;
  ReadPiece(*this, start, chunk, checksum);
  return {end, kind.Extend(std::string_view(chunk).substr(0, end - start))};
}

}  // namespace howdah::datanode
