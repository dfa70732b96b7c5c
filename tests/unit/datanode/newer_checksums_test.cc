// A checksum file from a newer version is never taken for damage, changed or replaced.
#include <catch2/catch.hpp>

#include "datanode/store/fencing.h"
#include "tests/unit/datanode/fixtures.h"

namespace howdah::datanode {
namespace {

using namespace test;

struct NewerChecksums {
  static constexpr BlockId kId = 1;

  NewerChecksums() {
    StoreReplica(*store, kId, bytes);
    File::Open(path, O_WRONLY).WriteAt(7, "\2");
  }

  const std::string bytes = RandomBytes(100'000);
  ScratchFolder folder;
  std::optional<ReplicaStore> store{VolumesAt(folder / "data")};
  const std::string path = VolumeOf(*store).ChecksumsPath(kId);
};

TEST_CASE_METHOD(NewerChecksums, "checksums of a newer version are refused and kept") {
  File::Open(path, O_WRONLY).WriteAt(kChecksumsOffset, "of another kind");
  const std::string before = ReadFile(path);
  const std::string refusal = path + " was written by a newer version";

  ExpectError(ErrorCode::kUnsupported, refusal, [&] { store->Verify(kId, [](uint64_t) {}); });
  for (const auto mode : {WriteIntent::Mode::kAppend, WriteIntent::Mode::kCopyFinalized}) {
    StagingBuffer buffer;
    WriteIntent intent{.id = kId, .stamp = kStamp + 1};
    intent.mode = mode;
    intent.length = bytes.size();
    ExpectError(ErrorCode::kUnsupported, refusal,
                [&] { const ReplicaWriter writer(*store, intent, buffer); });
  }
  proto::HeartbeatResponse::Finalization cut;
  cut.set_block_id(kId);
  cut.set_recovery_stamp(kStamp + 1);
  cut.set_length(90'000);
  CHECK_THAT(CarryOut(*store, cut).failure(), Catch::Contains(refusal));
  CHECK(StateOf(*store, kId) == proto::REPLICA_FINALIZED);

  VolumeOf(*store).Commit({.id = kId, .mark = ReplicaIndex::Mark::kUnsettled}, Durability::kOnDisk);
  store.reset();
  ExpectError(ErrorCode::kUnsupported, refusal, [&] { store.emplace(VolumesAt(folder / "data")); });
  CHECK((ReadFile(path) == before));
}

TEST_CASE_METHOD(NewerChecksums, "damage to the header is not taken for a newer version") {
  CHECK((ReadReplica(*store, kId) == bytes));
  File::Open(path, O_WRONLY).WriteAt(GENERATE(0, 4), "wrong bytes, into the first checksums");
  CHECK_FALSE(store->Verify(kId, [](uint64_t) {}));
  CHECK(StateOf(*store, kId) == proto::REPLICA_CORRUPT);
}

}  // namespace
}  // namespace howdah::datanode
