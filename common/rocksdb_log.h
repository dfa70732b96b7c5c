// Sends RocksDB's warnings to our log. Its own LOG file is on the disk that it reports on, and Debian's build
// aborts the process at the second write to that file that fails.
#pragma once

#include <rocksdb/env.h>

#include <array>
#include <cstdarg>
#include <cstdio>

#include "common/log.h"
#include "common/text.h"

namespace howdah {

class RocksDbLog : public rocksdb::Logger {
 public:
  RocksDbLog() : Logger(rocksdb::WARN_LEVEL) {}

  void Logv(rocksdb::InfoLogLevel level, const char* format, va_list arguments) override {
    if (level < rocksdb::WARN_LEVEL || level == rocksdb::HEADER_LEVEL) return;
    std::array<char, 1024> text{};
    std::vsnprintf(text.data(), text.size(), format, arguments);
    log::Warning("RocksDB: {}", Trim(text.data()));
  }

  // Lines without a level only list the options.
  void Logv(const char*, va_list) override {}
};

}  // namespace howdah
