#pragma once

#include <functional>
#include <map>
#include <memory>

#include "client/hdfs/hdfs_file_system.h"

namespace howdah::mapreduce {

// The ResourceManager's named records, in a private folder of the cluster's file system. One thread at a
// time.
//
// The folder's name holds the epoch of its owner. A successor renames it, after which its predecessor can
// change nothing. Each record is an empty file with an extended attribute, so that a change costs one edit
// and needs no DataNode. A record that is too large for that is the file's content instead.
class StateStore {
 public:
  using Visitor = std::function<void(const std::string& name, const std::string& record)>;

  explicit StateStore(const Config& config);

  // Takes the folder over, or creates it, with an epoch above `known_epoch` and above its own. Epochs are
  // also times in milliseconds. Throws kAlreadyExists if its owner has a later `term` of election. Without HA
  // the term is 0. `check` sees each record first, and if it throws the folder stays as it is.
  void TakeOver(uint64_t known_epoch, uint64_t term, const Visitor& check);
  uint64_t epoch() const { return self_.epoch; }
  // Whether nobody has taken the folder since.
  bool IsOurs();
  bool HasSuccessor();

  std::map<std::string, std::string> ReadAll();
  // Atomic and durable. Throws kNotFound once the folder has been taken.
  void Put(const std::string& name, const std::string& record);
  void Remove(const std::string& name);

 private:
  struct Owner {
    uint64_t epoch = 0;
    uint64_t term = 0;
  };

  Path FolderOf(Owner owner) const;
  Owner LatestOwner();
  // Empty if its writer died in the middle, or it has been removed.
  std::string Read(const FileStatus& entry);

  Path root_;
  size_t largest_attribute_;
  std::unique_ptr<HdfsFileSystem> file_system_;
  Owner self_;
};

// The cluster's file system, as a daemon, which acts for `user` if there is one. Its calls give up soon, so
// that their caller can stop or try again.
std::unique_ptr<HdfsFileSystem> ConnectAsDaemon(Config config, const std::string& user = "");

}  // namespace howdah::mapreduce
