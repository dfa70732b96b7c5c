#include "common/config.h"

#include <catch2/catch.hpp>

#include "common/file.h"
#include "common/text.h"
#include "tests/unit/scratch_folder.h"

namespace howdah {
namespace {

using Catch::Contains;
using namespace std::chrono_literals;

TEST_CASE("a configuration survives its site file") {
  const test::ScratchFolder folder;
  Config written;
  written.Define("markup=<a href=\"x\">&</a>");
  written.Define("base=/data");
  written.Define("derived=${base}/${unknown}");
  WriteFileDurably(folder / "hdfs-site.xml", written.ToXml());

  const Config read = Config::Load(folder.path());
  CHECK(read.entries() == written.entries());
  CHECK(read.Get("derived") == "/data/${unknown}");
}

TEST_CASE("sizes and times take Hadoop's suffixes") {
  Config config;
  config.Set("size", " 128M\n");
  config.Set("bare", "3");
  config.Set("time", "2m");
  CHECK(config.GetSize("size", 0) == 128 << 20);
  CHECK(config.GetDuration("bare", 0s, 1s) == 3s);
  CHECK(config.GetDuration("time", 0s, 1s) == 120s);
}

TEST_CASE("a bad setting is refused by name") {
  Config config;
  config.Set("count", "many");
  config.Set("huge", "9999999p");
  config.Set("loop", "${loop}");
  CHECK_THROWS_WITH(config.GetInt("count", 0), Contains("count") && Contains("many"));
  CHECK_THROWS_WITH(config.GetSize("huge", 0), Contains("huge"));
  CHECK_THROWS_WITH(config.Get("loop"), Contains("circular"));
  CHECK_THROWS_WITH(config.Define("novalue"), Contains("key=value"));
}

TEST_CASE("a broken site file is named") {
  const test::ScratchFolder folder;
  CHECK_THROWS_WITH(Config::Load(folder.path()), Contains("core-site.xml"));
  WriteFileDurably(folder / "core-site.xml", "<configuration><property>");
  CHECK_THROWS_WITH(Config::Load(folder.path()), Contains(folder / "core-site.xml"));
}

TEST_CASE("text for messages stays on one line") {
  CHECK(Printable("caf\xc3\xa9 \"a\\b\"\n\x1b[0m") == "caf\xc3\xa9 \"a\\b\"\\n\\x1b[0m");
  CHECK(Printable(Printable("a\n\xff")) == "a\\n\\xff");
  CHECK(Printable("caf\xe9 x \xc0\xaf \xe2\x82") == "caf\\xe9 x \\xc0\\xaf \\xe2\\x82");
  CHECK(Printable("\xe2\x82\xac\xf0\x9f\x90\x98") == "\xe2\x82\xac\xf0\x9f\x90\x98");
  CHECK(Quoted("abcdef", 3) == "\"abc\"...");
}

}  // namespace
}  // namespace howdah
