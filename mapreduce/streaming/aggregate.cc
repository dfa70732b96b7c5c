#include "mapreduce/streaming/aggregate.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "common/text.h"
#include "mapreduce/api/errors.h"
#include "mapreduce/formats/writable_text.h"

namespace howdah::mapreduce::streaming {
namespace {

enum class Function { kLongSum, kLongMax, kLongMin, kDoubleSum, kStringMax, kStringMin, kUnique, kHistogram };
constexpr std::array<std::string_view, 8> kFunctionNames = {
    "LongValueSum",   "LongValueMax",   "LongValueMin",   "DoubleValueSum",
    "StringValueMax", "StringValueMin", "UniqValueCount", "ValueHistogram"};

Function FunctionOf(std::string_view key) {
  const auto lower = [](unsigned char byte) { return std::tolower(byte); };
  for (size_t index = 0; index < kFunctionNames.size(); ++index) {
    const std::string_view name = kFunctionNames[index];
    if (key.size() > name.size() && key[name.size()] == ':' &&
        (key.starts_with(name) || std::ranges::equal(key.substr(0, name.size()), name, {}, lower, lower))) {
      return static_cast<Function>(index);
    }
  }
  throw BadRecord(fmt::format("the key {} is not FUNCTION:NAME; `aggregate` knows {}", Quoted(key),
                              fmt::join(kFunctionNames, ", ")));
}

template <typename Number>
Number Parse(std::string_view key, std::string_view value) {
  std::string_view text = Trim(value);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc() && end == text.data() + text.size()) return number;
  throw BadRecord(fmt::format("the value {} of the key {} is not a {}", Quoted(value), Quoted(key),
                              std::is_integral_v<Number> ? "64-bit integer" : "number"));
}

// A histogram's value is an item, or an item, a tab and how often it came.
std::string_view ItemOf(Function function, std::string_view value) {
  return function == Function::kHistogram ? value.substr(0, value.rfind('\t')) : value;
}

// The number of items; the least, the median and the greatest of their counts; the mean; the deviation.
std::string Summary(const std::map<int64_t, uint64_t>& items_by_count) {
  uint64_t items = 0;
  double total = 0;
  for (const auto& [count, many] : items_by_count) {
    items += many;
    total += static_cast<double>(count) * many;
  }
  const double mean = total / items;
  int64_t median = 0;
  double squares = 0;
  uint64_t rank = 0;
  for (const auto& [count, many] : items_by_count) {
    if (rank <= items / 2) median = count;
    rank += many;
    // One at a time, which rounds as Hadoop does.
    for (uint64_t item = 0; item < many; ++item) squares += (count - mean) * (count - mean);
  }
  return fmt::format("{}\t{}\t{}\t{}\t{}\t{}", items, items_by_count.begin()->first, median,
                     items_by_count.rbegin()->first, JavaText(mean), JavaText(std::sqrt(squares / items)));
}

class Aggregator final : public Sink {
 public:
  Aggregator(bool is_partial, Sink& next) : is_partial_(is_partial), next_(next) {}

  void Add(std::string_view key, std::string_view value) override {
    const bool is_first = !in_group_ || key != key_;
    if (is_first) StartGroup(key);
    switch (function_) {
      case Function::kLongSum:
        AddToInteger(Parse<int64_t>(key, value));
        break;
      case Function::kLongMax:
      case Function::kLongMin:
        KeepExtreme(integer_, Parse<int64_t>(key, value), is_first, function_ == Function::kLongMax);
        break;
      case Function::kDoubleSum:
        real_ += Parse<double>(key, value);
        break;
      case Function::kStringMax:
      case Function::kStringMin:
        KeepExtreme(text_, value, is_first, function_ == Function::kStringMax);
        break;
      case Function::kUnique:
      case Function::kHistogram:
        CountItem(value, is_first);
        break;
    }
  }

  void Finish() override {
    if (!std::exchange(in_group_, false)) return;
    if (function_ == Function::kUnique || function_ == Function::kHistogram) {
      EndItem();
      if (is_partial_) return;
    }
    next_.Add(std::string_view(key_).substr(is_partial_ ? 0 : key_.find(':') + 1), Result());
  }

 private:
  void StartGroup(std::string_view key) {
    Finish();
    function_ = FunctionOf(key);
    key_ = key;
    integer_ = 0;
    real_ = 0;
    items_by_count_.clear();
    in_group_ = true;
  }

  template <typename Kept, typename Value>
  static void KeepExtreme(Kept& kept, const Value& value, bool is_first, bool wants_greatest) {
    if (is_first || (wants_greatest ? value > kept : value < kept)) kept = value;
  }

  void AddToInteger(int64_t amount) {
    if (__builtin_add_overflow(integer_, amount, &integer_)) {
      throw BadRecord(
          fmt::format("the sum for the key {} does not fit in 64 bits; use DoubleValueSum", Quoted(key_)));
    }
  }

  void CountItem(std::string_view value, bool is_first) {
    const std::string_view item = ItemOf(function_, value);
    if (!is_first && item != text_) EndItem();
    text_ = item;
    if (function_ == Function::kHistogram) {
      AddToInteger(item.size() == value.size() ? 1 : Parse<int64_t>(key_, value.substr(item.size() + 1)));
    }
  }

  void EndItem() {
    const int64_t count = std::exchange(integer_, 0);
    if (!is_partial_) {
      ++items_by_count_[count];
    } else {
      next_.Add(key_, function_ == Function::kUnique ? text_ : fmt::format("{}\t{}", text_, count));
    }
  }

  std::string Result() const {
    switch (function_) {
      case Function::kDoubleSum:
        return JavaText(real_);
      case Function::kStringMax:
      case Function::kStringMin:
        return text_;
      case Function::kUnique:
        return std::to_string(items_by_count_.at(0));
      case Function::kHistogram:
        return Summary(items_by_count_);
      default:
        return std::to_string(integer_);
    }
  }

  bool is_partial_;
  Sink& next_;
  bool in_group_ = false;
  std::string key_;
  Function function_ = Function::kLongSum;
  int64_t integer_ = 0;
  double real_ = 0;
  std::string text_;
  std::map<int64_t, uint64_t> items_by_count_;  // UniqValueCount counts each item 0 times.
};

}  // namespace

std::unique_ptr<Sink> MakeAggregator(bool is_partial, Sink& next) {
  return std::make_unique<Aggregator>(is_partial, next);
}

std::optional<std::string_view> AggregatedItem(std::string_view key, std::string_view value) {
  const Function function = FunctionOf(key);
  if (function != Function::kUnique && function != Function::kHistogram) return std::nullopt;
  return ItemOf(function, value);
}

}  // namespace howdah::mapreduce::streaming
