// Who may change each replica just now. A claim is held for a moment, to delete, fence or cut a replica, or
// by a writer for as long as it writes. Readers need none. Threads may share the table.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "datanode/store/volume.h"

namespace howdah::datanode {

struct Writing {
  Volume* volume = nullptr;
  uint64_t stamp = 0;
  Extent visible;
  bool is_copy = false;  // Nobody sees it until it is whole.
};

class Claims {
 public:
  class Claim {
   public:
    Claim(Claim&& other) noexcept : table_(std::exchange(other.table_, nullptr)), id_(other.id_) {}
    ~Claim();

    BlockId id() const { return id_; }

    // `interrupt` must wake the writer without blocking, so that it calls CheckWanted.
    void StartWriting(const Writing& writing, std::function<void()> interrupt);
    void Publish(Extent visible);
    // Throws if the replica has been ordered deleted, or someone with a newer stamp waits for it.
    void CheckWanted() const;
    bool is_doomed() const;
    // Returns whether the replica has been ordered deleted, which is then up to the caller.
    bool StopWriting();

   private:
    friend class Claims;
    Claim(Claims& table, BlockId id) : table_(&table), id_(id) {}

    Claims* table_;
    BlockId id_;
  };

  // Waits for the claim. Stops a writer with a stamp older than `stamp`, and throws kBeingWritten for any
  // other.
  Claim Take(BlockId id, uint64_t stamp);
  std::optional<Claim> TryTake(BlockId id);
  // Nothing if the replica has a writer. Unless its stamp is newer than `stamp`, that one will delete it.
  std::optional<Claim> TakeToDelete(BlockId id, uint64_t stamp);

  // Waits a moment for a writer to make `needed_length` visible.
  std::optional<Writing> FindWriting(BlockId id, uint64_t needed_length = 0);

 private:
  struct Holder {
    std::optional<Writing> writing;
    std::function<void()> interrupt;
    bool doomed = false;
    bool superseded = false;
  };

  std::mutex mutex_;
  std::condition_variable changed_;
  std::unordered_map<BlockId, Holder> holders_;
};

using Claim = Claims::Claim;

}  // namespace howdah::datanode
