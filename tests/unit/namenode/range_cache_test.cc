#include "namenode/store/range_cache.h"

#include <rapidcheck/catch.h>
#include <rocksdb/cache.h>

#include <catch2/catch.hpp>
#include <map>

#include "namenode/store/keys.h"
#include "tests/unit/scratch_folder.h"

namespace howdah::namenode {
namespace {

using Contents = std::map<std::string, std::string>;

Contents ContentsOf(const CachedRange& range) {
  Contents contents;
  for (size_t at = 0; at < range.size(); ++at) {
    if (at > 0) REQUIRE(range.At(at - 1).key < range.At(at).key);
    contents.emplace(range.At(at).key, range.At(at).value);
  }
  return contents;
}

struct CachedDatabase {
  void Change(const std::string& key, std::optional<std::string_view> value) {
    database.Write(std::array{namenode::Change{key, value}});
    ranges.Refresh(key, value);
  }

  test::ScratchFolder scratch;
  Database database{scratch / "store", Database::Opening::kNew};
  RangeCache ranges{database};
  const std::string folder = keys::Entry(7, "");
};

TEST_CASE("a cached range behaves as a sorted map, and does not grow with what it replaces") {
  rc::prop("under any changes", [] {
    CachedRange range;
    Contents model;
    for (int step = 0; step < 400; ++step) {
      const std::string key = std::to_string(*rc::gen::resize(100, rc::gen::inRange(0, 60))) + '\xe9';
      const std::string value(*rc::gen::resize(100, rc::gen::inRange(0, 4)), static_cast<char>(step));
      RC_ASSERT(std::string(range.Find(key).value_or("none")) == (model.contains(key) ? model[key] : "none"));
      RC_ASSERT(std::cmp_equal(range.LowerBound(key), std::distance(model.begin(), model.lower_bound(key))));
      range.Set(key, step % 3 == 0 ? std::nullopt : std::optional<std::string_view>(value));
      step % 3 == 0 ? void(model.erase(key)) : void(model[key] = value);
    }
    RC_ASSERT(ContentsOf(range) == model);
    RC_ASSERT(range.bytes() < 2000U);
  });
}

TEST_CASE_METHOD(CachedDatabase, "a loaded range has its own keys only, and follows their changes") {
  for (const uint64_t id : {6, 7, 8}) Change(keys::Entry(id, ""), std::to_string(id));
  CHECK_FALSE(ranges.Find(folder).range);
  ranges.Load(folder);
  Change(folder + "new", "value");
  CHECK(ContentsOf(*ranges.Find(folder).range) == Contents{{"", "7"}, {"new", "value"}});

  SECTION("until the cache is cleared") { ranges.Clear(); }
  SECTION("until its folder is deleted") { Change(keys::Of(keys::Table::kFolder, 7), std::nullopt); }
  CHECK_FALSE(ranges.Find(folder).range);
}

TEST_CASE_METHOD(CachedDatabase, "a range with too many keys or bytes is never held in part") {
  const auto [count, value_bytes] = GENERATE(std::pair(1025, 1), std::pair(6, 100'000));
  ranges.Load(folder);
  for (int i = 0; i < count; ++i) Change(folder + std::to_string(i), std::string(value_bytes, 'v'));
  CHECK(ranges.Find(folder).is_unfit);
  ranges.Clear();
  ranges.Load(folder);
  CHECK(ranges.Find(folder).is_unfit);
  CHECK_FALSE(ranges.Find(folder).range);
}

TEST_CASE_METHOD(CachedDatabase, "a range that outgrows the room in the cache is dropped") {
  Change(folder + "old", "value");
  ranges.Load(folder);
  database.cache().SetCapacity(64 << 10);
  REQUIRE(ranges.Find(folder).range);
  Change(folder + "new", std::string(100'000, 'v'));
  CHECK_FALSE(ranges.Find(folder).range);
}

TEST_CASE_METHOD(CachedDatabase,
                 "lookups that never come back load no range, and those that seldom do, few") {
  const auto [misses, least, most] = GENERATE(std::tuple(1, 0, 0), std::tuple(2, 200, 500));
  int loaded = 0;
  for (uint64_t id = 0; id < 1000; ++id) {
    for (int miss = 0; miss < misses; ++miss) ranges.LoadIfDue(keys::Entry(id, ""));
    loaded += ranges.Find(keys::Entry(id, "")).range ? 1 : 0;
  }
  CHECK(loaded >= least);
  CHECK(loaded <= most);
}

}  // namespace
}  // namespace howdah::namenode
