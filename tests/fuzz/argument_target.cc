// The short values in commands and settings. None is looked up or opened.
#include <algorithm>
#include <array>

#include "client/hdfs/attribute_values.h"
#include "client/path.h"
#include "client/shell/mode.h"
#include "common/auth/host_list.h"
#include "common/byte_coding.h"
#include "common/config.h"
#include "common/net.h"
#include "common/text.h"
#include "ha/rules.h"
#include "mapreduce/streaming/command.h"
#include "tests/fuzz/target.h"

namespace howdah::fuzz {
namespace {

void ReadPath(std::string_view text) {
  Config config;
  config.Set("fs.defaultFS", "hdfs://pair");
  config.Set("dfs.ha.namenodes.pair", "one,two");
  const Path path = Path::Resolve(text, config);
  Require(Unfailing([&] { return Path::Resolve(path.ToString(), config); }) == path, "a path reads back");
  if (path.is_root()) return;
  Require(path.parent() / path.name() == path, "a path is its parent's child");
  for (const std::string_view name : Split(std::string_view(path.location()).substr(1), '/'))
    Require(!name.empty() && name != "." && name != "..", "a path holds only names");
}

void ReadAddress(std::string_view text) {
  const Endpoint address = Endpoint::Parse(text, 1);
  Require(Unfailing([&] { return Endpoint::Parse(address.ToString()); }) == address, "an address reads back");
}

void ReadRanges(std::string_view text) {
  Config config;
  config.Set("ranges", text);
  const auto list = auth::HostList::OfRanges(config, "ranges");
  for (const std::string& range : auth::EntriesOf(config, "ranges"))
    Require(list.Contains(range.substr(0, range.find('/'))), "a range holds its own address");
}

void ReadMode(std::string_view text) {
  const std::optional<shell::Mode> mode = shell::Mode::Parse(text);
  if (!mode) throw Error(ErrorCode::kInvalidArgument, "it is no mode");
  for (const uint32_t before : {0U, 0640U, 01777U}) {
    const uint32_t after = mode->Apply(before, /*is_directory=*/true);
    Require(after <= 01777 && mode->Apply(after, true) == after, "a mode sets only permissions, and at once");
  }
}

// Lines of KEY=VALUE.
void ReadAmounts(std::string_view text) {
  Config config;
  while (!text.empty()) config.Define(TakeLine(text));
  const auto check = [&](const char* key, uint64_t amount) {
    const std::string value(Trim(config.Get(key, "0")));
    const uint64_t count = std::stoull(value);
    Require(amount <= INT64_MAX && (count == 0 ? amount == 0 : amount >= count && amount % count == 0),
            "an amount is so many of a unit");
  };
  check("size", config.GetSize("size", 0));
  check("time", config.GetDuration("time", {}, std::chrono::seconds(1)).count());
}

void ReadAttributeValue(std::string_view text) {
  const std::string bytes = hdfs::DecodeAttributeValue(text);
  for (const std::string& form : {"0x" + ToHex(bytes), "0s" + ToBase64(bytes), '"' + bytes + '"'})
    Require(Unfailing([&] { return hdfs::DecodeAttributeValue(form); }) == bytes, "a value reads back");
}

void ReadCommand(std::string_view text) {
  const std::vector<std::string> words = mapreduce::streaming::SplitCommand(text);
  std::string quoted;
  for (const std::string& word : words) {
    const char quote = word.find('"') == std::string::npos ? '"' : '\'';
    quoted += quote + word + quote + ' ';
  }
  Require(Unfailing([&] { return mapreduce::streaming::SplitCommand(quoted); }) == words,
          "a command reads back");
}

void ReadZnode(std::string_view text) {
  const ha::Record record = ha::Record::Parse(std::string(text));
  const ha::Record again = Unfailing([&] { return ha::Record::Parse(record.ToString()); });
  Require(again.ToString() == record.ToString() && again.in_sync == record.in_sync, "a znode reads back");
}

// The first byte chooses the reader. Neither a command line nor XML can hold a zero byte.
void ParseArgument(std::string_view input) {
  constexpr std::array kReaders{ReadPath,    ReadAddress,        ReadRanges,  ReadMode,
                                ReadAmounts, ReadAttributeValue, ReadCommand, ReadZnode};
  const auto read = kReaders.at(TakeByte(input) % kReaders.size());
  const std::string shown = Printable(input);
  Require(std::ranges::none_of(shown, [](uint8_t byte) { return byte < ' ' || byte == 0x7f; }) &&
              Printable(shown) == shown,
          "text is shown on one line");
  read(input.substr(0, input.find('\0')));
}

Inputs ArgumentSeeds() {
  const ha::Record record{.epoch = 3, .tag = 0xab, .leader = "one", .in_sync = {{"one", "disk", "run"}}};
  return {'\0' + std::string("HDFS://[::1]:9000/a//b/./é/../d"),
          '\0' + std::string("hdfs://pair:8020/") + std::string(7980, 'n'),
          '\0' + std::string("../12:30.log"),
          "\1[::1]:8020",
          "\2 10.1.0.0/16,fe80::1%lo/64 127.0.0.1",
          "\3u+x, go-w,=rXt",
          "\3" + std::to_string(1777),
          "\4n=8191\nsize= ${n}P\ntime=${n}${unit}\nunit=ms",
          "\5" + ("0s" + ToBase64("value")),
          "\5" + ("0x" + ToHex("value")),
          "\6awk -F\"\t\" '{ print \"a\" }'",
          '\7' + record.ToString()};
}

}  // namespace

Target ArgumentTarget() { return {"arguments", ParseArgument, ArgumentSeeds}; }

}  // namespace howdah::fuzz
