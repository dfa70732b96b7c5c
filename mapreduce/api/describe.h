#pragma once

#include <string>

#include "common/text.h"
#include "mapreduce/api/codec.h"

namespace howdah::mapreduce {

// A key or value, for a message.
template <typename T>
std::string Describe(const T& value) {
  if constexpr (Composite<T>) {
    std::string text;
    std::apply([&](const auto&... fields) { ((text += (text.empty() ? "" : ", ") + Describe(fields)), ...); },
               FieldsOf(value));
    return "(" + text + ")";
  } else if constexpr (std::is_arithmetic_v<T>) {
    return std::to_string(value);
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    return Quoted(value);
  } else if constexpr (requires { value.value; }) {
    return Describe(value.value);
  } else {
    return "()";
  }
}

}  // namespace howdah::mapreduce
