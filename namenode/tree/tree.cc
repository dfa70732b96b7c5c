#include "namenode/tree/tree.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/text.h"
#include "namenode/store/counters.h"
#include "namenode/tree/permissions.h"

namespace howdah::namenode {
namespace {

using keys::Table;

constexpr size_t kMaxPathBytes = 8000;
constexpr size_t kMaxDepth = 1000;
constexpr size_t kMaxNameBytes = 255;
constexpr std::string_view kPathsById = "/.reserved/.inodes/";

bool IsFolderRecord(std::string_view value) { return value.starts_with("\x08\x01"); }

std::vector<std::string_view> SplitPath(std::string_view path) {
  const auto refuse = [&](std::string_view problem) {
    throw Error(ErrorCode::kInvalidPath, fmt::format("{} is not a valid path: {}", Quoted(path), problem));
  };
  if (!path.starts_with('/')) refuse("it must start with a slash");
  if (path.size() > kMaxPathBytes) refuse(fmt::format("it is longer than {} bytes", kMaxPathBytes));
  std::vector<std::string_view> names = Split(path.substr(1), '/');
  if (names.back().empty()) names.pop_back();
  if (names.size() > kMaxDepth) refuse(fmt::format("it is more than {} levels deep", kMaxDepth));
  for (const std::string_view name : names) {
    if (name.empty() || name == "." || name == "..") refuse(R"(a name may not be empty, "." or "..")");
    if (name.find(':') != std::string_view::npos) refuse("a name may not contain a colon");
  }
  return names;
}

// In place, since moving a message is not cheap.
bool ReadEntry(Operation& operation, uint64_t parent_id, std::string_view name, Entry& entry) {
  const auto value = operation.transaction.View(keys::Entry(parent_id, name), IsFolderRecord);
  if (!value) return false;
  entry.parent_id = parent_id;
  entry.name = name;
  ParseRecord(*value, entry.inode);
  return true;
}

[[noreturn]] void ThrowMissing(uint64_t parent_id, std::string_view name) {
  throw Error(ErrorCode::kCorrupt,
              fmt::format("the NameNode's store lacks the entry {} of folder {}", Quoted(name), parent_id));
}

// The caller's copy of the folder may be out of date, since a rename can change one folder twice.
void CountChild(Operation& operation, const Entry& folder, int change) {
  Entry current = LoadEntry(operation, folder.parent_id, folder.name);
  current.inode.set_child_count(current.inode.child_count() + change);
  current.inode.set_modification_time_ms(operation.now_ms);
  SaveEntry(operation, current);
}

std::optional<record::Place> PlaceOfFolder(Operation& operation, uint64_t id) {
  return operation.transaction.Load<record::Place>(keys::Of(Table::kFolder, id), Transaction::AlwaysHot);
}

record::Place PlaceOf(const Entry& entry) {
  record::Place place;
  place.set_parent_id(entry.parent_id);
  place.set_name(entry.name);
  return place;
}

void SavePlace(Operation& operation, const Entry& entry) {
  operation.transaction.Save(keys::Of(entry.is_folder() ? Table::kFolder : Table::kFile, entry.id()),
                             PlaceOf(entry));
}

void MoveLease(Operation& operation, const Entry& entry) {
  const std::string key = keys::Of(Table::kOpenFile, entry.id());
  record::OpenFile file = operation.transaction.Load<record::OpenFile>(key, Transaction::AlwaysHot).value();
  *file.mutable_place() = PlaceOf(entry);
  operation.transaction.Save(key, file);
}

// Java opens a PathHandle by such a path.
std::string ResolveId(Operation& operation, std::string_view path) {
  const size_t end = std::min(path.find('/', kPathsById.size()), path.size());
  const auto id = ToInteger<uint64_t>(path.substr(0, end).substr(kPathsById.size()));
  const auto found = id ? PathOfInode(operation, *id) : std::nullopt;
  if (!found) throw Error(ErrorCode::kNotFound, "No file has the inode id in " + Quoted(path));
  if (end == path.size()) return *found;
  return (*found == "/" ? "" : *found) + std::string(path.substr(end));
}

}  // namespace

std::string Walk::PathAt(size_t depth) const {
  std::string path;
  for (size_t i = 0; i < depth; ++i) path.append("/").append(names[i]);
  return path.empty() ? "/" : path;
}

void Walk::Throw(ErrorCode code, std::string_view problem) const {
  throw Error(code, fmt::format("{}: {}", Printable(Path()), problem));
}

void Walk::RequireExists() const {
  if (!exists()) throw Error(ErrorCode::kNotFound, "File does not exist: " + Printable(Path()));
}

void Walk::RequireParent() const {
  if (has_parent()) return;
  Throw(ErrorCode::kNotFound,
        fmt::format("the folder {} does not exist; create it first", Printable(PathAt(names.size() - 1))));
}

void Walk::RequireFile() const {
  RequireExists();
  if (target().is_folder()) throw Error(ErrorCode::kNotFound, "Path is not a file: " + Printable(Path()));
}

Walk Follow(Operation& operation, std::string_view path, Intent intent) {
  Walk walk;
  if (path.starts_with(kPathsById)) {
    walk.own_text = std::make_shared<const std::string>(ResolveId(operation, path));
    path = *walk.own_text;
  }
  walk.names = SplitPath(path);
  walk.entries.reserve(walk.names.size() + 1);
  if (!ReadEntry(operation, 0, "", walk.entries.emplace_back())) ThrowMissing(0, "");
  for (const std::string_view name : walk.names) {
    const size_t depth = walk.entries.size() - 1;
    if (!walk.entries.back().is_folder()) {
      if (intent == Intent::kProbe && operation.caller.is_superuser) break;
      walk.Throw(intent == Intent::kCreate ? ErrorCode::kNotADirectory : ErrorCode::kAccessDenied,
                 fmt::format("{} is not a directory", Printable(walk.PathAt(depth))));
    }
    RequireAccess(operation.caller, walk, depth, kExecute);
    const uint64_t parent_id = walk.entries.back().id();
    if (ReadEntry(operation, parent_id, name, walk.entries.emplace_back())) continue;
    walk.entries.pop_back();
    break;
  }
  return walk;
}

void CheckNewName(const Walk& walk, size_t depth) {
  const std::string_view name = walk.names[depth - 1];
  if (name.size() > kMaxNameBytes) {
    walk.Throw(ErrorCode::kNameTooLong, fmt::format("a name may have at most {} bytes", kMaxNameBytes));
  }
  if (name == ".snapshot" || (depth == 1 && name == ".reserved")) {
    walk.Throw(ErrorCode::kInvalidPath, fmt::format("the name {} is reserved", name));
  }
}

std::optional<Entry> FindEntry(Operation& operation, uint64_t parent_id, std::string_view name) {
  std::optional<Entry> entry(std::in_place);
  if (!ReadEntry(operation, parent_id, name, *entry)) entry.reset();
  return entry;
}

Entry LoadEntry(Operation& operation, uint64_t parent_id, std::string_view name) {
  Entry entry;
  if (!ReadEntry(operation, parent_id, name, entry)) ThrowMissing(parent_id, name);
  return entry;
}

std::optional<Entry> FindFolder(Operation& operation, uint64_t id) {
  if (id == kInodeIds.first) return FindEntry(operation, 0, "");
  const auto place = PlaceOfFolder(operation, id);
  return place ? FindEntry(operation, place->parent_id(), place->name()) : std::nullopt;
}

std::vector<Entry> FoldersDownTo(Operation& operation, uint64_t folder_id) {
  std::vector<Entry> folders;
  while (auto folder = folder_id == 0 ? std::nullopt : FindFolder(operation, folder_id)) {
    folder_id = folder->parent_id;
    folders.push_back(std::move(*folder));
  }
  std::ranges::reverse(folders);
  return folders;
}

std::string PathOf(std::span<const Entry> folders, std::string_view name) {
  std::string path;
  for (const Entry& folder : folders.subspan(1)) path.append("/").append(folder.name);
  if (path.empty() || !name.empty()) path.append("/").append(name);
  return path;
}

std::optional<std::string> PathOfInode(Operation& operation, uint64_t id) {
  const auto file = operation.transaction.Load<record::Place>(keys::Of(Table::kFile, id));
  const uint64_t folder_id = file ? file->parent_id() : id;
  if (!IsReachable(operation, folder_id)) return std::nullopt;
  return PathOf(FoldersDownTo(operation, folder_id), file ? file->name() : "");
}

bool IsReachable(Operation& operation, uint64_t folder_id) {
  while (folder_id != kInodeIds.first) {
    const auto place = PlaceOfFolder(operation, folder_id);
    if (!place) return false;
    folder_id = place->parent_id();
  }
  return true;
}

void ScanFolder(Operation& operation, uint64_t folder_id, std::string_view after_key,
                const std::function<bool(const Entry&)>& visitor) {
  Entry entry{folder_id};
  operation.transaction.Scan(keys::Entry(folder_id, ""), after_key,
                             [&](std::string_view key, std::string_view value) {
                               keys::ReadNameOfEntry(key, entry.name);
                               ParseRecord(value, entry.inode);
                               return visitor(entry);
                             });
}

record::Inode NewInode(Operation& operation, record::Inode::Kind kind, uint32_t permission,
                       const Entry& parent) {
  record::Inode inode;
  inode.set_kind(kind);
  inode.set_id(kInodeIds.Take(operation.transaction));
  inode.set_permission(permission & kPermissionBits);
  inode.set_owner(operation.caller.user);
  inode.set_group(parent.inode.group());
  inode.set_modification_time_ms(operation.now_ms);
  return inode;
}

void SaveEntry(Operation& operation, const Entry& entry) {
  operation.transaction.Save(keys::Entry(entry.parent_id, entry.name), entry.inode,
                             /*is_hot=*/entry.inode.being_written());
}

Entry Link(Operation& operation, const Entry& parent, std::string_view name, record::Inode inode) {
  Entry entry{parent.id(), std::string(name), std::move(inode)};
  SaveEntry(operation, entry);
  SavePlace(operation, entry);
  CountChild(operation, parent, +1);
  return entry;
}

void Unlink(Operation& operation, const Entry& parent, const Entry& entry) {
  operation.transaction.Delete(keys::Entry(entry.parent_id, entry.name));
  CountChild(operation, parent, -1);
}

void Relink(Operation& operation, const Entry& from, Entry entry, const Entry& to, std::string_view name) {
  operation.transaction.Delete(keys::Entry(entry.parent_id, entry.name));
  entry.parent_id = to.id();
  entry.name = name;
  SaveEntry(operation, entry);
  SavePlace(operation, entry);
  if (entry.inode.being_written()) MoveLease(operation, entry);
  const bool stays = from.id() == to.id();
  CountChild(operation, from, stays ? 0 : -1);
  if (!stays) CountChild(operation, to, +1);
}

void CreateRoot(Operation& operation) {
  Entry root;
  root.inode.set_group(operation.cluster.settings.superuser_group);
  root.inode = NewInode(operation, record::Inode::FOLDER, 0755, root);
  SaveEntry(operation, root);
}

}  // namespace howdah::namenode
