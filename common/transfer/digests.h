// The two ways in which HDFS sums up checksums: of chunks for a block, and of blocks for a file.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "common/proto/hdfs.pb.h"

struct evp_md_ctx_st;

namespace howdah::transfer {

class Md5 {
 public:
  Md5();
  void Add(std::string_view bytes);
  std::string Finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

// The CRC of a run of pieces, from the CRC of each.
class CompositeCrc {
 public:
  explicit CompositeCrc(proto::ChecksumType type);
  // Big-endian CRCs, end to end, of pieces of `piece_size` bytes each.
  void Add(std::string_view crcs, uint64_t piece_size);
  // Big-endian.
  std::string Finish() const;

 private:
  uint32_t Multiply(uint32_t left, uint32_t right) const;

  uint32_t polynomial_;
  uint32_t crc_ = 0;
};

}  // namespace howdah::transfer
