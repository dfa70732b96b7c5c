#include "common/transfer/digests.h"

#include <openssl/evp.h>

#include "common/error.h"
#include "common/transfer/big_endian.h"

namespace howdah::transfer {
namespace {

// Polynomials are held with their bits reversed, as CRCs are: the top bit is the constant term.
constexpr uint32_t kOne = 1U << 31;
constexpr uint32_t kCrc32Polynomial = 0xedb88320;
constexpr uint32_t kCrc32cPolynomial = 0x82f63b78;

void Check(bool succeeded) {
  if (!succeeded) throw Error(ErrorCode::kUnsupported, "OpenSSL offers no MD5 here; use COMPOSITE_CRC");
}

}  // namespace

Md5::Md5() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  Check(context_ && EVP_DigestInit(context_.get(), EVP_md5()) == 1);
}

void Md5::Add(std::string_view bytes) {
  Check(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) == 1);
}

std::string Md5::Finish() {
  std::string digest(EVP_MD_CTX_get_size(context_.get()), '\0');
  Check(EVP_DigestFinal(context_.get(), reinterpret_cast<unsigned char*>(digest.data()), nullptr) == 1);
  return digest;
}

CompositeCrc::CompositeCrc(proto::ChecksumType type)
    : polynomial_(type == proto::CHECKSUM_CRC32 ? kCrc32Polynomial : kCrc32cPolynomial) {}

// Adding n bytes multiplies the CRC so far by x to the power of 8n, and adds the CRC of those bytes.
void CompositeCrc::Add(std::string_view crcs, uint64_t piece_size) {
  uint32_t shift = kOne;
  for (uint32_t square = kOne >> 8; piece_size != 0; piece_size >>= 1, square = Multiply(square, square)) {
    if ((piece_size & 1) != 0) shift = Multiply(shift, square);
  }
  for (size_t at = 0; at + sizeof crc_ <= crcs.size(); at += sizeof crc_) {
    crc_ = Multiply(shift, crc_) ^ LoadBigEndian<uint32_t>(&crcs[at]);
  }
}

std::string CompositeCrc::Finish() const {
  std::string bytes(sizeof crc_, '\0');
  StoreBigEndian(bytes.data(), crc_);
  return bytes;
}

uint32_t CompositeCrc::Multiply(uint32_t left, uint32_t right) const {
  uint32_t product = 0;
  for (; left != 0; left <<= 1) {
    product ^= (left >> 31) * right;
    right = (right >> 1) ^ ((right & 1) * polynomial_);
  }
  return product;
}

}  // namespace howdah::transfer
