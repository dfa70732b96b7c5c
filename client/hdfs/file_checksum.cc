#include "client/hdfs/file_checksum.h"

#include <fmt/core.h>

#include <bit>

#include "client/hdfs/file_blocks.h"
#include "common/text.h"
#include "common/transfer/big_endian.h"
#include "common/transfer/digests.h"

namespace howdah::hdfs {
namespace {

using Options = proto::BlockChecksumOptions;

// Hadoop's client digests the whole of a buffer that starts at this size and grows by doubling.
constexpr size_t kShortestDigestedBuffer = 32;

proto::BlockChecksum AskChecksum(Cluster& cluster, const proto::LocatedBlock& block, ChecksumMode mode) {
  proto::BlockChecksumRequest request;
  *request.mutable_access() = cluster.HeaderFor(block).access();
  request.mutable_options()->set_mode(mode == ChecksumMode::kCompositeCrc ? Options::COMPOSITE_CRC
                                                                          : Options::MD5_OF_CRCS);
  std::string failures;
  for (const proto::DataNodeInfo& node : block.nodes()) {
    try {
      transfer::Exchange exchange = cluster.datanodes().Start(node.id(), transfer::Operation::kBlockChecksum,
                                                              request, cluster.settings().transfer_timeout);
      const proto::TransferResponse& response = exchange.response;
      if (!response.has_block_checksum()) throw transfer::ErrorFor(response.status(), response.message());
      cluster.datanodes().Keep(exchange);
      return response.block_checksum();
    } catch (const Error& error) {
      failures += fmt::format("; DataNode {}: {}", transfer::AddressOf(node.id()), error.what());
    }
  }
  throw Error(ErrorCode::kUnavailable,
              fmt::format("no DataNode tells the checksum of block {}{}", block.block().id(), failures));
}

std::string_view NameOf(proto::ChecksumType type) {
  return type == proto::CHECKSUM_CRC32C ? "CRC32C" : "CRC32";
}

FileChecksum Md5OfMd5s(std::string digests, proto::ChecksumType type, uint32_t chunk_size,
                       uint64_t chunks_per_block) {
  digests.resize(std::bit_ceil(std::max(digests.size(), kShortestDigestedBuffer)));
  transfer::Md5 md5;
  md5.Add(digests);
  std::string bytes(sizeof chunk_size + sizeof chunks_per_block, '\0');
  transfer::StoreBigEndian(bytes.data(), chunk_size);
  transfer::StoreBigEndian(&bytes[sizeof chunk_size], chunks_per_block);
  return {fmt::format("MD5-of-{}MD5-of-{}{}", chunks_per_block, chunk_size, NameOf(type)),
          bytes + md5.Finish()};
}

FileChecksum SumUp(Cluster& cluster, const std::vector<proto::LocatedBlock>& blocks, ChecksumMode mode) {
  if (blocks.empty()) return Md5OfMd5s("", proto::CHECKSUM_CRC32, 0, 0);
  const bool is_composite = mode == ChecksumMode::kCompositeCrc;
  const proto::BlockChecksum first = AskChecksum(cluster, blocks.front(), mode);
  transfer::CompositeCrc crc(first.type());
  std::string digests;
  for (const proto::LocatedBlock& block : blocks) {
    const proto::BlockChecksum sum = &block == &blocks.front() ? first : AskChecksum(cluster, block, mode);
    if (sum.type() != first.type() || (!is_composite && sum.chunk_size() != first.chunk_size())) {
      throw Error(ErrorCode::kUnsupported, "its blocks were written with different kinds of checksum");
    }
    is_composite ? crc.Add(sum.value(), block.block().length()) : void(digests += sum.value());
  }
  if (is_composite) return {fmt::format("COMPOSITE-{}", NameOf(first.type())), crc.Finish()};
  return Md5OfMd5s(digests, first.type(), first.chunk_size(), blocks.size() > 1 ? first.chunk_count() : 0);
}

}  // namespace

FileChecksum ChecksumFile(Cluster& cluster, const Path& path, ChecksumMode mode) {
  const std::vector<proto::LocatedBlock> blocks = ListBlocks(cluster, path);
  try {
    return SumUp(cluster, blocks, mode);
  } catch (const Error& error) {
    throw Error(error.code(),
                fmt::format("cannot get the checksum of {}: {}", Printable(path.ToString()), error.what()));
  }
}

}  // namespace howdah::hdfs
