// The variable-length integers and strings of Hadoop's Writable formats. They are not Protobuf's varints.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace howdah::writable {

void AppendNumber(std::string& output, int64_t number);
// A length, then the bytes.
void AppendText(std::string& output, std::string_view text);

// These remove what they read from `input`, and throw kCorrupt if it ends too soon.
int64_t TakeNumber(std::string_view& input);
std::string_view TakeText(std::string_view& input);

}  // namespace howdah::writable
