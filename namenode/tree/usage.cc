#include "namenode/tree/usage.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "common/text.h"
#include "namenode/store/keys.h"

namespace howdah::namenode {
namespace {

// A smaller tree is cheaper to count again than to keep counted.
constexpr int64_t kLeastNamesToKeepTally = 4 * int64_t{Operation::kSliceSize};

bool Covers(const Entry& folder, std::string_view name) {
  if (!folder.inode.has_tally()) return false;
  const record::Tally& tally = folder.inode.tally();
  return !tally.has_counted_through() || keys::Entry(folder.id(), name) <= tally.counted_through();
}

void AddTo(record::Tally& tally, Usage change) {
  tally.set_names(tally.names() + change.names);
  tally.set_space(tally.space() + change.space);
}

// The first words are HDFS's, which scripts look for.
void Enforce(std::span<const Entry> folders, const record::Inode& inode, Usage change) {
  const record::Tally& tally = inode.tally();
  if (change.names > 0 && inode.has_name_quota() && tally.names() > inode.name_quota()) {
    throw Error(ErrorCode::kNameQuotaExceeded,
                fmt::format("The NameSpace quota (directories and files) of directory {} is exceeded: "
                            "quota={} file count={}",
                            Printable(PathOf(folders)), inode.name_quota(), tally.names()));
  }
  if (change.space > 0 && inode.has_space_quota() && tally.space() > inode.space_quota()) {
    throw Error(
        ErrorCode::kSpaceQuotaExceeded,
        fmt::format("The DiskSpace quota of {} is exceeded: quota = {} B but diskspace consumed = {} B, "
                    "counting every replica, and a block that is being written in full",
                    Printable(PathOf(folders)), inode.space_quota(), tally.space()));
  }
}

void DropSmallTally(Operation& operation, Entry& folder) {
  const record::Inode& inode = folder.inode;
  if (!inode.has_tally() || HasQuota(inode) || inode.tally().names() >= kLeastNamesToKeepTally) return;
  folder.inode.clear_tally();
  SaveEntry(operation, folder);
}

// Moves the folder's cursor on. Returns the id of a folder in it that has to be counted first, if any.
std::optional<uint64_t> CountEntries(Operation& operation, Entry& folder, int& budget) {
  if (!folder.inode.has_tally()) {
    folder.inode.mutable_tally()->set_names(1);
    folder.inode.mutable_tally()->set_counted_through("");
  }
  record::Tally& tally = *folder.inode.mutable_tally();
  std::optional<uint64_t> uncounted;
  ScanFolder(operation, folder.id(), tally.counted_through(), [&](const Entry& scanned) {
    auto usage = KnownUsage(scanned.inode);
    if (scanned.inode.child_count() != 0) {
      // A scan does not see the tally that this slice may have given it.
      Entry child = LoadEntry(operation, folder.id(), scanned.name);
      usage = KnownUsage(child.inode);
      if (usage) DropSmallTally(operation, child);
    }
    if (!usage) {
      uncounted = scanned.id();
      return false;
    }
    AddTo(tally, *usage);
    tally.set_counted_through(keys::Entry(folder.id(), scanned.name));
    return --budget > 0;
  });
  if (!uncounted && budget > 0) tally.clear_counted_through();
  SaveEntry(operation, folder);
  return uncounted;
}

}  // namespace

uint64_t LengthOf(const record::Inode& file) {
  return std::accumulate(file.block_lengths().begin(), file.block_lengths().end(), uint64_t{0});
}

int64_t SpaceOf(const record::Inode& file) {
  const uint64_t room = file.last_block_may_grow() ? file.block_size() - *file.block_lengths().rbegin() : 0;
  return static_cast<int64_t>((LengthOf(file) + room) * file.replication());
}

std::optional<Usage> KnownUsage(const record::Inode& inode) {
  if (inode.child_count() == 0) return Usage{1, SpaceOf(inode)};
  if (!inode.has_tally() || inode.tally().has_counted_through()) return std::nullopt;
  return Usage{inode.tally().names(), inode.tally().space()};
}

Charges& Charges::Add(std::span<const Entry> folders, std::string_view name, Usage change) {
  for (; !folders.empty(); name = folders.back().name, folders = folders.first(folders.size() - 1)) {
    if (!Covers(folders.back(), name)) continue;
    auto item = std::ranges::find(items_, folders.back().id(),
                                  [](const Item& item) { return item.folders.back().id(); });
    if (item == items_.end()) item = items_.insert(item, {folders});
    item->change.names += change.names;
    item->change.space += change.space;
  }
  return *this;
}

bool Charges::HasEffect() const {
  return std::ranges::any_of(items_, [](const Item& item) { return item.change != Usage(); });
}

void Charges::Apply(Operation& operation) const {
  for (const auto& [folders, change] : items_) {
    if (change == Usage()) continue;
    // The caller's copy may be older than this transaction's other changes.
    Entry folder = LoadEntry(operation, folders.back().parent_id, folders.back().name);
    AddTo(*folder.inode.mutable_tally(), change);
    Enforce(folders, folder.inode, change);
    SaveEntry(operation, folder);
  }
}

void SaveFile(Operation& operation, const Walk& walk, const record::Inode& inode) {
  const Entry& before = walk.target();
  SaveEntry(operation, {before.parent_id, before.name, inode});
  Charge(operation, walk.folders(), before.name, {.space = SpaceOf(inode) - SpaceOf(before.inode)});
}

std::optional<Usage> SubtreeCount::Advance(Operation& operation, Walk& walk) {
  Entry& target = walk.entries.back();
  if (const auto usage = KnownUsage(target.inode)) return usage;
  if (folder_ids_.empty() || folder_ids_.front() != target.id()) folder_ids_ = {target.id()};

  for (int budget = Operation::kSliceSize; !folder_ids_.empty() && budget > 0; --budget) {
    auto folder = FindFolder(operation, folder_ids_.back());
    if (!folder || KnownUsage(folder->inode)) {
      folder_ids_.pop_back();
    } else if (const auto uncounted = CountEntries(operation, *folder, budget)) {
      folder_ids_.push_back(*uncounted);
    }
  }
  target = LoadEntry(operation, target.parent_id, target.name);
  const auto usage = KnownUsage(target.inode);
  if (usage) DropSmallTally(operation, target);
  operation.has_more_slices = !usage;
  return usage;
}

}  // namespace howdah::namenode
