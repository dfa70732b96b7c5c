// An encoded key and value, as the engine holds them in memory and in spill files:
// a header with both sizes, the key, the value.
#pragma once

#include <span>

#include "mapreduce/api/bytes.h"

namespace howdah::mapreduce {

// Points into a padded buffer.
struct Record {
  // The header is a byte for each size or, for larger records, kLongHeader and four bytes for each.
  static constexpr uint8_t kLongHeader = 0xFF;
  static constexpr size_t kMostHeaderBytes = 9;

  static size_t HeaderSize(size_t most_bytes) { return most_bytes < kLongHeader ? 2 : kMostHeaderBytes; }

  static Record At(const char* header) {
    const auto first = static_cast<uint8_t>(header[0]);
    if (first != kLongHeader) return {header + 2, first, static_cast<uint8_t>(header[1])};
    return {header + kMostHeaderBytes, Load<uint32_t>(header + 1), Load<uint32_t>(header + 5)};
  }

  void WriteHeader(char* header, size_t header_size) const {
    if (header_size == 2) {
      header[0] = static_cast<char>(key_size);
      header[1] = static_cast<char>(value_size);
    } else {
      header[0] = static_cast<char>(kLongHeader);
      Store(header + 1, key_size);
      Store(header + 5, value_size);
    }
  }

  std::string_view key() const { return {data, key_size}; }
  std::string_view value() const { return {data + key_size, value_size}; }
  size_t size() const { return size_t{key_size} + value_size; }
  const char* end() const { return data + size(); }

  const char* data;
  uint32_t key_size;
  uint32_t value_size;
};

// Records in order of key. They come in batches, to spread the cost of the call.
class RecordStream {
 public:
  virtual ~RecordStream() = default;
  // Empty at the end. A batch, and its bytes, last until the next call.
  virtual std::span<const Record> Next() = 0;
};

}  // namespace howdah::mapreduce
