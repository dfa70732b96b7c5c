// The calls that read the namespace.
#include "namenode/blocks/block_map.h"
#include "namenode/calls/calls.h"
#include "namenode/store/keys.h"

namespace howdah::namenode {
namespace {

constexpr size_t kUsualStatusBytes = 96;

Walk FollowToFile(Operation& operation, std::string_view path) {
  Walk walk = Follow(operation, path);
  walk.RequireFile();
  return walk;
}

// Returns the count of blocks.
int AddLocations(Operation& operation, const Entry& entry, bool with_tokens, proto::FileStatus& status) {
  if (entry.is_folder()) return 0;
  const auto right = with_tokens ? std::optional(BlockRight::kRead) : std::nullopt;
  *status.mutable_locations() = LocateRange(operation, entry.inode, 0, UINT64_MAX, right);
  return entry.inode.block_ids_size();
}

// Tells how many entries of a folder come after one, which the store does not know. The count at the end of
// each page is remembered for the next, and holds for as long as the folder is unchanged.
class Remainders {
 public:
  Remainders(Operation& operation, const Entry& folder) : operation_(operation), folder_(folder) {}

  // For a page of `size` entries, which is not the last. It is a lower bound if it would take too long.
  uint64_t AfterPage(const std::string& start_after, int size, const std::string& last_name) const {
    HotCache& known = operation_.cluster.listing_positions;
    uint64_t count = 0;
    if (start_after.empty()) {
      count = folder_.inode.child_count() - size;
    } else if (std::string before; known.Find(KeyOf(start_after), before) &&
                                   keys::DecodeNumber(before) > static_cast<uint64_t>(size)) {
      count = keys::DecodeNumber(before) - size;
    } else {
      operation_.transaction.Scan(keys::Entry(folder_.id(), ""), keys::Entry(folder_.id(), last_name),
                                  [&](std::string_view, std::string_view) { return ++count < kMostCounted; });
      if (count == kMostCounted) return count;
    }
    known.Add(KeyOf(last_name), keys::EncodeNumber(count));
    return count;
  }

 private:
  static constexpr uint64_t kMostCounted = 2000;

  std::string KeyOf(std::string_view name) const {
    return keys::EncodeNumber(folder_.inode.modification_time_ms()) +
           keys::EncodeNumber(folder_.inode.child_count()) + keys::Entry(folder_.id(), name);
  }

  Operation& operation_;
  const Entry& folder_;
};

// At most once in dfs.namenode.accesstime.precision, since it costs an edit.
void NoteAccess(Operation& operation, const Entry& file) {
  const int64_t precision = operation.cluster.settings.access_time_precision.count();
  if (precision == 0 || file.inode.access_time_ms() >= operation.now_ms - precision) return;
  operation.side_effect = [parent_id = file.parent_id, name = file.name, id = file.id()](Operation& update) {
    auto entry = FindEntry(update, parent_id, name);
    if (!entry || entry->id() != id) return;
    entry->inode.set_access_time_ms(update.now_ms);
    SaveEntry(update, *entry);
  };
}

}  // namespace

proto::FileStatusResponse GetFileInfo(Operation& operation, const proto::PathRequest& request) {
  const Walk walk = Follow(operation, request.path(), Intent::kProbe);
  proto::FileStatusResponse response;
  if (walk.exists()) FillStatus(walk.target().inode, *response.mutable_status());
  return response;
}

proto::FileStatusResponse GetLocatedFileInfo(Operation& operation,
                                             const proto::GetLocatedFileInfoRequest& request) {
  const Walk walk = Follow(operation, request.path(), Intent::kProbe);
  proto::FileStatusResponse response;
  if (!walk.exists()) return response;
  if (request.need_tokens() && !walk.target().is_folder()) RequireAccess(operation.caller, walk, kRead);
  FillStatus(walk.target().inode, *response.mutable_status());
  AddLocations(operation, walk.target(), request.need_tokens(), *response.mutable_status());
  return response;
}

// The right to list a folder is not the right to read its files, so a listing carries no tokens.
proto::GetListingResponse GetListing(Operation& operation, const proto::GetListingRequest& request) {
  const Walk walk = Follow(operation, request.path());
  proto::GetListingResponse response;
  if (!walk.exists()) return response;
  auto& page = *response.mutable_page();
  page.set_remaining(0);
  int room = operation.cluster.settings.listing_limit;
  std::string& entries = *page.mutable_unknown_fields();
  int count = 0;
  const auto add = [&](std::string_view record, std::string_view name) {
    --room;
    ++count;
    if (!request.need_locations()) return AppendStatus(entries, page.kEntriesFieldNumber, record, name);
    Entry entry;
    ParseRecord(record, entry.inode);
    proto::FileStatus status;
    FillStatus(entry.inode, status, name);
    room -= AddLocations(operation, entry, false, status);
    rpc::AppendVarint(entries, rpc::BytesTag(page.kEntriesFieldNumber));
    rpc::AppendMessage(entries, status);
  };
  const Entry& target = walk.target();
  if (!target.is_folder()) {
    add(target.inode.SerializeAsString(), "");
    return response;
  }
  RequireAccess(operation.caller, walk, kRead | kExecute);
  if (target.inode.child_count() == 0) return response;
  entries.reserve(std::min<uint64_t>(target.inode.child_count(), room) * kUsualStatusBytes);
  bool has_more = false;
  std::string name;
  const std::string prefix = keys::Entry(target.id(), "");
  operation.transaction.CacheRange(prefix);
  operation.transaction.Scan(prefix, keys::Entry(target.id(), request.start_after()),
                             [&](std::string_view key, std::string_view record) {
                               has_more = room <= 0;
                               if (has_more) return false;
                               keys::ReadNameOfEntry(key, name);
                               add(record, name);
                               return true;
                             });
  if (has_more) {
    const uint64_t left = Remainders(operation, target).AfterPage(request.start_after(), count, name);
    page.set_remaining(std::min<uint64_t>(left, INT32_MAX));
  }
  return response;
}

proto::GetBlockLocationsResponse GetBlockLocations(Operation& operation,
                                                   const proto::GetBlockLocationsRequest& request) {
  const Walk walk = FollowToFile(operation, request.path());
  RequireAccess(operation.caller, walk, kRead);
  NoteAccess(operation, walk.target());
  proto::GetBlockLocationsResponse response;
  *response.mutable_locations() =
      LocateRange(operation, walk.target().inode, request.offset(), request.length(), BlockRight::kRead);
  return response;
}

proto::BoolResponse IsFileClosed(Operation& operation, const proto::PathRequest& request) {
  return Answer(!FollowToFile(operation, request.path()).target().inode.being_written());
}

proto::GetPreferredBlockSizeResponse GetPreferredBlockSize(Operation& operation,
                                                           const proto::PathRequest& request) {
  proto::GetPreferredBlockSizeResponse response;
  response.set_block_size(FollowToFile(operation, request.path()).target().inode.block_size());
  return response;
}

proto::Nothing CheckAccess(Operation& operation, const proto::CheckAccessRequest& request) {
  const Walk walk = Follow(operation, request.path());
  walk.RequireExists();
  RequireAccess(operation.caller, walk, request.access() & (kRead | kWrite | kExecute));
  return {};
}

}  // namespace howdah::namenode
