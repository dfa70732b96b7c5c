#include "client/path.h"

#include <catch2/catch.hpp>
#include <filesystem>

#include "common/config.h"
#include "common/users.h"

namespace howdah {
namespace {

using Catch::Contains;

std::string OnCluster(std::string_view text) {
  Config config;
  config.Set("fs.defaultFS", "hdfs://host:9000/");
  return Path::Resolve(text, config).ToString();
}

TEST_CASE("a path is completed from the default file system") {
  CHECK(OnCluster("/a//b/./c/../") == "hdfs://host:9000/a/b");
  CHECK(OnCluster("hdfs:///a") == "hdfs://host:9000/a");
  CHECK(OnCluster("HDFS://other") == "hdfs://other:8020/");
  CHECK(OnCluster("hdfs://[::1]/a") == "hdfs://[::1]:8020/a");
  CHECK(OnCluster("file:/a b%20") == "file:///a b%20");
  CHECK(OnCluster("12:30.log") == "hdfs://host:9000/user/" + CurrentUserName() + "/12:30.log");
  CHECK(Path::Resolve("a", Config::Local()).location() == std::filesystem::current_path() / "a");
}

TEST_CASE("the limit on a path's length counts its folders, and not its cluster") {
  const std::string longest = "/" + std::string(7999, 'a');
  CHECK(OnCluster(OnCluster(longest)) == "hdfs://host:9000" + longest);
  CHECK_THROWS_WITH(OnCluster(longest + "a"), Contains("longer than"));
  CHECK_THROWS_WITH(OnCluster(longest.substr(1)), Contains("longer than"));
}

TEST_CASE("a bad path is refused with the reason") {
  CHECK_THROWS_WITH(OnCluster(""), Contains("empty"));
  CHECK_THROWS_WITH(OnCluster("/a/../.."), Contains("above the root"));
  CHECK_THROWS_WITH(OnCluster("s3a://bucket/a"), Contains("only hdfs://"));
  CHECK_THROWS_WITH(OnCluster("file://tmp/a"), Contains("three slashes"));
  CHECK_THROWS_WITH(OnCluster("hdfs://host:port/a"), Contains("HOST:PORT"));
  CHECK_THROWS_WITH(OnCluster(std::string(9000, 'a')), Contains("longer than"));
  CHECK_THROWS_WITH(OnCluster(std::string("/a\0b", 4)), Contains("NUL"));
  CHECK_THROWS_WITH(Path::Resolve("hdfs:///a", Config::Local()), Contains("names no cluster"));
  CHECK_THROWS_WITH(Path::Resolve("/a", Config()), Contains("fs.defaultFS"));
}

}  // namespace
}  // namespace howdah
