#include "namenode/store/database.h"

#include <fmt/core.h>
#include <rocksdb/cache.h>
#include <rocksdb/compaction_filter.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/listener.h>
#include <rocksdb/slice_transform.h>
#include <rocksdb/sst_partitioner.h>
#include <rocksdb/table.h>
#include <rocksdb/utilities/checkpoint.h>

#include <algorithm>
#include <filesystem>

#include "common/checkpoint_files.h"
#include "common/crash_point.h"
#include "common/error.h"
#include "common/file.h"
#include "common/rocksdb_log.h"
#include "common/rocksdb_memory.h"
#include "namenode/store/damage_note.h"
#include "namenode/store/keys.h"

namespace howdah::namenode {
namespace {

class DropExpired : public rocksdb::CompactionFilter {
 public:
  explicit DropExpired(int64_t before_ms) : before_ms_(before_ms) {}

  bool Filter(int, const rocksdb::Slice& key, const rocksdb::Slice& value, std::string*,
              bool*) const override {
    return keys::Expires(key.ToStringView()) && keys::ExpiryOf(value.ToStringView()) < before_ms_;
  }
  const char* Name() const override { return "howdah.DropExpired"; }

 private:
  const int64_t before_ms_;
};

// Reads the clock once for each compaction.
class ExpiryFilters : public rocksdb::CompactionFilterFactory {
 public:
  explicit ExpiryFilters(const Clock& clock) : clock_(clock) {}

  std::unique_ptr<rocksdb::CompactionFilter> CreateCompactionFilter(
      const rocksdb::CompactionFilter::Context&) override {
    const int64_t now_ms = clock_.WallMs();
    return std::make_unique<DropExpired>(now_ms - clock_.RecentSleepMs());
  }
  const char* Name() const override { return "howdah.ExpiryFilters"; }

 private:
  const Clock& clock_;
};

// Otherwise damage that a compaction finds would show only at the next edit.
class NoteDamage : public rocksdb::EventListener {
 public:
  explicit NoteDamage(std::string folder) : folder_(std::move(folder)) {}

  void OnBackgroundError(rocksdb::BackgroundErrorReason, rocksdb::Status* error) override {
    if (!error->IsCorruption()) return;
    DamageNote(folder_).Write(
        fmt::format("cannot compact the NameNode's store in {}: {}", folder_, error->ToString()));
  }

 private:
  const std::string folder_;
};

constexpr int kWriteBuffers = 2;

uint64_t WriteBufferBytes(uint64_t memory_bytes) { return memory_bytes / 8; }

rocksdb::Options Tuning(uint64_t memory_bytes, std::shared_ptr<rocksdb::Cache> cache) {
  rocksdb::Options options;
  options.write_buffer_size = WriteBufferBytes(memory_bytes);
  options.max_write_buffer_number = kWriteBuffers;
  options.arena_block_size = 256 << 10;
  // Most lookups of new names and of retry records find nothing.
  options.memtable_whole_key_filtering = true;
  options.memtable_prefix_bloom_size_ratio = 0.02;
  options.allow_concurrent_memtable_write = false;
  // A new key is usually near the last one of its table.
  options.memtable_insert_with_hint_prefix_extractor.reset(rocksdb::NewCappedPrefixTransform(1));

  options.compression = rocksdb::kLZ4Compression;
  options.level_compaction_dynamic_level_bytes = true;
  // Every flush touches every table, so it is merged with the whole of the first level, which is therefore
  // small. Below that, a file holds one table; most grow at their end, and move down without being rewritten.
  options.max_bytes_for_level_base = 16 << 20;
  options.target_file_size_base = 16 << 20;
  options.sst_partitioner_factory = rocksdb::NewSstPartitionerFixedPrefixFactory(1);
  // The last level's filters would crowd the cache, and a new name is looked up next to its siblings anyway.
  options.optimize_filters_for_hits = true;
  options.max_open_files = 1000;
  options.max_manifest_file_size = 16 << 20;  // Else it grows with each flush, up to 1 GiB.
  options.skip_stats_update_on_db_open = true;
  options.avoid_flush_during_shutdown = true;
  options.info_log = std::make_shared<RocksDbLog>();
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  options.allow_fallocate = false;

  rocksdb::BlockBasedTableOptions table;
  table.block_cache = std::move(cache);
  table.cache_index_and_filter_blocks = true;
  table.pin_l0_filter_and_index_blocks_in_cache = true;
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  table.data_block_index_type = rocksdb::BlockBasedTableOptions::kDataBlockBinaryAndHash;
  table.checksum = rocksdb::kXXH3;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  return options;
}

// The first key after all those that start with `prefix`.
std::string EndOf(std::string_view prefix) {
  std::string end(prefix.substr(0, prefix.find_last_not_of('\xff') + 1));
  if (end.empty()) return "\xff";
  ++end.back();
  return end;
}

}  // namespace

struct Database::State {
  void Check(const rocksdb::Status& status, std::string_view action) const {
    if (status.ok()) return;
    const ErrorCode code = status.IsNoSpace()      ? ErrorCode::kNoSpace
                           : status.IsCorruption() ? ErrorCode::kCorrupt
                                                   : ErrorCode::kIo;
    const std::string message =
        fmt::format("cannot {} the NameNode's store in {}: {}", action, folder, status.ToString());
    if (code == ErrorCode::kCorrupt && !is_read_only) DamageNote(folder).Write(message);
    throw Error(code, message);
  }

  void Open(Opening opening) {
    rocksdb::Options options = Tuning(memory_bytes, cache);
    options.create_if_missing = opening == Opening::kNew;
    options.compaction_filter_factory = std::make_shared<ExpiryFilters>(clock);
    options.listeners = {std::make_shared<NoteDamage>(folder)};
    // In a store that nothing could repair, a compaction would meet the damage and end all writes.
    options.disable_auto_compactions = DamageNote(folder).exists();
    rocksdb::DB* opened = nullptr;
    const rocksdb::Status outcome = opening == Opening::kReadOnly
                                        ? rocksdb::DB::OpenForReadOnly(options, folder, &opened)
                                        : rocksdb::DB::Open(options, folder, &opened);
    // One file names the next, so damage to it can show as a file that is missing.
    const bool lacks_a_file = outcome.IsPathNotFound() && std::filesystem::exists(folder + "/CURRENT");
    Check(lacks_a_file ? rocksdb::Status::Corruption(outcome.ToString()) : outcome, "open");
    db.reset(opened);
    counted = CountMemoryOf(*db);
    // The caller reads this next, and a start can still repair damage that shows here.
    std::string applied;
    const rocksdb::Status status = db->Get({}, keys::Of(keys::Table::kApplied), &applied);
    if (!status.IsNotFound()) Check(status, "read");
  }

  std::string folder;
  uint64_t memory_bytes;
  const Clock& clock;
  bool is_read_only;
  std::shared_ptr<rocksdb::Cache> cache = rocksdb::NewLRUCache(
      memory_bytes - kWriteBuffers * WriteBufferBytes(memory_bytes), /*num_shard_bits=*/2);
  std::unique_ptr<rocksdb::DB> db;
  std::unique_ptr<metrics::StoreMemory> counted;
};

Database::Database(const std::string& folder, Opening opening, uint64_t memory_bytes, const Clock& clock)
    : state_(new State{folder, memory_bytes, clock, opening == Opening::kReadOnly}) {
  if (opening != Opening::kLater) state_->Open(opening);
}

Database::~Database() = default;

std::optional<std::string> Database::Get(std::string_view key) const {
  static const rocksdb::ReadOptions options;
  std::string value;
  const rocksdb::Status status = state_->db->Get(options, key, &value);
  if (status.IsNotFound()) return std::nullopt;
  state_->Check(status, "read");
  return value;
}

void Database::Scan(std::string_view prefix, std::string_view from, const Visitor& visitor) const {
  const std::string end = EndOf(prefix);
  const rocksdb::Slice upper_bound(end);
  rocksdb::ReadOptions options;
  options.iterate_upper_bound = &upper_bound;
  const std::unique_ptr<rocksdb::Iterator> cursor(state_->db->NewIterator(options));
  cursor->Seek(std::max(prefix, from));
  while (cursor->Valid() && visitor(cursor->key().ToStringView(), cursor->value().ToStringView()))
    cursor->Next();
  state_->Check(cursor->status(), "read");
}

rocksdb::Cache& Database::cache() const { return *state_->cache; }

void Database::Write(std::span<const Change> changes) {
  // In key order the write buffer takes them faster, and a parent or a counter that every edit of a group
  // has changed is written once.
  std::vector<Change> sorted(changes.begin(), changes.end());
  std::ranges::stable_sort(sorted, {}, &Change::key);
  rocksdb::WriteBatch batch;
  for (size_t i = 0; i < sorted.size(); ++i) {
    const auto& [key, value] = sorted[i];
    if (i + 1 < sorted.size() && sorted[i + 1].key == key) continue;
    state_->Check(value ? batch.Put(key, *value) : batch.Delete(key), "write");
  }
  rocksdb::WriteOptions options;
  options.disableWAL = true;
  state_->Check(state_->db->Write(options, &batch), "write");
}

// RocksDB watches a full disk by itself, and takes writes again once it has been able to flush.
void Database::Flush() {
  if (state_->db) state_->Check(state_->db->Flush({}), "flush");
}

Database::Position Database::position() const {
  const auto stored = state_->db ? Get(keys::Of(keys::Table::kApplied)) : std::nullopt;
  if (!stored) return {};
  return {keys::DecodeNumber(*stored), keys::LastNumber(*stored)};
}

void Database::Advance(std::vector<Change>& changes, Position position) {
  const std::string key = keys::Of(keys::Table::kApplied);
  std::string value = keys::EncodeNumber(position.index);
  value += keys::EncodeNumber(position.epoch);
  changes.push_back({key, value});
  Write(changes);
  changes.pop_back();
}

void Database::CopyTo(const std::string& folder) {
  if (!state_->db) throw Error(ErrorCode::kRetriable, "this member has no copy of the namespace yet");
  rocksdb::Checkpoint* created = nullptr;
  state_->Check(rocksdb::Checkpoint::Create(state_->db.get(), &created), "copy");
  state_->Check(std::unique_ptr<rocksdb::Checkpoint>(created)->CreateCheckpoint(folder), "copy");
}

void Database::Verify() const { state_->Check(state_->db->VerifyChecksum(), "verify"); }

void Database::ReplaceBy(const std::string& checkpoint) {
  namespace fs = std::filesystem;
  const proto::Checkpoint list = ReadCheckpointList(checkpoint);
  state_->counted.reset();
  state_->db.reset();
  fs::remove_all(state_->folder);
  CreateFolders(state_->folder, 0700);
  CrashPoint("checkpoint-installing");
  for (const auto& file : list.files()) {
    const fs::path from = fs::path(checkpoint) / file.name();
    const fs::path to = fs::path(state_->folder) / file.name();
    // Only tables never change, so only they can be shared; and only within one file system.
    std::error_code no_link;
    if (from.extension() == ".sst") fs::create_hard_link(from, to, no_link);
    if (!fs::exists(to)) fs::copy_file(from, to);
    File::Open(to, O_RDONLY).Sync();
  }
  SyncFolder(state_->folder);
  state_->Open(Opening::kExisting);
}

}  // namespace howdah::namenode
