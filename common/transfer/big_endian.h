// Fixed-width integers, most significant byte first, at any alignment.
#pragma once

#include <boost/endian/conversion.hpp>

namespace howdah::transfer {

template <typename Integer>
Integer LoadBigEndian(const char* bytes) {
  return boost::endian::endian_load<Integer, sizeof(Integer), boost::endian::order::big>(
      reinterpret_cast<const unsigned char*>(bytes));
}

template <typename Integer>
void StoreBigEndian(char* bytes, Integer value) {
  boost::endian::endian_store<Integer, sizeof(Integer), boost::endian::order::big>(
      reinterpret_cast<unsigned char*>(bytes), value);
}

}  // namespace howdah::transfer
