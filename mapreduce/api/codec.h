// Keys and values as bytes. The bytes sort, under memcmp, as the values do, so the engine sorts and merges
// without knowing any type.
//
// Built in: integers, floats, std::string, std::string_view, Nothing, Descending<T>, and records of those:
// std::tuple, std::pair, or a struct that lists its members in sort order:
//
//   struct Reading {
//     std::string station;
//     Descending<double> celsius;
//     static constexpr std::tuple kFields{&Reading::station, &Reading::celsius};
//   };
#pragma once

#include <concepts>
#include <deque>
#include <string>
#include <tuple>
#include <utility>

#include "mapreduce/api/bytes.h"

namespace howdah::mapreduce {

// The value of a job whose keys say it all.
struct Nothing {};

// A field that sorts from high to low.
template <typename T>
struct Descending {
  T value{};
};

// Reads encoded bytes from a padded buffer. A decoded string_view points into that buffer or into the
// decoder, and lasts until the next Start.
class Decoder {
 public:
  void Start(std::string_view bytes) {
    rest = bytes;
    scratch_used_ = 0;
  }
  // Padded room for a field that has to be rewritten to be read.
  char* Scratch(size_t size) {
    if (scratch_used_ == scratch_.size()) scratch_.emplace_back();
    return scratch_[scratch_used_++].Reserve(size);
  }

  std::string_view rest;

 private:
  std::deque<PaddedBytes> scratch_;
  size_t scratch_used_ = 0;
};

// MaxSize bounds what Encode writes into its padded buffer; Encode returns the end. With `kLast`, nothing
// follows the field, so it need not mark its own end.
template <typename T>
struct Codec;

template <>
struct Codec<Nothing> {
  static size_t MaxSize(Nothing) { return 0; }
  template <bool kLast>
  static char* Encode(Nothing, char* out) {
    return out;
  }
  template <bool kLast>
  static Nothing Decode(Decoder&) {
    return {};
  }
};

// One byte for sign and length, then the significant bytes: small numbers stay short, so more of a key fits
// in the prefix that the sort moves.
template <std::integral T>
struct Codec<T> {
  static_assert(sizeof(T) <= 8);
  static size_t MaxSize(T) { return 9; }
  template <bool kLast>
  static char* Encode(T value, char* out) {
    const auto bits = static_cast<uint64_t>(+value);
    const uint64_t sign = std::is_signed_v<T> ? 0 - (bits >> 63) : 0;
    const unsigned size = (71 - std::countl_zero((bits ^ sign) | 1)) / 8;
    *out = static_cast<char>((0x80 + size) ^ sign);
    Store(out + 1, __builtin_bswap64(bits << (64 - 8 * size)));
    return out + 1 + size;
  }
  template <bool kLast>
  static T Decode(Decoder& in) {
    const auto head = static_cast<uint8_t>(in.rest[0]);
    const uint64_t sign = uint64_t{head} / 0x80 - 1;
    const unsigned size = (head ^ sign) & 0x0F;
    const uint64_t magnitude = (__builtin_bswap64(Load<uint64_t>(&in.rest[1])) ^ sign) >> (64 - 8 * size);
    in.rest.remove_prefix(1 + size);
    return static_cast<T>(magnitude ^ sign);
  }
};

// IEEE 754's total order: -0.0 sorts just before 0.0, and NaN after infinity.
template <std::floating_point T>
struct Codec<T> {
  static_assert(sizeof(T) <= 8);
  static constexpr uint64_t kSignBit = uint64_t{1} << 63;
  static size_t MaxSize(T) { return 8; }
  template <bool kLast>
  static char* Encode(T value, char* out) {
    const auto bits = std::bit_cast<uint64_t>(static_cast<double>(value));
    Store(out, __builtin_bswap64((bits & kSignBit) != 0 ? ~bits : bits | kSignBit));
    return out + 8;
  }
  template <bool kLast>
  static T Decode(Decoder& in) {
    const uint64_t bits = __builtin_bswap64(Load<uint64_t>(in.rest.data()));
    in.rest.remove_prefix(8);
    return static_cast<T>(std::bit_cast<double>((bits & kSignBit) != 0 ? bits ^ kSignBit : ~bits));
  }
};

// A string that is not last ends in a zero byte; within it, bytes 0 and 1 are written 1 1 and 1 2.
template <typename T>
  requires std::same_as<T, std::string> || std::same_as<T, std::string_view>
struct Codec<T> {
  static size_t MaxSize(std::string_view text) { return 2 * text.size() + 1; }
  template <bool kLast>
  static char* Encode(std::string_view text, char* out) {
    if constexpr (kLast) return CopyToPadded(out, text);
    const size_t plain = PlainLength(text);
    out = CopyToPadded(out, text.substr(0, plain));
    for (const char byte : text.substr(plain)) {
      const bool escaped = static_cast<uint8_t>(byte) <= 1;
      if (escaped) *out++ = 1;
      *out++ = static_cast<char>(escaped ? byte + 1 : byte);
    }
    *out = 0;
    return out + 1;
  }
  template <bool kLast>
  static T Decode(Decoder& in) {
    if constexpr (kLast) return T(std::exchange(in.rest, {}));
    const std::string_view plain = in.rest.substr(0, PlainLength(in.rest));
    if (in.rest[plain.size()] != 0) [[unlikely]] {
      return T(Unescape(in));
    }
    in.rest.remove_prefix(plain.size() + 1);
    return T(plain);
  }

 private:
  static size_t PlainLength(std::string_view text) {
    return FindFirst(text, [](Bytes16 bytes) { return bytes <= 1; });
  }
  static std::string_view Unescape(Decoder& in) {
    const size_t end = in.rest.find('\0');
    char* const text = in.Scratch(end);
    size_t size = 0;
    for (size_t at = 0; at < end; ++at) {
      const bool escaped = in.rest[at] == 1;
      if (escaped) ++at;
      text[size++] = static_cast<char>(escaped ? in.rest[at] - 1 : in.rest[at]);
    }
    in.rest.remove_prefix(end + 1);
    return {text, size};
  }
};

template <typename T>
struct Codec<Descending<T>> {
  static size_t MaxSize(const Descending<T>& field) { return Codec<T>::MaxSize(field.value); }
  template <bool kLast>
  static char* Encode(const Descending<T>& field, char* out) {
    char* const end = Codec<T>::template Encode<false>(field.value, out);
    Invert({out, end}, out);
    return end;
  }
  template <bool kLast>
  static Descending<T> Decode(Decoder& in) {
    const std::string_view rest = in.rest;
    const std::string_view inverted = std::is_arithmetic_v<T> ? rest.substr(0, 9) : rest;
    char* const upright = in.Scratch(inverted.size());
    Invert(inverted, upright);
    in.rest = {upright, inverted.size()};
    Descending<T> field{Codec<T>::template Decode<false>(in)};
    in.rest = rest.substr(inverted.size() - in.rest.size());
    return field;
  }

 private:
  static void Invert(std::string_view bytes, char* to) {
    for (const char byte : bytes) *to++ = static_cast<char>(~byte);
  }
};

template <typename T>
concept ListsFields = requires { T::kFields; };
template <typename T>
concept Composite = ListsFields<T> || requires { std::tuple_size<T>::value; };

// References to the fields of a composite.
template <typename T>
auto FieldsOf(T& record) {
  if constexpr (ListsFields<std::remove_const_t<T>>) {
    return std::apply([&](auto... members) { return std::tie(record.*members...); }, T::kFields);
  } else {
    return std::apply([](auto&... fields) { return std::tie(fields...); }, record);
  }
}

template <Composite T>
struct Codec<T> {
  using References = decltype(FieldsOf(std::declval<T&>()));
  static constexpr size_t kCount = std::tuple_size_v<References>;
  template <size_t kIndex>
  using FieldCodec = Codec<std::remove_cvref_t<std::tuple_element_t<kIndex, References>>>;

  static size_t MaxSize(const T& record) {
    size_t size = 0;
    ForFields<0, kCount>(
        [&](auto index) { size += FieldCodec<index>::MaxSize(get<index>(FieldsOf(record))); });
    return size;
  }
  // Fields kFirst up to kEnd; by default, all.
  template <bool kLast, size_t kFirst = 0, size_t kEnd = kCount>
  static char* Encode(const T& record, char* out) {
    ForFields<kFirst, kEnd>([&](auto index) {
      constexpr bool kLastField = kLast && index + 1 == kCount;
      out = FieldCodec<index>::template Encode<kLastField>(get<index>(FieldsOf(record)), out);
    });
    return out;
  }
  template <bool kLast>
  static T Decode(Decoder& in) {
    T record{};
    DecodeFields<kLast, 0, kCount>(in, record);
    return record;
  }
  template <bool kLast, size_t kFirst, size_t kEnd>
  static void DecodeFields(Decoder& in, T& record) {
    ForFields<kFirst, kEnd>([&](auto index) {
      constexpr bool kLastField = kLast && index + 1 == kCount;
      get<index>(FieldsOf(record)) = FieldCodec<index>::template Decode<kLastField>(in);
    });
  }

 private:
  template <size_t kFirst, size_t kEnd, typename Visit>
  static void ForFields(Visit visit) {
    if constexpr (kFirst < kEnd) {
      visit(std::integral_constant<size_t, kFirst>());
      ForFields<kFirst + 1, kEnd>(visit);
    }
  }
};

// A whole key or value. The result lasts until `buffer` is used again.
template <typename T>
std::string_view Encode(const T& value, PaddedBytes& buffer) {
  buffer.EndAt(Codec<T>::template Encode<true>(value, buffer.Reserve(Codec<T>::MaxSize(value))));
  return buffer.view();
}

template <typename T>
T Decode(std::string_view padded, Decoder& decoder) {
  decoder.Start(padded);
  return Codec<T>::template Decode<true>(decoder);
}

}  // namespace howdah::mapreduce
