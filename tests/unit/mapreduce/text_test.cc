#include <rapidcheck/catch.h>

#include <catch2/catch.hpp>
#include <iterator>
#include <sstream>

#include "common/file.h"
#include "mapreduce/api/output.h"
#include "mapreduce/api/parse.h"
#include "mapreduce/formats/text_lines.h"
#include "tests/unit/expect_error.h"
#include "tests/unit/mapreduce/awkward.h"
#include "tests/unit/mapreduce/string_file.h"
#include "tests/unit/scratch_folder.h"

namespace howdah::mapreduce {
namespace {

using Lines = std::vector<std::string>;
using namespace std::string_literals;

class TextFile {
 public:
  explicit TextFile(std::string_view bytes) : size_(bytes.size()) {
    File::Open(folder_ / "input", O_WRONLY | O_CREAT).Write(bytes);
  }

  Lines Read(uint64_t split_size, size_t longest_line = 1 << 20) {
    Lines lines;
    TaskContext task{.config = config_, .file_systems = file_systems_};
    task.memory.largest_record = longest_line;
    for (uint64_t offset = 0; offset < size_; offset += split_size) {
      task.split = {folder_ / "input", offset, std::min(split_size, size_ - offset)};
      TextLines input(task);
      for (auto batch = input.Next(); !batch.empty(); batch = input.Next()) {
        lines.insert(lines.end(), batch.begin(), batch.end());
      }
    }
    return lines;
  }

 private:
  test::ScratchFolder folder_;
  uint64_t size_;
  Config config_ = Config::Local();
  FileSystems file_systems_{config_};
};

void CheckEverySplit(std::string_view bytes, const Lines& expected) {
  TextFile file(bytes);
  for (uint64_t size = 1; size <= bytes.size(); ++size) {
    INFO("split size " << size);
    CHECK(file.Read(size) == expected);
  }
}

TEST_CASE("every split size gives each line once") {
  CheckEverySplit("ash\r\nbirch\r\n\r\ncedar\r\nelm", {"ash", "birch", "", "cedar", "elm"});
  CheckEverySplit("\n\ra\r\r\n", {"", "", "a", ""});
  CheckEverySplit("\xef\xbb\xbfoak\nyew\n\xef\xbb\xbfoak\n", {"oak", "yew", "\xef\xbb\xbfoak"});
}

TEST_CASE("lines of any length are whole across buffers and splits") {
  rc::prop("for random input", [](uint64_t seed) {
    test::Awkward random(seed);
    Lines lines(1 + random.Below(3000));
    std::string bytes;
    for (std::string& line : lines) {
      line = random.Below(2000) == 0 ? std::string(random.Below(600'000), 'x') : random.Text(3);
      // After a CR, an empty line that ended in LF would be no line.
      bytes += line + std::array{"\r", "\r\n", "\n"}[random.Below(line.empty() ? 2 : 3)];
    }
    RC_ASSERT(TextFile(bytes).Read(bytes.size() / (1 + random.Below(20)) + 1) == lines);
  });
}

TEST_CASE("a line past the limit is refused, with its place") {
  TextFile file("short\n" + std::string(2 << 20, 'x'));
  test::ExpectError(ErrorCode::kInvalidArgument, "line 2, byte 6", [&] { file.Read(1 << 30); });
}

TEST_CASE("words are what a stream extracts") {
  rc::prop("for random input", [](uint64_t seed) {
    test::Awkward random(seed);
    std::string text;
    for (uint64_t count = random.Below(40); count > 0; --count) {
      text +=
          random.Text(random.Below(5) == 0 ? 200 : 8, "a\xe9\x08\x0e!\0"s) + random.Text(2, " \t\n\v\f\r");
    }
    Lines words;
    ForEachWord(text, [&](std::string_view word) { words.emplace_back(word); });
    std::istringstream stream(text);
    RC_ASSERT(words == Lines(std::istream_iterator<std::string>(stream), {}));
  });
}

TEST_CASE("numbers of every length are written and read exactly") {
  std::vector<int64_t> numbers = {INT64_MIN, INT64_MAX};
  for (int64_t power = 1, digits = 1; digits < 19; ++digits) {
    numbers.insert(numbers.end(), {power - 1, power, -power, power * 10 - 1, power * 10});
    power *= 10;
  }
  test::Awkward random(1);
  while (numbers.size() < 300'000) numbers.push_back(static_cast<int64_t>(random.OfAnyLength()));

  test::StringFile file;
  Output out(file);
  std::string expected;
  for (const int64_t number : numbers) {
    out.Line(number, static_cast<uint64_t>(number));
    expected += std::to_string(number) + "\t" + std::to_string(static_cast<uint64_t>(number)) + "\n";
    if (ParseRow<int64_t>(std::to_string(number)) != std::tuple(number)) FAIL(number);
  }
  const std::string long_text(3 << 20, 'x');
  out << long_text << 0.1;
  out.Close();
  CHECK((file.bytes == expected + long_text + "0.1"));
  CHECK(out.records() == numbers.size());
  CHECK(out.bytes() == file.bytes.size());
}

TEST_CASE("a row reads the same however it was saved") {
  for (const char* line : {"a 12", "a\t12", "a,12", "a;12", "  a ,\t12  ", "a,+12,,", "\"a\",\"12\"",
                           "a 000000000000000000000012"}) {
    INFO(line);
    CHECK((ParseRow<std::string_view, int64_t>(line) == std::tuple(std::string_view("a"), int64_t{12})));
  }
  CHECK(std::get<0>(*ParseRow<std::string_view, int64_t>("\"New York, NY\";1")) == "New York, NY");
  for (const char* line : {"", " \t", ",", "; ;"}) CHECK_FALSE(ParseRow<int64_t>(line).has_value());
}

TEST_CASE("a doubtful row is refused, with the reason") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"a", "field 2 is missing"},
      {"a,,1", "field 2 is missing"},
      {",1", "field 1 is missing"},
      {"a 1,000", "\"000\" follows"},
      {"a 1.5", "\"1.5\" is not a 64-bit integer"},
      {"a -", "not a 64-bit integer"},
      {"a 1:", "not a 64-bit integer"},
      {"a 9223372036854775808", "not a 64-bit integer"},
      {"a -9223372036854775809", "not a 64-bit integer"},
      {"key,value", "\"value\" is not"},
      {"\"a 1", "not closed"},
      {"\"a\"b 1", "not closed"},
      {"\xff\xfe"
       "a\0 \0"
       "1\0"s,
       "UTF-16"}};
  for (const auto& row : cases) {
    INFO(row.first);
    test::ExpectError(ErrorCode::kInvalidArgument, row.second,
                      [&] { ParseRow<std::string_view, int64_t>(row.first); });
  }
}

}  // namespace
}  // namespace howdah::mapreduce
