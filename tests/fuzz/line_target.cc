// Text input, plain and in bzip2, as a job's maps share it.
#include <bzlib.h>

#include <algorithm>

#include "mapreduce/api/errors.h"
#include "mapreduce/formats/text_lines.h"
#include "mapreduce/streaming/line_cutter.h"
#include "tests/fuzz/target.h"
#include "tests/unit/scratch_folder.h"

namespace howdah::fuzz {
namespace {

using Lines = std::vector<std::string>;

enum Storage : uint8_t { kPlain, kByLineCount, kBzip2, kDamagedBzip2, kStorages };

constexpr size_t kMostSplits = 6;

// Without a delimiter this is Streaming's reading of a script's output, so each checks the other.
Lines ExpectedLines(std::string_view text, std::string_view delimiter, size_t piece) {
  Lines lines;
  const auto take = [&](std::string_view line) { lines.emplace_back(line); };
  if (delimiter.empty()) {
    mapreduce::streaming::LineCutter cutter;
    for (size_t at = 0; at < text.size(); at += piece) cutter.Add(text.substr(at, piece), take);
    cutter.Flush(take);
  } else {
    for (size_t at = 0; at < text.size(); at += lines.back().size() + delimiter.size())
      take(text.substr(at, text.find(delimiter, at) - at));
  }
  if (!lines.empty() && lines[0].starts_with(mapreduce::kByteOrderMark))
    lines[0].erase(0, mapreduce::kByteOrderMark.size());
  return lines;
}

// A block for each piece, so that they start at any bit. Our own writer would need megabytes for that.
std::string Bzip2Stream(std::string text, size_t piece) {
  std::string stored(2 * text.size() + 4096, '\0');
  bz_stream stream{.next_in = text.data(), .next_out = stored.data()};
  stream.avail_out = stored.size();
  Require(BZ2_bzCompressInit(&stream, 1, 0, 0) == BZ_OK, "libbz2 starts");
  for (size_t at = 0; at < text.size(); at += piece) {
    stream.avail_in = std::min(piece, text.size() - at);
    Require(BZ2_bzCompress(&stream, BZ_FLUSH) == BZ_RUN_OK, "libbz2 ends a block");
  }
  Require(BZ2_bzCompress(&stream, BZ_FINISH) == BZ_STREAM_END, "libbz2 ends a stream");
  stored.resize(stream.total_out_lo32);
  BZ2_bzCompressEnd(&stream);
  return stored;
}

// A codec goes by the file's name, which a file in memory lacks.
std::string Save(std::string_view bytes, const std::string& name) {
  static const test::ScratchFolder folder;
  const File file = File::Open(folder / name, O_WRONLY | O_CREAT);
  file.WriteAt(0, bytes);
  file.Truncate(bytes.size());
  return folder / name;
}

template <typename Format>
Lines ReadInSplits(const Config& config, const std::string& path) {
  mapreduce::FileSystems file_systems(config);
  Lines lines;
  for (const mapreduce::InputSplit& split : Format::PlanSplits({config, file_systems, {path}, 1})) {
    mapreduce::TaskContext task{.config = config, .file_systems = file_systems, .split = split};
    task.memory.largest_record = 64 << 10;
    Format input(task);
    for (auto batch = input.Next(); !batch.empty(); batch = input.Next())
      lines.insert(lines.end(), batch.begin(), batch.end());
  }
  return lines;
}

// Bytes for the storage, for the sizes of splits and of pieces, and for the place and the bits of damage;
// then the delimiter's length, the delimiter and the text.
void ParseLines(std::string_view input) {
  const uint8_t storage = TakeByte(input) % kStorages;
  const size_t split_step = 1 + TakeByte(input);
  const size_t piece_step = 1 + TakeByte(input);
  const size_t place = TakeByte(input);
  const uint8_t flips = TakeByte(input);
  const size_t delimiter_size = TakeByte(input) % 4;
  const std::string_view delimiter = input.substr(0, delimiter_size);
  const std::string_view text = input.substr(delimiter.size());
  const Lines expected = ExpectedLines(text, delimiter, piece_step);

  std::string stored(text);
  const bool is_compressed = storage == kBzip2 || storage == kDamagedBzip2;
  if (is_compressed) {
    const size_t piece = text.size() / kMostSplits + piece_step;
    const size_t cut = std::min(2 * piece, text.size());
    stored = Bzip2Stream(stored.substr(0, cut), piece) + Bzip2Stream(stored.substr(cut), piece);
  }
  if (storage == kDamagedBzip2) {
    char& byte = stored[place * (stored.size() / 256 + 1) % stored.size()];
    byte = static_cast<char>(byte ^ flips);
  }

  Config config = Config::Local();
  config.Set("textinputformat.record.delimiter", delimiter);
  config.Set(mapreduce::kMostSplitSizeKey, std::to_string(stored.size() / kMostSplits + split_step));
  config.Set("mapreduce.input.lineinputformat.linespermap",
             std::to_string(expected.size() / kMostSplits + split_step));
  const std::string path = Save(stored, is_compressed ? "input.bz2" : "input");
  try {
    const auto read =
        storage == kByLineCount ? ReadInSplits<mapreduce::NLines> : ReadInSplits<mapreduce::TextLines>;
    Require(read(config, path) == expected, "the splits give each line once, and no other");
  } catch (const mapreduce::BadRecord& refusal) {
    const bool is_disguised = std::string_view(refusal.what()).find("is not text") != std::string_view::npos;
    Require(storage == kDamagedBzip2 || is_disguised, "sound text is read");
    throw;
  }
}

Inputs LineSeeds() {
  const std::string text =
      "\xEF\xBB\xBFone\r\ntwo<>\r\r" + std::string(70, 'x') + "<<>\n\nthree<><>four\r\nend";
  Inputs seeds;
  for (char storage = 0; storage < kStorages; ++storage) {
    seeds.push_back(std::string{storage, 0, 2, 60, 0, 0} + text);
    seeds.push_back(std::string{storage, 9, 0, 99, 0, 2, '<', '>'} + text);
  }
  return seeds;
}

}  // namespace

Target LineTarget() { return {"lines", ParseLines, LineSeeds}; }

}  // namespace howdah::fuzz
