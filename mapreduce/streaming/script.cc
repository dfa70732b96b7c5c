#include "mapreduce/streaming/script.h"

#include <fmt/core.h>

#include "common/text.h"
#include "mapreduce/node_manager/child_process.h"
#include "mapreduce/streaming/command.h"

namespace howdah::mapreduce::streaming {
namespace {

constexpr size_t kBufferBytes = 256 << 10;
constexpr size_t kLongestErrorLine = 64 << 10;

std::string_view SearchPath(const std::vector<std::string>& environment) {
  for (const std::string_view variable : environment) {
    if (variable.starts_with("PATH=")) return variable.substr(5);
  }
  return "/usr/bin:/bin";
}

}  // namespace

Script::Script(TaskContext& task, const ScriptFolder& folder, const Step& step, Sink& next)
    : task_(task),
      step_(step),
      next_(next),
      reporter_prefix_(task.config.Get("stream.stderr.reporter.prefix", "reporter:")),
      start_(buffer_.Reserve(kBufferBytes)),
      free_(start_) {
  PipedProcess::Options options{.environment = folder.Environment(),
                                .folder = folder.path(),
                                .on_output = [this](std::string_view bytes) { TakeOutput(bytes); },
                                .on_errors = [this](std::string_view bytes) { TakeErrors(bytes); }};
  try {
    options.words = ResolveCommand(step.command, folder.path(), SearchPath(options.environment));
    process_.emplace(std::move(options));
  } catch (...) {
    RethrowAt(fmt::format("the {} cannot start", step.role));
  }
}

std::string Script::Name() const { return fmt::format("the {} {}", step_.role, Quoted(step_.command)); }

void Script::Add(std::string_view key, std::string_view value) {
  const std::string_view separator = step_.input_separator;
  if (key.size() + separator.size() + value.size() >= static_cast<size_t>(start_ + kBufferBytes - free_))
      [[unlikely]] {
    Send({start_, std::exchange(free_, start_)});
    if (key.size() + separator.size() + value.size() >= kBufferBytes) {
      if (step_.gets_keys) Send(key);
      if (step_.gets_keys) Send(separator);
      Send(std::exchange(value, {}));
      *free_++ = '\n';
      return;
    }
  }
  char* end = free_;
  if (step_.gets_keys) end = CopyToPadded(CopyToPadded(end, key), separator);
  end = CopyToPadded(end, value);
  *end = '\n';
  free_ = end + 1;
}

void Script::Send(std::string_view bytes) {
  process_->Write(bytes);
  task_.KeepAlive();
}

void Script::Finish() {
  const int status = process_->Finish({start_, free_});
  errors_.Flush([this](std::string_view line) { TakeErrorLine(line); });
  Tell(log_);
  if (status != 0 && task_.config.GetBool("stream.non.zero.exit.is.failure", true)) {
    throw Error(ErrorCode::kIo, fmt::format("{} {}", Name(), DescribeExit(status)));
  }
  output_.Flush([this](std::string_view line) { TakeOutputLine(line); });
  if (process_->left_input_unread()) ++task_.counters(kCounterGroup, kUnreadCounter);
}

void Script::TakeOutput(std::string_view bytes) {
  task_.KeepAlive();
  output_.Add(bytes, [this](std::string_view line) { TakeOutputLine(line); });
  if (output_.unfinished().size() > task_.memory.largest_record) {
    throw BadRecord(fmt::format("{} wrote {}: {}", Name(), Quoted(output_.unfinished(), 50),
                                TooLarge("the line", task_.memory.largest_record)));
  }
}

void Script::TakeOutputLine(std::string_view line) {
  const std::string_view separator = step_.output_separator;
  size_t value_start = 0;
  for (size_t field = 0; field < step_.key_fields; ++field) {
    const size_t found =
        separator.size() == 1 ? line.find(separator[0], value_start) : line.find(separator, value_start);
    if (found == std::string_view::npos) {
      next_.Add(line, {});
      return;
    }
    value_start = found + separator.size();
  }
  next_.Add(line.substr(0, value_start - separator.size()), line.substr(value_start));
}

void Script::TakeErrors(std::string_view bytes) {
  task_.KeepAlive();
  const auto take = [this](std::string_view line) { TakeErrorLine(line); };
  errors_.Add(bytes, take);
  if (errors_.unfinished().size() > kLongestErrorLine) errors_.Flush(take);
  if (!log_.empty()) Tell(std::exchange(log_, {}));
}

void Script::TakeErrorLine(std::string_view line) {
  if (line.starts_with(reporter_prefix_)) {
    if (Report(line.substr(reporter_prefix_.size()))) return;
    ++task_.counters(kCounterGroup, "Malformed reporter lines");
  }
  log_.append(line) += '\n';
}

bool Script::Report(std::string_view report) {
  constexpr std::string_view kStatus = "status:";
  constexpr std::string_view kCounter = "counter:";
  if (report.starts_with(kStatus)) {
    task_.SetStatus(Trim(report.substr(kStatus.size())));
    return true;
  }
  if (!report.starts_with(kCounter)) return false;
  const std::vector<std::string_view> fields = Split(Trim(report.substr(kCounter.size())), ',');
  if (fields.size() != 3 || fields[2].starts_with("+-")) return false;
  const auto amount = ToInteger<int64_t>(fields[2].substr(fields[2].starts_with('+') ? 1 : 0));
  if (!amount) return false;
  int64_t& total = task_.counters(fields[0], fields[1]);
  total = static_cast<int64_t>(static_cast<uint64_t>(total) + static_cast<uint64_t>(*amount));
  return true;
}

}  // namespace howdah::mapreduce::streaming
