// A file that is being written or recovered: its inode, its lease and its last block, changed together.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "namenode/blocks/block_map.h"
#include "namenode/tree/tree.h"

namespace howdah::namenode {

// Gives the caller the lease of the target, whose inode must be saved as being written.
void GrantLease(Operation& operation, const Walk& walk, uint64_t file_id, const std::string& client_name);
void DropLease(Operation& operation, uint64_t file_id);
// Fills the index of open files from the store.
void RecallOpenFiles(Transaction& transaction, Leases& leases);

class OpenFile {
 public:
  // Nothing if it is closed or deleted. `path` is for messages, and must outlive the result.
  static std::optional<OpenFile> Find(Operation& operation, uint64_t id, std::string_view path = "");
  // For the holder of the lease, which this renews. Goes by `path` only if the id is 0, so writing goes on
  // after a rename.
  static OpenFile OfWriter(Operation& operation, uint64_t id, std::string_view path,
                           const std::string& client_name);
  // Opens the target, a closed file, for the caller.
  static OpenFile Reopen(Operation& operation, const Walk& walk, const std::string& client_name);

  const record::Inode& inode() const { return entry_.inode; }
  const record::OpenFile& lease() const { return lease_; }
  // Where it is now.
  std::string Path() const;

  // The last block, or one `back` places before it.
  std::optional<StoredBlock> LastBlock(int back = 0) const;
  uint64_t LastOffset() const;
  proto::LocatedBlockResponse LocateForWriting(const StoredBlock& last) const;
  // A block that no DataNode has reported yet, if the writer ended `last` at `length`.
  std::optional<uint64_t> UnreportedBlock(const std::optional<StoredBlock>& last, uint64_t length) const;

  // These take effect with Save or Close. Those that are given a block save it.
  void AppendBlock(uint64_t id);
  void DropLastBlock();
  // Lets the writer go on in the complete block `last`.
  void ReopenBlock(StoredBlock& last);
  // On the writer's word, which may only add to it.
  void GrowBlock(StoredBlock& last, uint64_t length);
  // Fixes the last block's length. It is complete at once if a DataNode has reported it already.
  void EndBlock(StoredBlock& last, uint64_t length);
  // On the word of a recovery.
  void SettleBlock(StoredBlock& last, uint64_t length);
  record::OpenFile& ChangeLease();

  // Throws if the change does not fit a space quota.
  void Save();
  void Close();

  Error Failure(ErrorCode code, std::string_view problem) const;
  [[noreturn]] void Throw(ErrorCode code, std::string_view problem) const { throw Failure(code, problem); }

 private:
  OpenFile(Operation& operation, std::string_view path, record::OpenFile lease, Entry entry);

  void SetLength(StoredBlock& last, uint64_t length);
  // The length at which replicas of the block that is being written are known to be finalized, if any.
  std::optional<uint64_t> FinalLength(const StoredBlock& last, uint64_t claimed_length) const;

  Operation& operation_;
  std::string_view path_;
  record::OpenFile lease_;
  bool has_lease_changed_ = false;
  Entry entry_;
  int64_t charged_space_;
};

}  // namespace howdah::namenode
