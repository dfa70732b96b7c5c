// The keys of the NameNode's store. The first byte is the table; numbers are big-endian, so they sort.
#pragma once

#include <algorithm>
#include <array>
#include <boost/endian/conversion.hpp>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace howdah::namenode::keys {

enum class Table : char {
  kNeedCounts = 'C',  // -> how many blocks have each verdict. A hint.
  kLineage = 'L',     // -> Lineage.
  kNeed = 'N',        // block id -> its verdict, if it needs something. A hint.
  kNeedQueue = 'Q',   // need, block id -> nothing. A hint.

  kApplied = 'a',   // -> the index of the last edit applied.
  kBlock = 'b',     // block id -> Block.
  kCounter = 'c',   // Counter -> the next number.
  kFolder = 'd',    // folder id -> Place, while the folder has not been deleted.
  kEntry = 'e',     // parent id, name -> Inode.
  kFile = 'f',      // file id -> Place, until the file is freed.
  kHolders = 'h',   // block id -> Holders. A hint.
  kOpenFile = 'o',  // file id -> OpenFile.
  kReplica = 'r',   // storage number, block id -> nothing. A hint: what a storage is thought to hold.
  kStorage = 's',   // storage id -> Storage.
  kToken = 't',     // sequence number -> last date, expiry time, identifier.
  kXAttrs = 'u',    // inode id -> XAttrsResponse.
  kRemains = 'x',   // inode id -> Remains.
  kRetry = 'y',     // client id, call id -> expiry time, response.
};

inline constexpr size_t kNumberBytes = 8;

inline std::string EncodeNumber(uint64_t number) {
  std::string bytes(kNumberBytes, '\0');
  boost::endian::store_big_u64(reinterpret_cast<unsigned char*>(bytes.data()), number);
  return bytes;
}

// Reads the first kNumberBytes of `bytes`.
inline uint64_t DecodeNumber(std::string_view bytes) {
  return boost::endian::load_big_u64(reinterpret_cast<const unsigned char*>(bytes.data()));
}

// With one allocation at most.
template <typename... Parts>
std::string Joined(const Parts&... parts) {
  std::string bytes((parts.size() + ...), '\0');
  char* next = bytes.data();
  ((next = std::copy(parts.begin(), parts.end(), next)), ...);
  return bytes;
}

inline std::string Of(Table table, std::string_view rest = "") {
  return Joined(std::array{static_cast<char>(table)}, rest);
}

inline std::string Of(Table table, uint64_t number) { return Of(table, EncodeNumber(number)); }

inline uint64_t LastNumber(std::string_view key) {
  return DecodeNumber(key.substr(key.size() - kNumberBytes));
}

// Records of these tables start with the time after which they count as absent, and compaction drops them.
inline bool Expires(std::string_view key) {
  return key.starts_with(static_cast<char>(Table::kToken)) ||
         key.starts_with(static_cast<char>(Table::kRetry));
}

inline int64_t ExpiryOf(std::string_view value) { return static_cast<int64_t>(DecodeNumber(value)); }

// HDFS lists names in the order of signed bytes. Flipping each top bit gives that order, and undoes itself.
inline void Flip(std::span<char> name) {
  for (char& byte : name) byte = static_cast<char>(byte ^ 0x80);
}

inline std::string Entry(uint64_t parent_id, std::string_view name) {
  std::string key = Joined(std::array{static_cast<char>(Table::kEntry)}, EncodeNumber(parent_id), name);
  Flip(std::span(key).last(name.size()));
  return key;
}

inline void ReadNameOfEntry(std::string_view key, std::string& name) {
  name = key.substr(1 + kNumberBytes);
  Flip(name);
}

inline std::string NameOfEntry(std::string_view key) {
  std::string name;
  ReadNameOfEntry(key, name);
  return name;
}

inline constexpr size_t kLongestRangePrefix = 1 + kNumberBytes;

// The prefix that a key shares with those likely to be read with it: the other entries of its folder, or the
// records of 256 blocks in a row. Empty in the other tables.
inline std::string_view RangeOf(std::string_view key) {
  if (key.size() < kLongestRangePrefix) return {};
  const auto table = static_cast<Table>(key.front());
  if (table == Table::kEntry) return key.substr(0, 1 + kNumberBytes);
  return key.substr(0, table == Table::kBlock || table == Table::kHolders ? kNumberBytes : 0);
}

inline std::string Replica(uint32_t storage, uint64_t block_id) {
  return Of(Table::kReplica, storage) + EncodeNumber(block_id);
}

}  // namespace howdah::namenode::keys
