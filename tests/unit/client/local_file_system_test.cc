#include "client/local_file_system.h"

#include <catch2/catch.hpp>

#include "common/file.h"
#include "tests/unit/scratch_folder.h"

namespace howdah {
namespace {

using Catch::Contains;

TEST_CASE("local files are replaced and deleted only on request") {
  const test::ScratchFolder folder;
  const Path root("file", "", folder.path());
  const auto files = ConnectLocal();
  for (const char* name : {"b", "a"}) {
    const auto file = files->Create(root / "in" / name, {.create_parents = true, .permission = 0666});
    file->Write(name);
    file->Close();
  }
  const Path a = root / "in" / "a";
  const Path b = root / "in" / "b";
  const std::vector<FileStatus> listed = files->List(root / "in");
  REQUIRE(listed.size() == 2);
  CHECK(listed[0].path == a);
  CHECK(listed[0].permission == 0666);

  CHECK_THROWS_WITH(files->Create(a), Contains("exists"));
  CHECK_THROWS_WITH(files->Rename(a, b), Contains("exists"));
  CHECK_THROWS_WITH(files->Open(root), Contains("a folder"));
  files->Rename(a, b, IfExists::kReplace);
  CHECK(ReadFile(b.location()) == "a");
  CHECK(files->Stat(b)->id == listed[0].id);
  CHECK_FALSE(files->Stat(a));

  CHECK_THROWS_WITH(files->Delete(root / "in", false), Contains("not empty"));
  CHECK(files->Delete(root / "in", true));
  CHECK_FALSE(files->Delete(root / "in", true));
}

}  // namespace
}  // namespace howdah
