#pragma once

#include <catch2/catch.hpp>
#include <optional>
#include <string>

#include "common/error.h"

namespace howdah::test {

// The Error that `action` throws, if any.
template <typename Action>
std::optional<Error> ErrorFrom(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  return std::nullopt;
}

// Requires that `action` throws an Error with this code, whose message contains `words`.
template <typename Action>
void ExpectError(ErrorCode code, const std::string& words, const Action& action) {
  const std::optional<Error> error = ErrorFrom(action);
  INFO("expected an error that says: " << words);
  REQUIRE(error.has_value());
  CHECK_THAT(error->what(), Catch::Contains(words));
  CHECK(error->code() == code);
}

}  // namespace howdah::test
