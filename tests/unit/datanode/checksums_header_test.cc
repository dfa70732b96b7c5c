#include <catch2/catch.hpp>

#include "tests/unit/datanode/fixtures.h"

namespace howdah::datanode {
namespace {

using namespace test;

TEST_CASE("a flipped bit in the version of a replica's checksums is not taken for a newer version") {
  constexpr BlockId kId = 1;
  const std::string bytes = RandomBytes(100'000);
  const ScratchFolder folder;
  std::optional<ReplicaStore> store{VolumesAt(folder / "data")};
  StoreReplica(*store, kId, bytes);
  File::Open(VolumeOf(*store).ChecksumsPath(kId), O_WRONLY).WriteAt(7, "\3");
  VolumeOf(*store).Commit({.id = kId, .mark = ReplicaIndex::Mark::kUnsettled}, Durability::kOnDisk);

  store.reset();
  store.emplace(VolumesAt(folder / "data"));
  CHECK((ReadReplica(*store, kId) == bytes));
}

}  // namespace
}  // namespace howdah::datanode
