#include <catch2/catch.hpp>

#include <rapidcheck/catch.h>

#include "tests/unit/datanode/fixtures.h"

namespace howdah::datanode {
namespace {

using namespace test;
using transfer::ChunkChecksums;

// The store that a restart would find if the process were killed now.
struct CrashImage {
  explicit CrashImage(ReplicaStore& original) {
    std::filesystem::copy(VolumeOf(original).folder().path(), path, std::filesystem::copy_options::recursive);
    original_path = VolumeOf(original).folder().path();
  }
  std::string Translate(const std::string& file) const { return path + file.substr(original_path.size()); }

  ScratchFolder folder;
  std::string path = folder / "image";
  std::string original_path;
};

size_t AnySize() {
  const int most = *rc::gen::element(10, 600, 5000, 70'000, 1'500'000);
  return *rc::gen::resize(100, rc::gen::inRange(0, most));
}

// What a power cut may do to the bytes of a file that were never synced.
void DamageAfter(const std::string& path, uint64_t synced) {
  const File file = File::Open(path, O_RDWR);
  if (file.Size() <= synced) return;
  const uint64_t from = *rc::gen::resize(100, rc::gen::inRange(synced, file.Size()));
  if (*rc::gen::arbitrary<bool>()) return file.Truncate(from);
  file.WriteAt(from, std::string(std::min<uint64_t>(4096, file.Size() - from), '\0'));
}

TEST_CASE("a replica that is written in any steps") {
  rc::prop("keeps flushed bytes through a kill, synced ones through a power cut, and all once finalized", [] {
    const ScratchFolder folder;
    std::optional<ReplicaStore> store(std::in_place, VolumesAt(folder / "data"));
    const ChunkChecksums kind(*rc::gen::element(proto::CHECKSUM_CRC32, proto::CHECKSUM_CRC32C),
                              *rc::gen::element(512, 512, 100, 8192));
    StagingBuffer buffer;
    std::optional<ReplicaWriter> writer(std::in_place, *store,
                                        WriteIntent{.id = 1, .stamp = kStamp, .kind = kind}, buffer);
    std::string bytes;
    size_t flushed = 0;
    size_t synced = 0;
    for (int step = *rc::gen::inRange(1, 16); step > 0; --step) {
      const std::string piece = RandomBytes(AnySize(), step);
      Append(*writer, piece);
      bytes += piece;
      const char action = *rc::gen::element('-', 'f', 's');
      if (action == '-') continue;
      action == 'f' ? writer->Flush() : writer->Sync();
      flushed = bytes.size();
      if (action == 's') synced = flushed;
      writer->Publish(writer->received());
      RC_ASSERT(ReadReplica(*store, 1) == bytes);
    }

    const CrashImage image(*store);
    const bool power_cut = CountReplicaFiles(*store) > 0 && *rc::gen::arbitrary<bool>();
    if (power_cut) {
      const uint64_t durable = VolumeOf(*store).index().Find(1)->length();
      DamageAfter(image.Translate(VolumeOf(*store).DataPath(1)), durable);
      DamageAfter(image.Translate(VolumeOf(*store).ChecksumsPath(1)),
                  kChecksumsOffset + kind.SizeFor(kind.RoundDown(durable)));
    }
    if (flushed > 0) {
      ReplicaStore restarted(VolumesAt(image.path));
      const std::string recovered = ReadReplica(restarted, 1);
      RC_ASSERT(recovered.size() >= (power_cut ? synced : flushed));
      RC_ASSERT(bytes.starts_with(recovered));
      RC_ASSERT(StateOf(restarted, 1) == proto::REPLICA_AWAITING_RECOVERY);
      RC_ASSERT(VolumeOf(restarted).index().ListUnsettled().empty());
    }

    writer->Finalize();
    writer.reset();
    store.emplace(VolumesAt(folder / "data"));
    RC_ASSERT(ReadReplica(*store, 1) == bytes);
    RC_ASSERT(StateOf(*store, 1) == proto::REPLICA_FINALIZED);
    RC_ASSERT(VolumeOf(*store).Report().used() == bytes.size());
  });
}

struct StoreFixture {
  void Delete(BlockId id, uint64_t stamp = kStamp) { store.Delete(std::vector{DeletionOf(id, stamp)}); }

  ScratchFolder folder;
  std::function<void(const File&)> sync = &File::Sync;
  ReplicaStore store{
      {VolumeOptions{.path = folder / "data", .sync = [this](const File& file) { sync(file); }}}};
  StagingBuffer buffer;
};

TEST_CASE_METHOD(StoreFixture, "replicas of up to 64 KiB need no files") {
  StoreReplica(store, 1, RandomBytes(kLargestIndexedReplica));
  CHECK(CountReplicaFiles(store) == 0);
  StoreReplica(store, 2, RandomBytes(kLargestIndexedReplica + 1));
  CHECK(CountReplicaFiles(store) == 2);
  ExpectError(ErrorCode::kAlreadyExists, "block 1", [&] { StoreReplica(store, 1, "again"); });
  ExpectError(ErrorCode::kReplicaNotFound, "stale", [&] { store.Open(1, kStamp + 1, 0); });
  CHECK(store.Open(1, kStamp - 1, 0).length == kLargestIndexedReplica);
}

TEST_CASE_METHOD(StoreFixture, "a close syncs data, checksums and names before its record") {
  std::vector<std::string> synced;
  sync = [&](const File& file) {
    CHECK(StateOf(store, 1) == proto::REPLICA_BEING_WRITTEN);
    synced.push_back(file.name());
  };
  StoreReplica(store, 1, RandomBytes(100'000));
  const std::string data = VolumeOf(store).DataPath(1);
  CHECK(synced == std::vector{data, VolumeOf(store).ChecksumsPath(1), data.substr(0, data.rfind('/'))});
}

TEST_CASE_METHOD(StoreFixture, "one failed sync takes the volume out of service") {
  StoreReplica(store, 1, "small");
  int syncs = 0;
  sync = [&](const File&) {
    if (++syncs == 1) throw Error(ErrorCode::kIo, "the disk broke");
  };
  ExpectError(ErrorCode::kIo, "the disk broke", [&] { StoreReplica(store, 2, RandomBytes(100'000)); });
  CHECK(syncs == 1);
  CHECK(VolumeOf(store).Report().failed());
  CHECK(StateOf(store, 2) != proto::REPLICA_FINALIZED);
  ExpectError(ErrorCode::kIo, "out of service", [&] { StoreReplica(store, 3, "small"); });
  ExpectError(ErrorCode::kIo, "out of service", [&] { ReadReplica(store, 1); });
}

TEST_CASE_METHOD(StoreFixture, "a crash while a value moves to files keeps the value and leaks no file") {
  ReplicaWriter writer(store, WriteIntent{.id = 1, .stamp = kStamp}, buffer);
  Append(writer, "synced");
  writer.Sync();
  std::optional<CrashImage> image;
  sync = [&](const File&) { image.emplace(store); };
  Append(writer, RandomBytes(100'000));
  sync = &File::Sync;
  ReplicaStore restarted(VolumesAt(image.value().path));
  CHECK(ReadReplica(restarted, 1) == "synced");
  CHECK(CountReplicaFiles(restarted) == 0);
}

TEST_CASE_METHOD(StoreFixture, "a deletion removes record and files, unless the replica is newer") {
  std::vector<BlockId> announced;
  StoreReplica(store, 1, "small");
  StoreReplica(store, 2, RandomBytes(100'000));
  store.SetListener([&](Volume&, BlockId id) { announced.push_back(id); });
  Delete(1, kStamp - 1);
  CHECK(ReadReplica(store, 1) == "small");
  for (const BlockId id : {1, 2, 3}) Delete(id);
  CHECK(announced == std::vector<BlockId>{1, 1, 2, 3});
  CHECK(store.List(VolumeOf(store), 0, 10).empty());
  CHECK(CountReplicaFiles(store) == 0);
  CHECK(VolumeOf(store).Report().used() == 0);
  CHECK(VolumeOf(store).Report().replica_count() == 0);
  CHECK(VolumeOf(store).index().ListUnsettled().empty());
}

TEST_CASE_METHOD(StoreFixture, "a writer that stops early") {
  const std::string bytes = RandomBytes(GENERATE(100, 100'000));
  std::optional<ReplicaWriter> writer(std::in_place, store, WriteIntent{.id = 1, .stamp = kStamp}, buffer);
  Append(*writer, bytes);
  CHECK(store.VisibleLength(1, kStamp) == 0);

  SECTION("leaves an unfinished replica") {
    writer.reset();
    CHECK(StateOf(store, 1) == proto::REPLICA_BEING_WRITTEN);
    CHECK(ReadReplica(store, 1) == bytes);
  }
  SECTION("leaves nothing if its block was deleted") {
    writer->Flush();
    Delete(1);
    ExpectError(ErrorCode::kIo, "deleted", [&] { writer->CheckWanted(); });
    writer.reset();
    CHECK(StateOf(store, 1) == proto::REPLICA_GONE);
    CHECK(CountReplicaFiles(store) == 0);
  }
}

}  // namespace
}  // namespace howdah::datanode
