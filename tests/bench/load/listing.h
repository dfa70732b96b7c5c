// Reads a getListing response in place. Parsing it into messages costs half of what a server spends on it,
// and would take that from the server's cores.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "common/rpc/framing.h"

namespace howdah::bench {

struct ListedEntry {
  uint64_t type = 0;
  std::string_view name;
  uint64_t length = 0;
};
using Listing = std::vector<ListedEntry>;

// Both servers write fields in the order of their numbers, and these three come first.
inline bool ReadListing(std::string_view response, Listing& entries) {
  const auto take_bytes = [](std::string_view& input, int field) {
    return rpc::TakeVarint(input) == rpc::BytesTag(field) ? rpc::TakeDelimited(input) : std::nullopt;
  };
  const auto take_number = [](std::string_view& input, uint64_t field) {
    return rpc::TakeVarint(input) == field << 3 ? rpc::TakeVarint(input) : std::nullopt;
  };
  entries.clear();
  auto page = take_bytes(response, 1);
  while (page && !page->empty()) {
    if (page->front() != static_cast<char>(rpc::BytesTag(1))) {
      if (take_number(*page, 2) != 0) return false;  // Entries that remain.
      continue;
    }
    auto entry = take_bytes(*page, 1);
    if (!entry) return false;
    const auto type = take_number(*entry, 1);
    const auto name = take_bytes(*entry, 2);
    const auto length = take_number(*entry, 3);
    if (!type || !name || !length) return false;
    entries.push_back({*type, *name, *length});
  }
  return page.has_value();
}

}  // namespace howdah::bench
