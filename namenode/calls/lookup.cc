// The calls that read the namespace.
#include <numeric>

#include "namenode/blocks/block_map.h"
#include "namenode/calls/calls.h"
#include "namenode/store/keys.h"

namespace howdah::namenode {
namespace {

Walk FollowToFile(Operation& operation, std::string_view path) {
  Walk walk = Follow(operation, path);
  walk.RequireExists();
  if (walk.target().is_folder()) walk.Throw(ErrorCode::kNotFound, "it is a directory, not a file");
  return walk;
}

// Returns the count of blocks.
int AddLocations(Operation& operation, const Entry& entry, bool with_tokens, proto::FileStatus& status) {
  if (entry.is_folder()) return 0;
  const auto right = with_tokens ? std::optional(BlockRight::kRead) : std::nullopt;
  *status.mutable_locations() = LocateRange(operation, entry.inode, 0, UINT64_MAX, right);
  return entry.inode.block_ids_size();
}

}  // namespace

void FillStatus(const record::Inode& inode, proto::FileStatus& status) {
  status.set_type(inode.kind() == record::Inode::FOLDER ? proto::FileStatus::FOLDER
                                                        : proto::FileStatus::FILE);
  status.mutable_name();
  status.set_length(std::accumulate(inode.block_lengths().begin(), inode.block_lengths().end(), uint64_t{0}));
  status.mutable_permission()->set_bits(inode.permission());
  status.set_owner(inode.owner());
  status.set_group(inode.group());
  status.set_modification_time_ms(inode.modification_time_ms());
  status.set_access_time_ms(inode.access_time_ms());
  status.set_replication(inode.replication());
  status.set_block_size(inode.block_size());
  status.set_id(inode.id());
  status.set_child_count(static_cast<int32_t>(std::min<uint64_t>(inode.child_count(), INT32_MAX)));
  // Without this field, Java looks for the flags in the permission.
  status.set_flags(0);
}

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
  const auto add = [&](const Entry& entry) -> proto::FileStatus& {
    proto::FileStatus& status = *page.add_entries();
    FillStatus(entry.inode, status);
    room -= 1 + (request.need_locations() ? AddLocations(operation, entry, false, status) : 0);
    return status;
  };
  const Entry& target = walk.target();
  if (!target.is_folder()) {
    add(target);
    return response;
  }
  RequireAccess(operation.caller, walk, kRead | kExecute);
  if (target.inode.child_count() == 0) return response;
  ScanFolder(operation, target.id(), keys::Entry(target.id(), request.start_after()),
             [&](const Entry& entry) {
               if (room > 0) {
                 add(entry).set_name(entry.name);
                 return true;
               }
               // Counting the rest of a later page would mean reading it. Clients only ask whether there is
               // more.
               const uint64_t left =
                   request.start_after().empty() ? target.inode.child_count() - page.entries_size() : 1;
               page.set_remaining(std::min<uint64_t>(left, INT32_MAX));
               return false;
             });
  return response;
}

proto::GetBlockLocationsResponse GetBlockLocations(Operation& operation,
                                                   const proto::GetBlockLocationsRequest& request) {
  const Walk walk = FollowToFile(operation, request.path());
  RequireAccess(operation.caller, walk, kRead);
  proto::GetBlockLocationsResponse response;
  *response.mutable_locations() =
      LocateRange(operation, walk.target().inode, request.offset(), request.length(), BlockRight::kRead);
  return response;
}

proto::BoolResponse IsFileClosed(Operation& operation, const proto::PathRequest& request) {
  return Answer(!FollowToFile(operation, request.path()).target().inode.being_written());
}

proto::Nothing CheckAccess(Operation& operation, const proto::CheckAccessRequest& request) {
  const Walk walk = Follow(operation, request.path());
  walk.RequireExists();
  RequireAccess(operation.caller, walk, request.access() & (kRead | kWrite | kExecute));
  return {};
}

}  // namespace howdah::namenode
