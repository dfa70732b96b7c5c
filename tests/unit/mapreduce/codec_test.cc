#include "mapreduce/api/codec.h"

#include <rapidcheck/catch.h>
#include <sys/mman.h>

#include <catch2/catch.hpp>
#include <cmath>
#include <limits>

#include "mapreduce/api/key_ranges.h"
#include "tests/unit/mapreduce/awkward.h"

namespace howdah::mapreduce {
namespace {

template <typename T>
std::string Encoded(const T& value) {
  PaddedBytes buffer;
  const std::string_view bytes = Encode(value, buffer);
  RC_ASSERT(bytes.size() <= Codec<T>::MaxSize(value));
  return std::string(bytes);
}

template <typename T>
T RoundTrip(const T& value) {
  PaddedBytes buffer;
  Decoder decoder;
  return Decode<T>(Encode(value, buffer), decoder);
}

template <typename T>
void CheckOrderAndRoundTrip(const T& left, const T& right) {
  RC_ASSERT((RoundTrip(left) == left));
  RC_ASSERT((Encoded(left) < Encoded(right)) == (left < right));
}

TEST_CASE("integers of every length sort as their bytes do") {
  std::vector<int64_t> edges = {INT64_MIN, INT64_MAX};
  for (int bit = 0; bit < 63; ++bit) {
    for (const int64_t near : {-1, 0, 1})
      edges.insert(edges.end(), {(1L << bit) + near, -(1L << bit) + near});
  }
  rc::prop("for random input", [&] {
    for (int pair = 0; pair < 100; ++pair) {
      const int64_t left = *rc::gen::elementOf(edges);
      const int64_t right = *rc::gen::elementOf(edges);
      CheckOrderAndRoundTrip(left, right);
      CheckOrderAndRoundTrip<uint64_t>(left, right);
      CheckOrderAndRoundTrip(static_cast<int16_t>(left), static_cast<int16_t>(right));
    }
  });
}

TEST_CASE("floats sort as their bytes do") {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const std::vector<double> rising = {-kInfinity, -1e300, -1.5,  -5e-324,   -0.0, 0.0,
                                      5e-324,     2,      1e300, kInfinity, NAN};
  rc::prop("for random input", [&] {
    const size_t index = *rc::gen::inRange<size_t>(0, rising.size() - 1);
    RC_ASSERT(Encoded(rising[index]) < Encoded(rising[index + 1]));
    RC_ASSERT(RoundTrip(rising[index]) == rising[index]);
  });
}

TEST_CASE("composite keys sort field by field, whatever bytes their strings hold") {
  rc::prop("for random input", [](uint64_t seed) {
    test::Awkward random(seed);
    const auto key = [&] { return std::tuple(random.Text(20), random.Below(3), random.Text(3)); };
    for (int pair = 0; pair < 100; ++pair) CheckOrderAndRoundTrip(key(), key());
  });
}

struct Reading {
  Descending<std::string> station;
  Descending<int> degrees;
  Descending<std::string> note;
  static constexpr std::tuple kFields{&Reading::station, &Reading::degrees, &Reading::note};

  auto Plain() const { return std::tuple(station.value, degrees.value, note.value); }
};

TEST_CASE("descending fields of a struct sort from high to low") {
  rc::prop("for random input", [](uint64_t seed) {
    test::Awkward random(seed);
    const auto reading = [&] {
      return Reading{{random.Text(2)}, {static_cast<int>(random.Below(3)) * 300 - 300}, {random.Text(20)}};
    };
    for (int pair = 0; pair < 100; ++pair) {
      const Reading left = reading();
      const Reading right = reading();
      RC_ASSERT((RoundTrip(left).Plain() == left.Plain()));
      RC_ASSERT((Encoded(left) < Encoded(right)) == (left.Plain() > right.Plain()));
    }
  });
}

TEST_CASE("a short string at the end of mapped memory is read without a fault") {
  auto* pages =
      static_cast<char*>(mmap(nullptr, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::memset(pages, 'x', 4096);
  REQUIRE(mprotect(pages + 4096, 4096, PROT_NONE) == 0);
  for (size_t size = 0; size < 40; ++size) {
    const std::string_view text(pages + 4096 - size, size);
    CHECK(HashBytes(text) == HashBytes(std::string(size, 'x')));
    CHECK(FindFirst(text, [](Bytes16 bytes) { return bytes != 'x'; }) == size);
  }
  munmap(pages, 8192);
}

TEST_CASE("a key goes to a range that may hold it") {
  rc::prop("for random input", [](uint64_t seed) {
    test::Awkward random(seed);
    const std::string stem(random.Below(2) * 15, 's');
    std::vector<std::string> bounds(random.Below(20));
    for (std::string& bound : bounds) bound = stem + random.Text(3);
    std::ranges::sort(bounds);
    KeyRanges ranges(bounds);
    for (int count = 0; count < 100; ++count) {
      const std::string key = stem + random.Text(3);
      const auto [first, last] = std::ranges::equal_range(bounds, key);
      RC_ASSERT(ranges.RangeOf<false>(key) == first - bounds.begin());
      const uint32_t spread = ranges.RangeOf<true>(key);
      RC_ASSERT(spread >= first - bounds.begin() && spread <= last - bounds.begin());
    }
  });
}

}  // namespace
}  // namespace howdah::mapreduce
