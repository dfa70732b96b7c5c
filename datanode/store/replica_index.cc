#include "datanode/store/replica_index.h"

#include <fmt/core.h>
#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/listener.h>
#include <rocksdb/merge_operator.h>
#include <rocksdb/table.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <mutex>
#include <shared_mutex>

#include "common/error.h"
#include "common/file.h"
#include "common/log.h"
#include "common/rocksdb_log.h"
#include "common/rocksdb_memory.h"
#include "common/transfer/big_endian.h"
#include "common/transfer/chunk_checksums.h"

namespace howdah::datanode {
namespace {

constexpr uint64_t kWriteBufferBytes = 8 << 20;
constexpr char kRecordPrefix = 'r';
constexpr char kUnsettledPrefix = 'u';
constexpr std::string_view kCountKey = "#count";
constexpr std::string_view kBytesKey = "#bytes";
constexpr char kNotePrefix = 'n';
constexpr char kMaximumPrefix = '^';
constexpr std::string_view kHighestIdKey = "^id";
constexpr std::string_view kHighestStampKey = "^stamp";

std::string EncodeNumber(uint64_t number) {
  std::string bytes(sizeof number, '\0');
  transfer::StoreBigEndian(bytes.data(), number);
  return bytes;
}

uint64_t DecodeNumber(std::string_view bytes) {
  std::array<char, sizeof(uint64_t)> number{};
  bytes.copy(number.data(), number.size());
  return transfer::LoadBigEndian<uint64_t>(number.data());
}

std::string KeyOf(char prefix, BlockId id) { return prefix + EncodeNumber(id); }

// It claims files, so that deleting it removes any that there are.
ReplicaRecord DamagedRecord() {
  ReplicaRecord record;
  record.set_state(proto::REPLICA_CORRUPT);
  record.set_stamp(0);
  record.set_length(0);
  record.set_last_checksum(0);
  *record.mutable_checksum() = transfer::ChunkChecksums().ToMessage();
  record.set_in_files(true);
  return record;
}

ReplicaRecord DecodeRecord(std::string_view bytes) {
  ReplicaRecord record;
  const bool is_sound = record.ParsePartialFromArray(bytes.data(), static_cast<int>(bytes.size())) &&
                        record.IsInitialized() && record.checksum().type() != proto::CHECKSUM_NONE &&
                        record.checksum().chunk_size() > 0 &&
                        record.checksum().chunk_size() <= transfer::kLargestChunk;
  if (!is_sound) return DamagedRecord();
  return record;
}

void Raise(std::atomic<uint64_t>& highest, uint64_t value) {
  for (uint64_t seen = highest; seen < value && !highest.compare_exchange_weak(seen, value);) {
  }
}

// Lets concurrent batches adjust totals and maxima without agreeing on an order. Sums wrap, so they can go
// down.
class Tally final : public rocksdb::AssociativeMergeOperator {
 public:
  const char* Name() const override { return "howdah.Tally"; }
  bool Merge(const rocksdb::Slice& key, const rocksdb::Slice* so_far, const rocksdb::Slice& term,
             std::string* result, rocksdb::Logger* /*logger*/) const override {
    const uint64_t left = so_far != nullptr ? DecodeNumber(so_far->ToStringView()) : 0;
    const uint64_t right = DecodeNumber(term.ToStringView());
    *result = EncodeNumber(key[0] == kMaximumPrefix ? std::max(left, right) : left + right);
    return true;
  }
};

std::vector<rocksdb::ColumnFamilyDescriptor> Families() {
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = rocksdb::NewLRUCache(16 << 20, 2);
  table.cache_index_and_filter_blocks = true;
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));

  rocksdb::ColumnFamilyOptions records;
  records.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  records.compression = rocksdb::kNoCompression;
  records.write_buffer_size = kWriteBufferBytes;
  // Ids ascend, so in a family of their own the contents move down the levels without being rewritten.
  const rocksdb::ColumnFamilyOptions contents = records;
  records.merge_operator = std::make_shared<Tally>();
  return {{rocksdb::kDefaultColumnFamilyName, records}, {"contents", contents}};
}

// After a power cut a file can have its new size without its last bytes, which then read as zeros.
bool HasTornLog(const std::string& folder) {
  return std::ranges::any_of(std::filesystem::directory_iterator(folder), [](const auto& entry) {
    std::array<char, 16> end{};
    if (entry.path().extension() != ".log" || entry.file_size() < end.size()) return false;
    File::Open(entry.path(), O_RDONLY).ReadAt(entry.file_size() - end.size(), end);
    return end == decltype(end)();
  });
}

// A sync can fail with ENOSPC too, and only RocksDB's words tell that from a write.
bool IsLackOfSpace(const rocksdb::Status& status) {
  const std::string_view words = status.getState() != nullptr ? status.getState() : "";
  return status.IsNoSpace() && !words.starts_with("While fsync") && !words.starts_with("While fdatasync");
}

// Keeps RocksDB from resuming by itself after ENOSPC. In 7.8 that, like DB::Resume, syncs the log again even
// if it was the sync that failed, and writes the refused record again behind the part that did fit.
class Watchman final : public rocksdb::EventListener {
 public:
  void OnBackgroundError(rocksdb::BackgroundErrorReason /*reason*/, rocksdb::Status* error) override {
    const std::lock_guard lock(mutex_);
    if (worst_.ok() || IsLackOfSpace(worst_)) worst_ = *error;
  }
  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason /*reason*/, rocksdb::Status /*error*/,
                            bool* resumes) override {
    *resumes = false;
  }

  // Of all errors so far. RocksDB itself keeps only the first of each severity.
  rocksdb::Status worst() const {
    const std::lock_guard lock(mutex_);
    return worst_;
  }

 private:
  mutable std::mutex mutex_;
  rocksdb::Status worst_;
};

// Opening moves what the logs hold into tables. That is at most the write buffers, two for each family.
bool HasRoomToOpen(const std::string& folder) try {
  constexpr uint64_t kForSmallFiles = 2 << 20;
  uint64_t logged = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == ".log") logged += entry.file_size();
  }
  return std::filesystem::space(folder).available >= std::min(logged, 4 * kWriteBufferBytes) + kForSmallFiles;
} catch (const std::filesystem::filesystem_error&) {
  return false;  // It is asked again.
}

}  // namespace

// After a full disk RocksDB goes on serving reads, and is opened anew once there is room. That drops the part
// of a refused record that did fit, as it would after a crash.
class ReplicaIndex::Database {
 public:
  Database(std::string folder, bool create) : folder_(std::move(folder)) {
    CreateFolders(folder_);
    Open(create);
    if (is_full_) WarnFull("it cannot be opened for writing");
  }
  ~Database() { Close(); }

  bool is_full() const { return is_full_; }

  bool Resume() {
    if (!is_full_ || !HasRoomToOpen(folder_)) return false;
    const std::lock_guard lock(reopening_);
    if (!is_full_) return false;
    if (const rocksdb::Status worst = watchman_->worst(); !IsLackOfSpace(worst)) Check(worst, "write");
    Close();
    Open(/*create=*/false);
    if (is_full_) return false;
    rocksdb::WriteBatch batch;
    for (const auto& [key, value] : unwritten_) batch.Put(key, value);
    if (!unwritten_.empty() && !TryWrite(batch, Durability::kOnDisk)) return false;
    unwritten_.clear();
    log::Info("the replica index {} has room again, and takes writes", folder_);
    return true;
  }

  // `fill(batch, family of the contents)`.
  template <typename Fill>
  void Write(Fill fill, Durability durability) {
    const auto lock = Use();
    rocksdb::WriteBatch batch;
    fill(batch, families_[1]);
    if (TryWrite(batch, durability)) return;
    throw Error(ErrorCode::kNoSpace,
                fmt::format("no space is left for the replica index {}; free some on that disk", folder_));
  }

  void PutNowOrLater(const std::string& key, const std::string& value, Durability durability) {
    const auto lock = Use();
    rocksdb::WriteBatch batch;
    batch.Put(key, value);
    if (TryWrite(batch, durability)) return;
    const std::lock_guard adding(adding_unwritten_);
    unwritten_[key] = value;
  }

  std::optional<std::string> Get(std::string_view key) const {
    const auto lock = Use();
    std::string value;
    if (!Found(rocks_->Get({}, key, &value))) return std::nullopt;
    return value;
  }

  // Both from the same moment.
  std::optional<Entry> GetEntry(BlockId id) const {
    const auto lock = Use();
    std::vector<std::string> values;
    const auto statuses =
        rocks_->MultiGet({}, families_, {KeyOf(kRecordPrefix, id), EncodeNumber(id)}, &values);
    if (statuses[0].IsCorruption()) return Entry{DamagedRecord(), ""};
    if (!Found(statuses[0])) return std::nullopt;
    const bool has_value = !statuses[1].IsCorruption() && Found(statuses[1]);
    return Entry{DecodeRecord(values[0]), has_value ? std::move(values[1]) : std::string()};
  }

  std::optional<ReplicaRecord> GetRecord(BlockId id) const {
    const auto lock = Use();
    std::string value;
    const rocksdb::Status status = rocks_->Get({}, KeyOf(kRecordPrefix, id), &value);
    if (status.IsCorruption()) return DamagedRecord();
    if (!Found(status)) return std::nullopt;
    return DecodeRecord(value);
  }

  template <typename Visit>
  void Scan(char prefix, BlockId first, size_t limit, Visit visit) const {
    const auto lock = Use();
    const std::string end(1, static_cast<char>(prefix + 1));
    const rocksdb::Slice bound(end);
    rocksdb::ReadOptions options;
    options.iterate_upper_bound = &bound;
    options.fill_cache = false;
    const std::unique_ptr<rocksdb::Iterator> cursor(rocks_->NewIterator(options));
    for (cursor->Seek(KeyOf(prefix, first)); cursor->Valid() && limit > 0; cursor->Next(), --limit) {
      visit(DecodeNumber(cursor->key().ToStringView().substr(1)), cursor->value().ToStringView());
    }
    Check(cursor->status(), "read");
  }

 private:
  rocksdb::DBOptions Options(bool create) const {
    rocksdb::DBOptions options;
    options.create_if_missing = create;
    options.create_missing_column_families = create;
    // Dropping the log from its first bad record on would pass off the replicas after it as absent.
    options.wal_recovery_mode = HasTornLog(folder_) ? rocksdb::WALRecoveryMode::kPointInTimeRecovery
                                                    : rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
    options.max_total_wal_size = 64 << 20;
    options.max_open_files = 512;
    options.max_manifest_file_size = 16 << 20;  // Else it grows with each flush, up to 1 GiB.
    options.max_file_opening_threads = 1;
    options.max_bgerror_resume_count = 0;
    options.allow_fallocate = false;
    options.enable_write_thread_adaptive_yield =
        false;  // Spinning through a sync only takes a core from others.
    options.allow_concurrent_memtable_write = false;  // Saves each writer of a group a wake-up.
    options.info_log = std::make_shared<RocksDbLog>();
    options.stats_dump_period_sec = 0;
    options.stats_persist_period_sec = 0;
    options.listeners = {watchman_};
    return options;
  }

  // On a full disk it opens for reading only.
  void Open(bool create) {
    watchman_ = std::make_shared<Watchman>();
    rocksdb::DB* opened = nullptr;
    rocksdb::Status status = rocksdb::DB::Open(Options(create), folder_, Families(), &families_, &opened);
    is_full_ = !create && IsLackOfSpace(status);
    if (is_full_)
      status = rocksdb::DB::OpenForReadOnly(Options(false), folder_, Families(), &families_, &opened);
    Check(status, "open");
    rocks_.reset(opened);
    counted_ = CountMemoryOf(*rocks_);
  }

  void Close() {
    counted_.reset();
    for (rocksdb::ColumnFamilyHandle* family : std::exchange(families_, {})) delete family;
    rocks_.reset();
  }

  std::shared_lock<std::shared_mutex> Use() const {
    std::shared_lock lock(reopening_);
    if (!rocks_)
      throw Error(ErrorCode::kIo, fmt::format("the replica index {} could not be opened again", folder_));
    return lock;
  }

  // False if the disk is full.
  bool TryWrite(rocksdb::WriteBatch& batch, Durability durability) {
    if (is_full_) return false;
    rocksdb::WriteOptions options;
    options.sync = durability == Durability::kOnDisk;
    const rocksdb::Status status = rocks_->Write(options, &batch);
    if (status.ok()) return true;
    const rocksdb::Status worst = watchman_->worst();
    if (!IsLackOfSpace(worst)) Check(worst, "write");
    // It is incomplete if it had to wait for a compaction that lacked space.
    if (!IsLackOfSpace(status.IsIncomplete() ? worst : status)) Check(status, "write");
    if (!is_full_.exchange(true)) WarnFull(status.ToString());
    return false;
  }

  void WarnFull(std::string_view cause) const {
    log::Warning(
        "no space is left for the replica index {} ({}); reads go on, and writes and deletions resume "
        "once some is freed on that disk",
        folder_, cause);
  }

  bool Found(const rocksdb::Status& status) const {
    if (!status.IsNotFound()) Check(status, "read");
    return status.ok();
  }

  void Check(const rocksdb::Status& status, std::string_view action) const {
    if (status.ok()) return;
    throw Error(status.IsCorruption() ? ErrorCode::kCorrupt : ErrorCode::kIo,
                fmt::format("cannot {} the replica index {}: {}", action, folder_, status.ToString()));
  }

  const std::string folder_;
  std::atomic<bool> is_full_ = false;
  mutable std::shared_mutex reopening_;  // Guards all that follows.
  std::mutex adding_unwritten_;          // For those who share `reopening_`.
  std::map<std::string, std::string> unwritten_;
  std::shared_ptr<Watchman> watchman_;
  std::vector<rocksdb::ColumnFamilyHandle*> families_;
  std::unique_ptr<rocksdb::DB> rocks_;
  std::unique_ptr<metrics::StoreMemory> counted_;
};

ReplicaIndex::ReplicaIndex(const std::string& folder, bool create)
    : database_(std::make_unique<Database>(folder, create)),
      replica_count_(DecodeNumber(database_->Get(kCountKey).value_or(""))),
      replica_bytes_(DecodeNumber(database_->Get(kBytesKey).value_or(""))),
      highest_id_(DecodeNumber(database_->Get(kHighestIdKey).value_or(""))),
      highest_stamp_(DecodeNumber(database_->Get(kHighestStampKey).value_or(""))) {}

ReplicaIndex::~ReplicaIndex() = default;

bool ReplicaIndex::is_full() const { return database_->is_full(); }

bool ReplicaIndex::Resume() { return database_->Resume(); }

void ReplicaIndex::Apply(std::span<const Change> changes, Durability durability) {
  uint64_t added_count = 0;
  uint64_t added_bytes = 0;
  uint64_t highest_id = 0;
  uint64_t highest_stamp = 0;
  const auto fill = [&](rocksdb::WriteBatch& batch, rocksdb::ColumnFamilyHandle* contents_family) {
    for (const auto& [id, before, after, contents, mark] : changes) {
      if (after) {
        batch.Put(KeyOf(kRecordPrefix, id), after->SerializeAsString());
        highest_id = std::max(highest_id, id);
        highest_stamp = std::max({highest_stamp, after->stamp(), after->fence()});
      } else if (before) {
        batch.Delete(KeyOf(kRecordPrefix, id));
      }
      if (after && !after->in_files()) {
        batch.Put(contents_family, EncodeNumber(id), contents);
      } else if (before && (!before->in_files() || before->state() == proto::REPLICA_CORRUPT)) {
        batch.Delete(contents_family, EncodeNumber(id));
      }
      if (mark == Mark::kUnsettled) batch.Put(KeyOf(kUnsettledPrefix, id), "");
      if (mark == Mark::kSettled) batch.Delete(KeyOf(kUnsettledPrefix, id));
      added_count += (after ? 1 : 0) - (before ? 1 : 0);
      added_bytes += (after ? after->length() : 0) - (before ? before->length() : 0);
    }
    if (added_count != 0) batch.Merge(kCountKey, EncodeNumber(added_count));
    if (added_bytes != 0) batch.Merge(kBytesKey, EncodeNumber(added_bytes));
    if (highest_id > highest_id_) batch.Merge(kHighestIdKey, EncodeNumber(highest_id));
    if (highest_stamp > highest_stamp_) batch.Merge(kHighestStampKey, EncodeNumber(highest_stamp));
  };
  database_->Write(fill, durability);
  Raise(highest_id_, highest_id);
  Raise(highest_stamp_, highest_stamp);
  replica_count_ += added_count;
  replica_bytes_ += added_bytes;
}

std::optional<ReplicaRecord> ReplicaIndex::Find(BlockId id) const { return database_->GetRecord(id); }

std::optional<ReplicaIndex::Entry> ReplicaIndex::FindWithContents(BlockId id) const {
  return database_->GetEntry(id);
}

std::vector<std::pair<BlockId, ReplicaRecord>> ReplicaIndex::List(BlockId first, size_t limit) const {
  std::vector<std::pair<BlockId, ReplicaRecord>> records;
  database_->Scan(kRecordPrefix, first, limit,
                  [&](BlockId id, std::string_view value) { records.emplace_back(id, DecodeRecord(value)); });
  return records;
}

std::vector<BlockId> ReplicaIndex::ListUnsettled() const {
  std::vector<BlockId> ids;
  database_->Scan(kUnsettledPrefix, 0, SIZE_MAX, [&](BlockId id, std::string_view) { ids.push_back(id); });
  return ids;
}

bool ReplicaIndex::IsUnsettled(BlockId id) const {
  return database_->Get(KeyOf(kUnsettledPrefix, id)).has_value();
}

bool ReplicaIndex::LoadNote(std::string_view name, google::protobuf::MessageLite& note) const {
  const std::optional<std::string> value = database_->Get(kNotePrefix + std::string(name));
  return value && note.ParseFromString(*value);
}

void ReplicaIndex::StoreNote(std::string_view name, const google::protobuf::MessageLite& note,
                             Durability durability) {
  database_->PutNowOrLater(kNotePrefix + std::string(name), note.SerializeAsString(), durability);
}

}  // namespace howdah::datanode
