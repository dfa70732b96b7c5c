#include "datanode/transfer/block_checksum.h"

#include <fmt/core.h>

#include "common/transfer/big_endian.h"
#include "common/transfer/digests.h"

namespace howdah::datanode {
namespace {

using transfer::kChecksumBytes;

constexpr uint64_t kChunksAtOnce = 64 << 10;

// Passes on the checksums of the first `length` bytes, in runs, each with the size of its chunks.
template <typename Visit>
void VisitChecksums(const OpenReplica& replica, uint64_t length, Visit visit) {
  const uint64_t chunk = replica.kind.chunk_size();
  const uint64_t whole = replica.kind.RoundDown(length);
  std::string checksums;
  for (uint64_t offset = 0; offset < whole; offset += kChunksAtOnce * chunk) {
    replica.ReadChecksums(offset, std::min(kChunksAtOnce * chunk, whole - offset), checksums);
    visit(checksums, chunk);
  }
  if (whole == length) return;
  checksums.resize(kChecksumBytes);
  transfer::StoreBigEndian(checksums.data(), replica.ExtentAt(length).last_checksum);
  visit(checksums, length - whole);
}

std::string Md5OfCrcs(const OpenReplica& replica, uint64_t length) {
  transfer::Md5 md5;
  VisitChecksums(replica, length, [&](std::string_view checksums, uint64_t) { md5.Add(checksums); });
  return md5.Finish();
}

std::string CrcOfBytes(const OpenReplica& replica, uint64_t length) {
  transfer::CompositeCrc crc(replica.kind.type());
  VisitChecksums(replica, length,
                 [&](std::string_view checksums, uint64_t each) { crc.Add(checksums, each); });
  return crc.Finish();
}

}  // namespace

proto::TransferResponse ChecksumBlock(TransferContext& context, const proto::BlockChecksumRequest& request) {
  const proto::Block& block = request.access().block();
  const transfer::UserLimit::Place place(
      context.users, context.tokens.Check(request.access().token(), block, BlockRight::kRead));
  const OpenReplica replica = context.store.Open(block.id(), block.stamp(), block.length());
  if (replica.length < block.length()) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("cannot sum {} bytes of block {}: this replica has only {}", block.length(),
                            block.id(), replica.length));
  }
  proto::TransferResponse response;
  response.set_status(proto::TRANSFER_OK);
  proto::BlockChecksum& checksum = *response.mutable_block_checksum();
  checksum.set_type(replica.kind.type());
  checksum.set_chunk_size(replica.kind.chunk_size());
  checksum.set_chunk_count(replica.kind.SizeFor(replica.length) / kChecksumBytes);
  checksum.mutable_options()->set_mode(request.options().mode());
  checksum.set_value(request.options().mode() == proto::BlockChecksumOptions::COMPOSITE_CRC
                         ? CrcOfBytes(replica, block.length())
                         : Md5OfCrcs(replica, block.length()));
  return response;
}

}  // namespace howdah::datanode
