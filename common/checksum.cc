#include "common/checksum.h"

#include <isa-l/crc.h>

namespace howdah {

uint32_t Crc32c(std::string_view bytes, uint32_t previous) {
  constexpr size_t kLongestCall = size_t{1} << 30;  // ISA-L takes the length as an int.
  uint32_t state = ~previous;
  while (!bytes.empty()) {
    const std::string_view piece = bytes.substr(0, kLongestCall);
    state = crc32_iscsi(reinterpret_cast<unsigned char*>(const_cast<char*>(piece.data())),
                        static_cast<int>(piece.size()), state);
    bytes.remove_prefix(piece.size());
  }
  return ~state;
}

uint32_t Crc32(std::string_view bytes, uint32_t previous) {
  return crc32_gzip_refl(previous, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

}  // namespace howdah
