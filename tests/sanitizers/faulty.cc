// Commits the fault that its argument names, to show that a sanitizer's report reaches the tests.
#include <climits>
#include <memory>
#include <string_view>
#include <thread>

int main(int count, char** words) {
  const std::string_view fault = count == 2 ? words[1] : "";
  auto number = std::make_unique<volatile int>(INT_MAX);
  volatile int* const volatile place = number.get();  // So that the compiler cannot see the fault.
  if (fault == "use-after-free") {
    number.reset();
    *place = 0;  // NOLINT(clang-analyzer-cplusplus.NewDelete)
  } else if (fault == "overflow") {
    *place = *place + 1;
  } else if (fault == "race") {
    const std::jthread other([&place] { *place = 1; });
    *place = 2;
  }
}
