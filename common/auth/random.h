// Unpredictable values from the kernel. Safe in any thread and across fork.
#pragma once

#include <cstdint>
#include <string>

namespace howdah::auth {

std::string RandomBytes(size_t count);
uint64_t RandomNumber();
// 128 bits, as 32 hexadecimal digits.
std::string RandomId();

}  // namespace howdah::auth
