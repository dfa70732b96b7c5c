#include "common/rpc/open_call.h"

#include "common/error.h"

namespace howdah::rpc {

OpenCall::OpenCall(std::shared_ptr<Channel> channel, const Addressee& addressee)
    : channel_(std::move(channel)), addressee_(addressee), call_{channel_->caller, {}, addressee.call_id} {
  const size_t size = addressee.client_id.copy(client_id_.data(), client_id_.size());
  call_.client_id = addressee_.client_id = {client_id_.data(), size};
  channel_->outbox.Open(addressee_.request_bytes);
}

OpenCall::~OpenCall() {
  if (answered_) return;
  channel_->outbox.AddFailure(addressee_,
                              Error(ErrorCode::kRetriable, "the server dropped the call; try again"));
}

template <typename Add>
void OpenCall::AnswerOnce(Add add) {
  if (answered_.exchange(true)) return;
  try {
    add(channel_->outbox, addressee_);
  } catch (const std::exception& error) {
    channel_->outbox.AddFailure(addressee_, error);
  }
}

const Call& AnyReply::call() const { return call_->call_; }

bool AnyReply::is_abandoned() const { return call_->channel_->outbox.is_closed(); }

void AnyReply::Send(const Message& response, Attachment attachment) const {
  call_->AnswerOnce(
      [&](Outbox& outbox, const Addressee& to) { outbox.AddResult(to, response, std::move(attachment)); });
}

void AnyReply::SendEncoded(std::string_view response) const {
  call_->AnswerOnce([&](Outbox& outbox, const Addressee& to) { outbox.AddEncodedResult(to, response); });
}

void AnyReply::Fail(const std::exception& error) const {
  call_->AnswerOnce([&](Outbox& outbox, const Addressee& to) { outbox.AddFailure(to, error); });
}

}  // namespace howdah::rpc
