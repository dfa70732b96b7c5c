#include "common/rpc/framing.h"

#include <boost/endian/conversion.hpp>

namespace howdah::rpc {

size_t BeginFrame(std::string& output) {
  output.append(kLengthBytes, '\0');
  return output.size() - kLengthBytes;
}

void EndFrame(std::string& output, size_t start, size_t bytes_elsewhere) {
  boost::endian::store_big_u32(reinterpret_cast<unsigned char*>(&output[start]),
                               output.size() - start - kLengthBytes + bytes_elsewhere);
}

uint32_t FrameLength(std::string_view input) {
  return boost::endian::load_big_u32(reinterpret_cast<const unsigned char*>(input.data()));
}

void AppendVarint(std::string& output, uint64_t number) {
  for (; number >= 0x80; number >>= 7) output += static_cast<char>(number | 0x80);
  output += static_cast<char>(number);
}

void AppendMessage(std::string& output, const Message& message) {
  const size_t size = message.ByteSizeLong();
  AppendVarint(output, size);
  output.resize(output.size() + size);
  message.SerializeWithCachedSizesToArray(reinterpret_cast<uint8_t*>(output.data() + output.size() - size));
}

std::optional<std::string_view> TakeDelimited(std::string_view& input) {
  const auto size = TakeVarint(input);
  if (!size || *size > input.size()) return std::nullopt;
  const std::string_view bytes = input.substr(0, *size);
  input.remove_prefix(*size);
  return bytes;
}

bool TakeMessage(std::string_view& input, Message& message) {
  const auto bytes = TakeDelimited(input);
  return bytes && ParseMessage(*bytes, message);
}

bool ParseMessage(std::string_view bytes, Message& message) {
  return message.ParsePartialFromArray(bytes.data(), static_cast<int>(bytes.size())) &&
         message.IsInitialized();
}

}  // namespace howdah::rpc
