#pragma once

#include <string>

#include "client/file_system.h"

namespace howdah::mapreduce {

// Makes a job's output appear whole or not at all. The output grows in a hidden sibling folder, whose name
// ends in the number of the AppMaster that owns it; one rename that does not overwrite publishes it.
class OutputCommitter {
 public:
  OutputCommitter(FileSystem& file_system, Path output, std::string job_id);

  // Throws kAlreadyExists if the output does.
  void RequireAbsent() const;
  // For the submitter: creates the hidden folder, and returns its file id.
  uint64_t Stage() const;
  // Renames the hidden folder, after which no earlier AppMaster, nor any task of one, can reach it.
  void TakeOver(uint32_t master_number);

  // Where a task attempt is to write.
  Path AttemptFile(const std::string& attempt) const;
  void CommitTask(const std::string& attempt, const std::string& part_name) const;
  void AbortTask(const std::string& attempt) const;
  void Publish() const;
  // Whether the output is the folder that Stage made.
  bool IsPublished(uint64_t staging_id) const;

  // Deletes the hidden folder, unless a later AppMaster has taken it over.
  void Abort() const;
  // For the submitter, once the job is over: deletes it whoever has it.
  void AbortAll() const;

 private:
  Path Staging(uint32_t master_number) const;

  FileSystem& file_system_;
  Path output_;
  std::string job_id_;
  Path staging_;
};

}  // namespace howdah::mapreduce
