#include "mapreduce/task/map_output.h"

#include <unistd.h>

#include <utility>

#include "mapreduce/task/merger.h"
#include "mapreduce/task/prefix_sort.h"

namespace howdah::mapreduce {

MapOutputBuffer::MapOutputBuffer(TaskContext& task, uint32_t partitions, RecordRules rules, std::string stem)
    : RecordBuffer(task.memory.sort_buffer, task.memory.largest_record, partitions),
      task_(task),
      rules_(rules),
      stem_(std::move(stem)),
      path_(stem_ + ".spills"),
      runs_(partitions),
      spilled_records_(task.counters(Counters::kFrameworkGroup, "Spilled Records")) {}

void MapOutputBuffer::Drain(const char* records, std::span<SortEntry> entries) {
  if (!writer_) writer_.emplace(path_);
  PrefixSort sorted(records, entries, partitions(), rules_.order);
  for (uint32_t partition = 0; partition < partitions(); ++partition) {
    sorted.StartPartition(partition);
    runs_[partition].push_back(writer_->Write(sorted, rules_.combiner));
    spilled_records_ += runs_[partition].back().records;
  }
}

void MapOutputBuffer::MergeSpills() {
  writer_->Flush();
  const std::string spill_path = std::exchange(path_, stem_ + ".merged");
  const std::string scratch_path = stem_ + ".scratch";
  const auto spills = RunFile::Local(spill_path);
  writer_.emplace(path_);
  for (std::vector<RunExtent>& extents : runs_) {
    std::vector<Run> runs;
    for (const RunExtent& extent : extents) {
      if (extent.size > 0) runs.push_back({spills, extent});
    }
    spilled_records_ += MergeUntilFit(runs, task_.memory.merge_buffers, rules_, scratch_path);
    Merger merger(std::move(runs), task_.memory.merge_buffers, rules_.order);
    extents = {writer_->Write(merger, rules_.combiner)};
    spilled_records_ += extents[0].records;
    unlink(scratch_path.c_str());
  }
  unlink(spill_path.c_str());
}

MapOutputFile MapOutputBuffer::Finish() {
  Close();
  if (!writer_) return {};
  if (std::ssize(runs_[0]) > task_.config.GetInt("mapreduce.task.io.sort.factor", 10, 1, 1000)) MergeSpills();

  MapOutputFile file{.path = path_, .runs = static_cast<uint32_t>(runs_[0].size())};
  for (const std::vector<RunExtent>& extents : runs_) {
    const uint64_t offset = writer_->WriteIndex(extents);
    if (file.partition_records.empty()) file.index_offset = offset;
    uint64_t& records = file.partition_records.emplace_back();
    for (const RunExtent& extent : extents) records += extent.records;
  }
  writer_->Flush();
  task_.counters(Counters::kFrameworkGroup, "Map output materialized bytes") += file.index_offset;
  return file;
}

}  // namespace howdah::mapreduce
