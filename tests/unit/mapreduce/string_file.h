#pragma once

#include <string>

#include "client/file_system.h"

namespace howdah::test {

struct StringFile final : OutputFile {
  void Write(std::string_view more) override { bytes += more; }
  void Close() override {}

  std::string bytes;
};

}  // namespace howdah::test
