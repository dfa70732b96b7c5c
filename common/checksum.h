// CRCs at hardware speed. To continue one over more bytes, pass the result so far as `previous`.
#pragma once

#include <cstdint>
#include <string_view>

namespace howdah {

uint32_t Crc32c(std::string_view bytes, uint32_t previous = 0);

// The CRC of zlib and of Java's CRC32.
uint32_t Crc32(std::string_view bytes, uint32_t previous = 0);

}  // namespace howdah
