// What a job's struct declares. Only Map is required; docs/mapreduce.md describes each member.
#pragma once

#include "mapreduce/api/codec.h"
#include "mapreduce/formats/text_lines.h"

namespace howdah::mapreduce {

// How keys are divided among reducers, in a job with no Partition of its own.
enum class Order {
  kWithinParts,  // By hash.
  kAcrossParts,  // By sampled ranges, so that the parts, end to end, are sorted.
  // As kAcrossParts, but a group may be divided among neighbouring reducers, so a frequent key is no burden.
  kAcrossPartsSplittingTies,
};

// A name is ambiguous here if, and only if, the job has a member of that name. So a member that is private,
// or has the wrong parameters, fails to compile, rather than being passed over.
struct OptionalMembers {
  int Combine, Partition, Less, SameGroup, EndMap, EndReduce, Reduce, Input, kGroupFields, kOrder;
};
template <typename Logic>
struct MemberProbe : Logic, OptionalMembers {};

template <typename Logic>
struct InputOf {
  using Type = typename Logic::Input;
};
template <typename Logic>
  requires requires { &MemberProbe<Logic>::Input; }
struct InputOf<Logic> {
  using Type = TextLines;
};

template <typename Logic>
concept EndsMap = !requires { &MemberProbe<Logic>::EndMap; };

// A job with no Reduce is map-only.
template <typename Logic>
concept Shuffles = !requires { &MemberProbe<Logic>::Reduce; };

// A value that is whole in its own bytes, so a table of them has a known size.
template <typename T>
constexpr bool IsSelfContained() {
  if constexpr (Composite<T>) {
    return []<typename... Fields>(std::tuple<Fields&...>*) {
      return (IsSelfContained<Fields>() && ...);
    }(static_cast<typename Codec<T>::References*>(nullptr));
  } else {
    return std::is_arithmetic_v<T> || std::is_same_v<T, Nothing>;
  }
}

template <Shuffles Logic>
struct JobTraits {
  using Key = typename Logic::Key;
  using Value = typename Logic::Value;

  using Probe = MemberProbe<Logic>;
  static constexpr bool kCombines = !requires { &Probe::Combine; };
  static constexpr bool kPartitions = !requires { &Probe::Partition; };
  static constexpr bool kSortsItself = !requires { &Probe::Less; };
  static constexpr bool kGroupsItself = !requires { &Probe::SameGroup; };
  static constexpr bool kEndsReduce = !requires { &Probe::EndReduce; };

  // 0: the whole key.
  static constexpr size_t kGroupFields = [] {
    if constexpr (!requires { &Probe::kGroupFields; }) {
      static_assert(Logic::kGroupFields > 0 && Logic::kGroupFields <= Codec<Key>::kCount);
      return Logic::kGroupFields % Codec<Key>::kCount;
    }
    return size_t{0};
  }();

  static constexpr Order kOrder = [] {
    if constexpr (!requires { &Probe::kOrder; }) return Logic::kOrder;
    return Order::kWithinParts;
  }();

  static constexpr bool kSplitsTies = kOrder == Order::kAcrossPartsSplittingTies;

  static_assert(!kGroupsItself || kPartitions,
                "a job with SameGroup needs a Partition that keeps each group on one reducer");
  static_assert(!kGroupsItself || kGroupFields == 0, "use SameGroup or kGroupFields, not both");
  static_assert(kOrder == Order::kWithinParts || !(kPartitions || kSortsItself),
                "kOrder divides keys by their natural order, so it excludes Partition and Less");

  // The leading bytes of an encoded key that name its group.
  static std::string_view GroupBytes(std::string_view key, Decoder& decoder) {
    if constexpr (kGroupFields > 0) {
      decoder.Start(key);
      Key unused{};
      Codec<Key>::template DecodeFields<true, 0, kGroupFields>(decoder, unused);
      key.remove_suffix(decoder.rest.size());
    }
    return key;
  }
};

}  // namespace howdah::mapreduce
