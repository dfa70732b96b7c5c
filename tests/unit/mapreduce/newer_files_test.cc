// Nothing is taken from a job's files that a newer version wrote.
#include <catch2/catch.hpp>
#include <filesystem>

#include "common/file.h"
#include "mapreduce/app_master/journal.h"
#include "mapreduce/task/job_files.h"
#include "tests/unit/expect_error.h"
#include "tests/unit/scratch_folder.h"

namespace howdah::mapreduce {
namespace {

template <typename Message>
void WriteAs(uint32_t version, const std::string& path, Message message = {}) {
  message.set_version(version);
  WriteFileDurably(path, message.SerializeAsString());
}

TEST_CASE("a job's settings and splits from a newer version are refused") {
  const test::ScratchFolder folder;
  const std::filesystem::path home = std::filesystem::current_path();
  std::filesystem::current_path(folder / ".");
  for (const uint32_t version : {kJobFormat, kJobFormat + 1}) {
    WriteAs<pb::JobSpec>(version, kSpecFile);
    WriteAs<pb::SplitList>(version, kSplitsFile);
    for (const auto& error : {test::ErrorFrom([] { ReadSpec(); }), test::ErrorFrom(ReadSplits)}) {
      CHECK(error.has_value() == (version != kJobFormat));
      if (error) CHECK_THAT(error->what(), Catch::Contains("not of format 1"));
    }
  }
  std::filesystem::current_path(home);
}

TEST_CASE("a journal's batch from a newer version is not replayed") {
  const test::ScratchFolder folder;
  const Config config = Config::Local();
  FileSystems file_systems(config);
  const Path journal = Path::Resolve(folder / ".", config);
  pb::JournalBatch batch;
  batch.add_tasks();
  WriteAs(kJobFormat, folder / "1", batch);
  WriteAs(kJobFormat + 1, folder / "2", batch);
  int tasks = 0;
  CHECK_FALSE(Journal::Replay(file_systems.For(journal), journal, [&](const auto&) { ++tasks; }));
  CHECK(tasks == 1);
  CHECK(std::filesystem::exists(folder / "2"));
}

}  // namespace
}  // namespace howdah::mapreduce
