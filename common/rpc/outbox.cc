#include "common/rpc/outbox.h"

#include <fmt/core.h>

#include "common/error.h"
#include "common/rpc/exceptions.h"

namespace howdah::rpc {
namespace {

using Header = proto::RpcReplyHeader;

constexpr size_t kMaxSpareBufferBytes = 256 << 10;
// Leaves room for the header within the limit that clients set.
constexpr size_t kMaxResultBytes = kMaxReplyBytes - 1024;

Header& SuccessHeader() {
  thread_local Header header;
  header.set_status(Header::SUCCESS);
  return header;
}

void CheckResultSize(size_t size) {
  if (size <= kMaxResultBytes) return;
  throw Error(ErrorCode::kIo,
              fmt::format("the reply of {} bytes is too large; ask for less at a time", size));
}

ErrorCode CodeOf(const std::exception& error) {
  const auto* ours = dynamic_cast<const Error*>(&error);
  return ours == nullptr ? ErrorCode::kIo : ours->code();
}

}  // namespace

// `append_body` appends what follows the header, and returns the count of bytes that it put elsewhere.
template <typename AppendBody>
void Outbox::Add(const Addressee& to, Header& header, AppendBody append_body) {
  header.set_call_id(to.call_id);
  header.set_rpc_version(kVersion);
  header.mutable_client_id()->assign(to.client_id);
  header.set_retry_count(to.retry_count);

  const std::lock_guard lock(mutex_);
  if (closed_) return;
  if (chunks_.empty()) chunks_.push_back({std::exchange(spare_buffer_, {})});
  const size_t index = chunks_.size() - 1;
  const size_t start = BeginFrame(chunks_[index].bytes);
  AppendMessage(chunks_[index].bytes, header);
  const size_t elsewhere = append_body(chunks_[index].bytes);
  EndFrame(chunks_[index].bytes, start, elsewhere);

  const size_t reply_bytes = chunks_[index].bytes.size() - start + elsewhere;
  held_bytes_ += reply_bytes - to.request_bytes;
  if (to.request_bytes != 0) {
    likely_reply_bytes_.store(reply_bytes, std::memory_order_relaxed);
    --open_calls_;
  }
  if (!std::exchange(take_expected_, true)) wake_();
}

void Outbox::Open(size_t request_bytes) {
  ++open_calls_;
  held_bytes_ += request_bytes;
}

void Outbox::AddResult(const Addressee& to, const Message& response, Attachment attachment) {
  thread_local std::string encoded;
  response.SerializePartialToString(&encoded);
  if (attachment.field_number == 0) {
    AddEncodedResult(to, encoded);
  } else {
    // The attachment goes first, where a client can find it without reading the rest.
    std::string field_start;
    AppendVarint(field_start, BytesTag(attachment.field_number));
    AppendVarint(field_start, attachment.bytes.size());
    const size_t rest = attachment.bytes.size() + encoded.size();
    CheckResultSize(rest);
    Add(to, SuccessHeader(), [&](std::string& output) {
      AppendVarint(output, field_start.size() + rest);
      output += field_start;
      chunks_.back().attachment = std::move(attachment);
      chunks_.push_back({encoded});
      return rest;
    });
  }
  if (encoded.capacity() > kMaxSpareBufferBytes) std::string().swap(encoded);
}

void Outbox::AddEncodedResult(const Addressee& to, std::string_view response) {
  CheckResultSize(response.size());
  Add(to, SuccessHeader(), [&](std::string& output) {
    AppendVarint(output, response.size());
    output += response;
    return 0;
  });
}

void Outbox::AddFailure(const Addressee& to, const std::exception& error) {
  Header::Detail detail = Header::APPLICATION;
  if (CodeOf(error) == ErrorCode::kNoSuchMethod) detail = Header::NO_SUCH_METHOD;
  if (CodeOf(error) == ErrorCode::kNoSuchProtocol) detail = Header::NO_SUCH_PROTOCOL;
  AddError(to, error, Header::ERROR, detail);
}

void Outbox::AddFatal(const Addressee& to, const std::exception& error, Header::Detail detail) {
  AddError(to, error, Header::FATAL, detail);
}

void Outbox::AddError(const Addressee& to, const std::exception& error, Header::Status status,
                      Header::Detail detail) {
  Header header;
  header.set_status(status);
  header.set_detail(detail);
  header.set_exception_class(std::string(ExceptionClassOf(CodeOf(error))));
  header.set_message(error.what());
  Add(to, header, [](std::string&) { return 0; });
}

void Outbox::Wake() {
  const std::lock_guard lock(mutex_);
  if (!closed_) wake_();
}

void Outbox::ExpectTake() {
  const std::lock_guard lock(mutex_);
  take_expected_ = true;
}

void Outbox::Take(std::vector<Chunk>& chunks) {
  std::string buffer;
  for (const Chunk& sent : chunks) held_bytes_ -= sent.bytes.size() + sent.attachment.bytes.size();
  if (!chunks.empty() && chunks.front().bytes.capacity() <= std::min(largest_spare_, kMaxSpareBufferBytes)) {
    buffer = std::move(chunks.front().bytes);
    buffer.clear();
  }
  chunks.clear();

  const std::lock_guard lock(mutex_);
  if (buffer.capacity() > spare_buffer_.capacity()) spare_buffer_.swap(buffer);
  chunks.swap(chunks_);
  // Whoever takes chunks comes back once they are sent.
  take_expected_ = !chunks.empty();
}

void Outbox::Close() {
  std::vector<Chunk> dropped;
  const std::lock_guard lock(mutex_);
  closed_ = true;
  wake_ = nullptr;
  dropped.swap(chunks_);
}

}  // namespace howdah::rpc
