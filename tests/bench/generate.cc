// Writes a benchmark's input to standard output. It shares no code with the product.
#include <algorithm>
#include <charconv>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace {

constexpr const char* kUsage = R"(Usage: bench_generate KIND COUNT DISTINCT SEED
  records       COUNT lines of 100 bytes, whose first ten are a random printable key
  words         COUNT bytes of text: DISTINCT words with Zipf's frequencies, ten to a line
  pairs         COUNT lines of one of DISTINCT keys and a signed 32-bit integer
  skewed-pairs  the same, but one key has half of the lines
  integers      COUNT lines of a signed 64-bit integer
These give COUNT lines of a key, a tab and a value:
  keyed         100 bytes, with a random key of 10
  prefixed      100 bytes, with a key of 80 whose first 70 are always the same
  few-keys      as keyed, with ten keys in all
  sorted        as keyed, in order
  large-values  100,000 bytes, with a random key of 10
)";

constexpr uint64_t kKeys = 141'167'095'653'376;  // 26 to the power of 10.

// Ten letters, which sort as the numbers do.
std::string Key(uint64_t number) {
  std::string key(10, ' ');
  for (size_t i = key.size(); i-- > 0; number /= 26) key[i] = static_cast<char>('a' + number % 26);
  return key;
}

class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}
  ~Generator() { Flush(); }

  void Records(uint64_t count) {
    for (uint64_t row = 0; row < count; ++row) {
      for (int i = 0; i < 10; ++i) text_ += static_cast<char>('!' + Below(94));
      const size_t payload = text_.size();
      text_ += ' ';
      AppendNumber(static_cast<int64_t>(row));
      text_ += ' ';
      while (text_.size() < payload + 89) text_.append(4, static_cast<char>('A' + Below(26)));
      text_.resize(payload + 89);
      EndLine();
    }
  }

  void Words(uint64_t bytes, uint64_t distinct) {
    const std::vector<std::string> words = Vocabulary(distinct);
    std::vector<double> weights;
    weights.reserve(distinct);
    for (uint64_t rank = 1; rank <= distinct; ++rank) weights.push_back(1.0 / static_cast<double>(rank));
    std::discrete_distribution<size_t> zipf(weights.begin(), weights.end());
    while (written_ + text_.size() < bytes) {
      for (int i = 0; i < 10; ++i) text_.append(i == 0 ? "" : " ").append(words[zipf(random_)]);
      EndLine();
    }
  }

  void Pairs(uint64_t count, uint64_t distinct, bool skewed) {
    const std::vector<std::string> keys = Vocabulary(distinct);
    for (uint64_t row = 0; row < count; ++row) {
      text_.append(keys[skewed && Below(2) == 0 ? 0 : Below(distinct)]).append(" ");
      AppendNumber(static_cast<int32_t>(random_()));
      EndLine();
    }
  }

  void Integers(uint64_t count) {
    for (uint64_t row = 0; row < count; ++row) {
      AppendNumber(static_cast<int64_t>(random_()));
      EndLine();
    }
  }

  // `key_of` is given the number of the line.
  template <typename KeyOf>
  void KeyedLines(uint64_t count, size_t line_bytes, KeyOf key_of) {
    for (uint64_t row = 0; row < count; ++row) {
      const size_t end = text_.size() + line_bytes - 1;
      text_.append(key_of(row)).append("\t");
      AppendNumber(static_cast<int64_t>(row));
      while (text_.size() < end) text_.append(4, static_cast<char>('A' + Below(26)));
      text_.resize(end);
      EndLine();
    }
  }

  std::string RandomKey(uint64_t distinct = kKeys) { return Key(Below(distinct) * (kKeys / distinct)); }

 private:
  uint64_t Below(uint64_t bound) { return std::uniform_int_distribution<uint64_t>(0, bound - 1)(random_); }

  // Different words of 3 to 12 letters.
  std::vector<std::string> Vocabulary(uint64_t size) {
    std::unordered_set<std::string> seen;
    std::vector<std::string> words;
    while (words.size() < size) {
      std::string word(3 + Below(10), ' ');
      for (char& letter : word) letter = static_cast<char>('a' + Below(26));
      if (seen.insert(word).second) words.push_back(word);
    }
    return words;
  }

  void AppendNumber(int64_t number) {
    char digits[20];
    text_.append(digits, std::to_chars(digits, std::end(digits), number).ptr);
  }

  void EndLine() {
    text_ += '\n';
    if (text_.size() >= 1 << 20) Flush();
  }

  void Flush() {
    if (std::fwrite(text_.data(), 1, text_.size(), stdout) != text_.size() || std::fflush(stdout) != 0) {
      std::perror("bench_generate: cannot write");
      std::exit(1);
    }
    written_ += text_.size();
    text_.clear();
  }

  std::mt19937_64 random_;
  std::string text_;
  uint64_t written_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  const std::string_view kind = argc == 5 ? argv[1] : "";
  const auto number = [&](int index) { return argc == 5 ? std::strtoull(argv[index], nullptr, 10) : 0; };
  const uint64_t count = number(2);
  const uint64_t distinct = std::max<uint64_t>(1, number(3));
  Generator generator(number(4));
  if (kind == "records") {
    generator.Records(count);
  } else if (kind == "words") {
    generator.Words(count, distinct);
  } else if (kind == "pairs" || kind == "skewed-pairs") {
    generator.Pairs(count, distinct, kind == "skewed-pairs");
  } else if (kind == "integers") {
    generator.Integers(count);
  } else if (kind == "keyed" || kind == "large-values") {
    generator.KeyedLines(count, kind == "keyed" ? 100 : 100'000,
                         [&](uint64_t) { return generator.RandomKey(); });
  } else if (kind == "prefixed") {
    generator.KeyedLines(count, 100, [&](uint64_t) { return std::string(70, 'p') + generator.RandomKey(); });
  } else if (kind == "few-keys") {
    generator.KeyedLines(count, 100, [&](uint64_t) { return generator.RandomKey(10); });
  } else if (kind == "sorted") {
    generator.KeyedLines(count, 100, [&](uint64_t row) { return Key(row * (kKeys / count)); });
  } else {
    std::fputs(kUsage, stderr);
    return 2;
  }
}
