#include "namenode/calls/status.h"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "common/error.h"
#include "common/rpc/framing.h"

namespace howdah::namenode {
namespace {

using google::protobuf::io::CodedOutputStream;
using Inode = record::Inode;
using Status = proto::FileStatus;

[[noreturn]] void ThrowMalformed() {
  throw Error(ErrorCode::kCorrupt, "the NameNode's store has a malformed inode");
}

[[gnu::always_inline]] inline uint64_t TakeNumber(std::string_view& bytes) {
  if (const auto number = rpc::TakeVarint(bytes)) return *number;
  ThrowMalformed();
}

// The fields of a record that a status needs, by their numbers. A record has only varints and byte strings.
struct Fields {
  explicit Fields(std::string_view record) {
    while (!record.empty()) {
      const uint64_t tag = TakeNumber(record);
      const uint64_t number = TakeNumber(record);
      if ((tag & 7) == 0) {
        if (tag >> 3 < numbers.size()) numbers[tag >> 3] = number;
        continue;
      }
      if ((tag & 7) != 2 || number > record.size()) ThrowMalformed();
      std::string_view bytes = record.substr(0, number);
      record.remove_prefix(number);
      if (tag >> 3 == Inode::kOwnerFieldNumber) owner = bytes;
      if (tag >> 3 == Inode::kGroupFieldNumber) group = bytes;
      while (tag >> 3 == Inode::kBlockLengthsFieldNumber && !bytes.empty()) length += TakeNumber(bytes);
    }
  }

  std::array<uint64_t, Inode::kBlockSizeFieldNumber + 1> numbers{};
  std::string_view owner;
  std::string_view group;
  uint64_t length = 0;
};

class Encoder {
 public:
  explicit Encoder(char* start) : next_(reinterpret_cast<uint8_t*>(start)) {}

  void Number(int field, uint64_t number) {
    Varint(field << 3);
    Varint(number);
  }
  void Start(int field, size_t size) {
    Varint(rpc::BytesTag(field));
    Varint(size);
  }
  void Bytes(int field, std::string_view bytes) {
    Start(field, bytes.size());
    next_ = std::ranges::copy(bytes, next_).out;
  }
  char* end() const { return reinterpret_cast<char*>(next_); }

 private:
  void Varint(uint64_t number) { next_ = CodedOutputStream::WriteVarint64ToArray(number, next_); }

  uint8_t* next_;
};

// Valid until this thread's next call.
std::string_view EncodeStatus(std::string_view record, std::string_view name) {
  constexpr size_t kRoomForNumbers = 160;
  thread_local std::string buffer;
  buffer.resize(std::max(buffer.size(), record.size() + name.size() + kRoomForNumbers));

  const Fields inode(record);
  const auto& numbers = inode.numbers;
  const uint64_t permission = numbers[Inode::kPermissionFieldNumber];
  Encoder out(buffer.data());
  out.Number(Status::kTypeFieldNumber,
             numbers[Inode::kKindFieldNumber] == Inode::FOLDER ? Status::FOLDER : Status::FILE);
  out.Bytes(Status::kNameFieldNumber, name);
  out.Number(Status::kLengthFieldNumber, inode.length);
  out.Start(Status::kPermissionFieldNumber, 1 + CodedOutputStream::VarintSize64(permission));
  out.Number(proto::Permission::kBitsFieldNumber, permission);
  out.Bytes(Status::kOwnerFieldNumber, inode.owner);
  out.Bytes(Status::kGroupFieldNumber, inode.group);
  out.Number(Status::kModificationTimeMsFieldNumber, numbers[Inode::kModificationTimeMsFieldNumber]);
  out.Number(Status::kAccessTimeMsFieldNumber, numbers[Inode::kAccessTimeMsFieldNumber]);
  out.Number(Status::kReplicationFieldNumber, numbers[Inode::kReplicationFieldNumber]);
  out.Number(Status::kBlockSizeFieldNumber, numbers[Inode::kBlockSizeFieldNumber]);
  out.Number(Status::kIdFieldNumber, numbers[Inode::kIdFieldNumber]);
  out.Number(Status::kChildCountFieldNumber,
             std::min<uint64_t>(numbers[Inode::kChildCountFieldNumber], INT32_MAX));
  // Without this field, Java looks for the flags in the permission.
  out.Number(Status::kFlagsFieldNumber, 0);
  return {buffer.data(), out.end()};
}

}  // namespace

void AppendStatus(std::string& message, int field_number, std::string_view record, std::string_view name) {
  const std::string_view status = EncodeStatus(record, name);
  rpc::AppendVarint(message, rpc::BytesTag(field_number));
  rpc::AppendVarint(message, status.size());
  message += status;
}

void FillStatus(const record::Inode& inode, proto::FileStatus& status, std::string_view name) {
  *status.mutable_unknown_fields() = EncodeStatus(inode.SerializeAsString(), name);
}

}  // namespace howdah::namenode
