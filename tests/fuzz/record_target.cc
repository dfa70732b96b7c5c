// What a task makes of its lines: words, rows, cells, typed keys, aggregates and spilled runs.
#include <algorithm>
#include <array>

#include "common/text.h"
#include "mapreduce/api/cells.h"
#include "mapreduce/api/codec.h"
#include "mapreduce/api/errors.h"
#include "mapreduce/api/parse.h"
#include "mapreduce/streaming/aggregate.h"
#include "mapreduce/task/run.h"
#include "tests/fuzz/target.h"

namespace howdah::fuzz {
namespace {

using mapreduce::BadRecord;
using Pairs = std::vector<std::pair<std::string, std::string>>;

template <typename Step>
auto UnlessRefused(const Step& step) -> std::optional<decltype(step())> try {
  return step();
} catch (const BadRecord&) {
  return std::nullopt;
}

void ReadWords(std::string_view text) {
  std::vector<std::string_view> words;
  mapreduce::ForEachWord(text, [&](std::string_view word) { words.push_back(word); });
  constexpr std::string_view kSpace = " \t\n\v\f\r";
  std::vector<std::string_view> expected;
  for (size_t at = 0; (at = text.find_first_not_of(kSpace, at)) != text.npos; at += expected.back().size())
    expected.push_back(text.substr(at, text.find_first_of(kSpace, at) - at));
  Require(words == expected, "words end at white space");
}

void ReadCells(std::string_view row) {
  std::vector<std::string> cells;
  mapreduce::SplitCells(row, mapreduce::SeparatorOf(row), cells);
  std::string quoted;
  for (const std::string& cell : cells) {
    quoted += quoted.empty() ? "\"" : ",\"";
    for (const char byte : cell) quoted.append(byte == '"' ? 2 : 1, byte);
    quoted += '"';
  }
  std::vector<std::string> again;
  Unfailing([&] { mapreduce::SplitCells(quoted, ',', again); });
  Require(again == cells, "cells read back");
}

std::optional<int64_t> IntegerOf(std::string_view text) {
  text = Trim(text);
  const bool has_plus = text.size() > 1 && text[0] == '+' && text[1] >= '0' && text[1] <= '9';
  return ToInteger<int64_t>(text.substr(has_plus ? 1 : 0));
}

using Row = std::tuple<std::string, int64_t>;

Row ReadRow(std::string_view line) {
  const auto fields = mapreduce::ParseRow<std::string_view, std::string_view>(line);
  if (!fields) return {};
  const auto [name, digits] = *fields;
  const auto number = UnlessRefused(
      [&] { return std::get<1>(mapreduce::ParseRow<std::string_view, int64_t>(line).value()); });
  Require(number == IntegerOf(digits), "a row's number is the one that is written");
  return {std::string(name), number.value_or(0)};
}

// With the name descending.
std::string KeyOf(const Row& row) {
  using Key = std::tuple<mapreduce::Descending<std::string>, int64_t>;
  mapreduce::PaddedBytes buffer;
  mapreduce::Decoder decoder;
  const std::string_view bytes = mapreduce::Encode(Key{{std::get<0>(row)}, std::get<1>(row)}, buffer);
  const auto [name, number] = mapreduce::Decode<Key>(bytes, decoder);
  Require(Row(name.value, number) == row, "a key reads back");
  return std::string(bytes);
}

void ReadTwoRows(std::string_view input) {
  const Row left = ReadRow(TakeLine(input));
  const Row right = ReadRow(input);
  const auto order =
      std::tie(std::get<0>(right), std::get<1>(left)) <=> std::tie(std::get<0>(left), std::get<1>(right));
  Require((KeyOf(left) <=> KeyOf(right)) == order, "keys sort as their fields do");
}

Pairs PairsOf(std::string_view text) {
  Pairs pairs;
  while (!text.empty()) {
    const std::string_view line = TakeLine(text);
    const std::string_view key = line.substr(0, line.find('\t'));
    pairs.emplace_back(key, line.substr(std::min(key.size() + 1, line.size())));
  }
  return pairs;
}

Pairs Aggregate(Pairs pairs, bool is_partial) {
  struct Results final : mapreduce::streaming::Sink {
    void Add(std::string_view key, std::string_view value) override { pairs.emplace_back(key, value); }
    Pairs pairs;
  } results;
  std::ranges::sort(pairs, {}, [](const auto& pair) {
    return std::pair(std::string_view(pair.first),
                     mapreduce::streaming::AggregatedItem(pair.first, pair.second));
  });
  const auto aggregator = mapreduce::streaming::MakeAggregator(is_partial, results);
  for (const auto& [key, value] : pairs) aggregator->Add(key, value);
  aggregator->Finish();
  return results.pairs;
}

void ReadAggregates(std::string_view text) {
  const Pairs pairs = PairsOf(text);
  if (!pairs.empty()) {
    const std::string& value = pairs[0].second;
    const auto sum =
        UnlessRefused([&] { return std::stol(Aggregate({{"LongValueSum:", value}}, false)[0].second); });
    Require(sum == IntegerOf(value), "an aggregate's number is the one that is written");
  }
  const Pairs results = Aggregate(pairs, false);
  Require(Unfailing([&] { return Aggregate(Aggregate(pairs, true), false); }) == results,
          "a combiner changes no result");
}

// Bytes for the place and the bits of damage, and then the records.
void ReadRun(std::string_view input) {
  const size_t place = TakeByte(input);
  const uint8_t flips = TakeByte(input);
  const Pairs pairs = PairsOf(input);
  struct Records final : mapreduce::RecordStream {
    std::span<const mapreduce::Record> Next() override {
      if (rest.empty()) return {};
      const auto& [key, value] = rest.front();
      rest = rest.subspan(1);
      bytes.Assign(key + value);
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the two sizes follow.
      record = {bytes.view().data(), static_cast<uint32_t>(key.size()), static_cast<uint32_t>(value.size())};
      return {&record, 1};
    }
    std::span<const Pairs::value_type> rest;
    mapreduce::PaddedBytes bytes;
    mapreduce::Record record{};
  } records;
  records.rest = pairs;
  const File file = MemoryFile("");
  mapreduce::RunWriter writer(File::Open(file.name(), O_WRONLY));
  const mapreduce::RunExtent written = writer.Write(records, nullptr);
  const uint64_t index = writer.WriteIndex({&written, 1});
  writer.Flush();
  std::string stored = ReadFile(file.name());
  char& byte = stored[place * (stored.size() / 256 + 1) % stored.size()];
  byte = static_cast<char>(byte ^ flips);
  file.WriteAt(0, stored);

  Pairs again;
  const auto read = [&] {
    const auto runs = mapreduce::RunFile::Local(file.name());
    const mapreduce::RunExtent extent = mapreduce::ReadIndex(*runs, index, 1, 0)[0];
    mapreduce::PaddedBytes buffer;
    mapreduce::RunReader reader({runs, extent}, {buffer.Reserve(extent.largest_block), extent.largest_block});
    for (std::string_view block = reader.NextBlock(); !block.empty(); block = reader.NextBlock()) {
      for (const char* at = block.data(); at < block.data() + block.size();) {
        const auto record = mapreduce::Record::At(at);
        again.emplace_back(record.key(), record.value());
        at = record.end();
      }
    }
  };
  flips == 0 ? Unfailing(read) : read();
  Require(flips == 0 && again == pairs, "a run reads back, or else is refused as damaged");
}

// The first byte chooses the reader.
void ParseRecords(std::string_view input) {
  constexpr std::array kReaders{ReadWords, ReadCells, ReadTwoRows, ReadAggregates, ReadRun};
  const auto read = kReaders.at(TakeByte(input) % kReaders.size());
  read(input);
}

Inputs RecordSeeds() {
  return {'\0' + std::string(70, 'w') + " two\t\r\nthree ",
          "\1 a ;\"b;\"\"c\"\"\" ; 12\" vinyl;;",
          "\2\"a b\" , -9223372036854775808;\na\1b\t\" +12345678901 \"",
          "\3LongValueSum:a\t+7\nlongvaluemax:b\t-1\nLongValueSum:a\t 2",
          "\3StringValueMin:s\tx\nUniqValueCount:u\tx",
          "\3DoubleValueSum:d\t1e-7\nDoubleValueSum:d\t.5\nValueHistogram:h\tx\t3\nValueHistogram:h\ty",
          std::string{4, 9, 0} + "key\tvalue\n\nlong\t" + std::string(260, 'v')};
}

}  // namespace

Target RecordTarget() { return {"records", ParseRecords, RecordSeeds}; }

}  // namespace howdah::fuzz
