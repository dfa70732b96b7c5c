#include "client/hdfs/input_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "client/hdfs/file_blocks.h"
#include "client/hdfs/replica_reader.h"
#include "common/log.h"
#include "common/proto/client_protocol.pb.h"
#include "common/text.h"

namespace howdah::hdfs {
namespace {

// Reads of this size and up go straight into the caller's memory; smaller ones share a window.
constexpr uint64_t kWindowBytes = 64 << 10;
// Each holds two descriptors.
constexpr size_t kMostOpenReplicas = 32;

// AMD's Zen 3 copies at a fifth of its speed to 1 to 31 bytes further into a page than the source, and that
// is where malloc puts a large buffer. So the kernel copies to a little further on, and the bytes are moved
// back.
size_t ReadIntoCallers(ReplicaReader& reader, uint64_t offset, std::span<char> buffer) {
  constexpr size_t kPage = 4096;
  constexpr size_t kGap = 32;
  const transfer::ChunkChecksums& kind = reader.kind();
  const size_t ahead = (reinterpret_cast<uintptr_t>(buffer.data()) - offset) % kPage;
  const bool needs_gap = ahead != 0 && ahead < kGap && buffer.size() >= kGap + kind.chunk_size();
  const std::span<char> room = buffer.subspan(needs_gap ? kGap : 0);
  const size_t count = reader.ReadChunks(offset, room.first(kind.RoundDown(room.size())));
  if (needs_gap) std::memmove(buffer.data(), room.data(), count);
  return count;
}

class HdfsInputFile final : public InputFile {
 public:
  HdfsInputFile(Cluster& cluster, Path path)
      : cluster_(cluster), path_(std::move(path)), blocks_(ListBlocks(cluster_, path_)) {}

  uint64_t size() const override {
    return blocks_.empty() ? 0 : blocks_.back().offset() + blocks_.back().block().length();
  }

  size_t ReadAt(uint64_t offset, std::span<char> buffer) override {
    if (offset >= size()) return 0;
    buffer = buffer.first(std::min(buffer.size(), size() - offset));
    sequential_ = offset == next_offset_;
    for (size_t done = 0; done < buffer.size();) done += ReadSome(offset + done, buffer.subspan(done));
    next_offset_ = offset + buffer.size();
    return buffer.size();
  }

 private:
  struct OpenReplica {
    proto::DataNodeInfo node;
    std::unique_ptr<ReplicaReader> reader;
  };

  // A read that lies within one block.
  struct Piece {
    proto::LocatedBlock& block;
    uint64_t offset;  // In the block.
    std::span<char> buffer;
  };

  using Failures = std::map<std::string, Error>;  // By DataNode.

  size_t ReadSome(uint64_t offset, std::span<char> buffer) {
    if (offset >= window_offset_ && offset - window_offset_ < window_size_)
      return CopyFromWindow(offset, buffer);
    proto::LocatedBlock& block =
        *std::prev(std::ranges::upper_bound(blocks_, offset, {}, &proto::LocatedBlock::offset));
    const uint64_t in_block = offset - block.offset();
    const Piece piece{block, in_block,
                      buffer.first(std::min(buffer.size(), block.block().length() - in_block))};

    Failures failures;
    if (const auto count = ReadFromOpenReplica(piece, failures)) return *count;
    if (const auto count = ReadFromAnyReplica(piece, failures)) return *count;
    // The token may have expired, or the replicas moved.
    const std::string stale = Refresh(block);
    if (stale.empty()) {
      std::erase_if(failures,
                    [](const auto& failure) { return failure.second.code() == ErrorCode::kInvalidToken; });
      if (const auto count = ReadFromAnyReplica(piece, failures)) return *count;
    }
    throw Unreadable(block, failures, stale);
  }

  std::optional<size_t> ReadFromOpenReplica(const Piece& piece, Failures& failures) {
    const auto open = open_.find(piece.block.block().id());
    if (open == open_.end() || !open->second.reader->Reaches(piece.offset)) return std::nullopt;
    try {
      return ReadWith(*open->second.reader, piece);
    } catch (const Error& error) {
      // A DataNode drops a stream that lies idle, and a truncation makes open files look damaged. So those
      // deserve a second try.
      if (error.code() != ErrorCode::kUnavailable && error.code() != ErrorCode::kCorrupt)
        NoteFailure(piece.block, open->second.node, error, failures);
      open_.erase(open);
      return std::nullopt;
    }
  }

  std::optional<size_t> ReadFromAnyReplica(const Piece& piece, Failures& failures) {
    std::ranges::stable_partition(*piece.block.mutable_nodes(), [this](const proto::DataNodeInfo& node) {
      return !suspects_.contains(node.id().uuid());
    });
    const uint64_t end = sequential_ ? piece.block.block().length() : piece.offset + piece.buffer.size();
    for (const proto::DataNodeInfo& node : piece.block.nodes()) {
      if (failures.contains(transfer::AddressOf(node.id()))) continue;
      try {
        auto reader = ReplicaReader::Open(cluster_, piece.block, node.id(), piece.offset, end);
        const size_t count = ReadWith(*reader, piece);
        Remember(piece.block.block().id(), {node, std::move(reader)});
        return count;
      } catch (const Error& error) {
        NoteFailure(piece.block, node, error, failures);
      }
    }
    return std::nullopt;
  }

  size_t ReadWith(ReplicaReader& reader, const Piece& piece) {
    const transfer::ChunkChecksums& kind = reader.kind();
    const uint64_t start = kind.RoundDown(piece.offset);
    const bool is_large = kind.RoundDown(piece.buffer.size()) >= kWindowBytes;
    if (is_large && start == piece.offset) return ReadIntoCallers(reader, start, piece.buffer);

    // A large read needs the window only to get to the start of a chunk.
    const uint64_t wanted = is_large ? 1 : sequential_ ? kWindowBytes : piece.buffer.size();
    const size_t size = kind.RoundUp(piece.offset + wanted) - start;
    if (window_.size() < size) window_.resize(size);
    window_size_ = 0;
    const size_t count = reader.ReadChunks(start, {window_.data(), size});
    window_offset_ = piece.block.offset() + start;
    window_size_ = std::min(count, piece.block.block().length() - start);
    return CopyFromWindow(piece.block.offset() + piece.offset, piece.buffer);
  }

  size_t CopyFromWindow(uint64_t offset, std::span<char> buffer) const {
    return std::string_view(window_.data(), window_size_)
        .copy(buffer.data(), buffer.size(), offset - window_offset_);
  }

  // Random reads come back to a local replica; nothing comes back to a stream, or to a block that is behind
  // it.
  void Remember(uint64_t block_id, OpenReplica replica) {
    std::erase_if(open_, [this](const auto& open) { return sequential_ || open.second.reader->is_stream(); });
    if (open_.size() == kMostOpenReplicas) open_.erase(open_.begin());
    open_.insert_or_assign(block_id, std::move(replica));
  }

  void NoteFailure(const proto::LocatedBlock& block, const proto::DataNodeInfo& node, const Error& error,
                   Failures& failures) {
    failures.insert_or_assign(transfer::AddressOf(node.id()), error);
    if (error.code() != ErrorCode::kInvalidToken) suspects_.insert(node.id().uuid());
    // kIo may be a bad sector under a local read. The DataNode checks before anything is believed.
    if (error.code() == ErrorCode::kCorrupt || error.code() == ErrorCode::kIo)
      ReportCorrupt(block, node, error);
  }

  void ReportCorrupt(const proto::LocatedBlock& block, const proto::DataNodeInfo& node, const Error& cause) {
    log::Warning("block {} of {} seems corrupt at DataNode {}: {}", block.block().id(), path_.ToString(),
                 transfer::AddressOf(node.id()), cause.what());
    proto::ReportBadBlocksRequest request;
    proto::LocatedBlock& bad = *request.add_blocks();
    *bad.mutable_block() = block.block();
    bad.set_offset(block.offset());
    bad.set_corrupt(true);
    *bad.mutable_token() = block.token();
    *bad.add_nodes() = node;
    try {
      cluster_.namenode().Call<proto::Nothing>("reportBadBlocks", request);
    } catch (const Error& error) {
      log::Warning("cannot report that: {}", error.what());
    }
  }

  // Fetches the block's token and nodes again. Returns why it could not, or nothing.
  std::string Refresh(proto::LocatedBlock& block) {
    proto::GetBlockLocationsRequest request;
    request.set_path(path_.location());
    request.set_offset(block.offset());
    request.set_length(1);
    proto::LocatedBlocks fresh;
    try {
      fresh = cluster_.Call<proto::GetBlockLocationsResponse>("getBlockLocations", request).locations();
    } catch (const Error& error) {
      return error.what();
    }
    if (fresh.has_last_block()) *fresh.add_blocks() = fresh.last_block();
    for (const proto::LocatedBlock& candidate : fresh.blocks()) {
      if (candidate.block().id() != block.block().id()) continue;
      *block.mutable_token() = candidate.token();
      *block.mutable_nodes() = candidate.nodes();
      block.set_corrupt(candidate.corrupt());
      return "";
    }
    return "the file has been replaced since it was opened";
  }

  Error Unreadable(const proto::LocatedBlock& block, const Failures& failures,
                   const std::string& stale) const {
    std::string message = fmt::format("cannot read {}: no replica of block {} (at offset {}) can be read",
                                      Printable(path_.ToString()), block.block().id(), block.offset());
    bool all_corrupt = !failures.empty() || block.corrupt();
    for (const auto& [address, error] : failures) {
      message += fmt::format("; DataNode {}: {}", address, error.what());
      all_corrupt &= error.code() == ErrorCode::kCorrupt;
    }
    if (failures.empty()) {
      message += block.corrupt()
                     ? "; every replica is corrupt, unless a dead DataNode has one; see `howdah fsck`"
                     : "; no live DataNode has one, so start those that are stopped";
    }
    if (!stale.empty()) message += "; " + stale;
    return {all_corrupt ? ErrorCode::kCorrupt : ErrorCode::kUnavailable, message};
  }

  Cluster& cluster_;
  const Path path_;
  std::vector<proto::LocatedBlock> blocks_;
  std::map<uint64_t, OpenReplica> open_;  // By block id.
  std::set<std::string> suspects_;        // DataNodes to try last.

  std::optional<uint64_t> next_offset_;
  bool sequential_ = false;  // This read goes on from the last, so more will probably follow.

  std::string window_;  // Verified bytes.
  uint64_t window_offset_ = 0;
  size_t window_size_ = 0;
};

}  // namespace

std::unique_ptr<InputFile> OpenFile(Cluster& cluster, const Path& path) {
  return std::make_unique<HdfsInputFile>(cluster, path);
}

}  // namespace howdah::hdfs
