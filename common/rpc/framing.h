// The framing of Hadoop RPC: a 4-byte length, then messages that each start with a varint length.
#pragma once

#include <google/protobuf/message_lite.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace howdah::rpc {

using Message = google::protobuf::MessageLite;

// A connection opens with the magic, the version, a service class, and one of the two login bytes.
inline constexpr std::string_view kMagic = "hrpc";
inline constexpr char kVersion = 9;
inline constexpr char kLoginPlain = 0;
inline constexpr char kLoginSasl = '\xdf';
inline constexpr size_t kPreambleBytes = 7;

inline constexpr size_t kLengthBytes = 4;
inline constexpr size_t kClientIdBytes = 16;
inline constexpr uint32_t kProtobufEncoding = 2;
inline constexpr size_t kMaxReplyBytes = 128 << 20;

inline constexpr int32_t kUnreadableCallId = -1;
inline constexpr int32_t kContextCallId = -3;
inline constexpr int32_t kPingCallId = -4;
inline constexpr int32_t kSaslCallId = -33;

inline constexpr const char* kTokenMethod = "TOKEN";
inline constexpr const char* kKerberosMethod = "KERBEROS";
inline constexpr const char* kSimpleMethod = "SIMPLE";

// Appends a frame's length field, and returns the position to pass to EndFrame.
size_t BeginFrame(std::string& output);
// `bytes_elsewhere` are part of the frame but not in `output`.
void EndFrame(std::string& output, size_t start, size_t bytes_elsewhere = 0);
// Reads the length field at the start of `input`.
uint32_t FrameLength(std::string_view input);

void AppendVarint(std::string& output, uint64_t number);
void AppendMessage(std::string& output, const Message& message);
// The tag that starts a `bytes` field.
inline uint64_t BytesTag(int field_number) { return static_cast<uint64_t>(field_number) << 3 | 2; }

// These remove what they read from `input`. They fail if it is malformed or ends too soon.
[[gnu::always_inline]] inline std::optional<uint64_t> TakeVarint(std::string_view& input) {
  uint64_t number = 0;
  for (size_t i = 0; i < std::min<size_t>(input.size(), 10); ++i) {
    const auto byte = static_cast<uint8_t>(input[i]);
    number |= uint64_t{byte & 0x7fU} << 7 * i;
    if (byte >= 0x80) continue;
    input.remove_prefix(i + 1);
    return number;
  }
  return std::nullopt;
}
std::optional<std::string_view> TakeDelimited(std::string_view& input);
bool TakeMessage(std::string_view& input, Message& message);

// Fails for a missing required field too, and logs nothing.
bool ParseMessage(std::string_view bytes, Message& message);

}  // namespace howdah::rpc
