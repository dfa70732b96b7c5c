// Dividing a job's input among maps.
//
// An input format is a class with:
//   static std::vector<InputSplit> PlanSplits(const SplitRequest&);  // on the submitter
//   explicit Format(TaskContext&);                                   // opens task.split
//   std::span<const Item> Next();       // the next records, valid until the next call; empty at the end
//   std::string Describe(const Item&);  // where a record of the last batch is, for an error
#pragma once

#include <string>
#include <vector>

#include "mapreduce/api/task_context.h"

namespace howdah::mapreduce {

struct SplitRequest {
  const Config& config;
  FileSystems& file_systems;
  const std::vector<std::string>& inputs;
  uint32_t slots;  // How many tasks can run at once.
};

inline constexpr size_t kMostSplits = 250'000;

// The non-empty files that the inputs name. Throws if an input matches nothing, or if a subfolder or a
// compressed file would be misread or left out.
std::vector<FileStatus> ListInputFiles(const SplitRequest& request);

// A split for each block, or smaller ones where that keeps more of the slots busy.
std::vector<InputSplit> SplitFiles(const SplitRequest& request, const std::vector<FileStatus>& files);

// Opens the file of the task's split, which must still be as long as it was at planning.
std::unique_ptr<InputFile> OpenSplit(TaskContext& task);

}  // namespace howdah::mapreduce
