// The replies that wait to be sent on one connection. Any thread may add one, and it may outlive the server.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "common/proto/rpc.pb.h"
#include "common/rpc/reply.h"

namespace howdah::rpc {

// Who a reply is for.
struct Addressee {
  int32_t call_id = kUnreadableCallId;
  int32_t retry_count = -1;
  std::string_view client_id;
  size_t request_bytes = 0;  // Not zero for a call that was counted by Outbox::Open.
};

class Outbox {
 public:
  // Frames, then perhaps an attachment that belongs in the middle of the last one.
  struct Chunk {
    std::string bytes;
    Attachment attachment;
  };

  // What fills an outbox.
  struct Window {
    size_t open_calls = 1024;
    size_t bytes = 16 << 20;
  };

  // `wake` asks the connection to call Take soon. It is called under a lock, and never after Close.
  explicit Outbox(std::function<void()> wake) : wake_(std::move(wake)) {}

  // Counts a call as open until its reply is added.
  void Open(size_t request_bytes);
  void AddResult(const Addressee& to, const Message& response, Attachment attachment = {});
  void AddEncodedResult(const Addressee& to, std::string_view response);
  void AddFailure(const Addressee& to, const std::exception& error);
  void AddFatal(const Addressee& to, const std::exception& error, proto::RpcReplyHeader::Detail detail);

  // Wakes the connection though there may be nothing to take.
  void Wake();
  // Holds wake-ups back until the next Take.
  void ExpectTake();
  // Replaces `chunks`, which have been sent, with what is waiting.
  void Take(std::vector<Chunk>& chunks);
  // So much is open or unsent that the connection should accept no more calls for now.
  bool is_full() const { return open_calls_ >= window_.open_calls || held_bytes_ >= window_.bytes; }
  size_t open_calls() const { return open_calls_; }
  size_t held_bytes() const { return held_bytes_; }
  // A guess at what an open call will add: as much as the last reply, or at first a large page of a listing.
  size_t likely_reply_bytes() const { return likely_reply_bytes_.load(std::memory_order_relaxed); }

  // These two are for the thread that calls Take and is_full.
  void set_window(Window window) { window_ = window; }
  // Of the buffers that have been sent, Take keeps one for reuse unless it is larger.
  void set_largest_spare(size_t bytes) { largest_spare_ = bytes; }

  void Close();
  bool is_closed() const { return closed_; }

 private:
  template <typename AppendBody>
  void Add(const Addressee& to, proto::RpcReplyHeader& header, AppendBody append_body);
  void AddError(const Addressee& to, const std::exception& error, proto::RpcReplyHeader::Status status,
                proto::RpcReplyHeader::Detail detail);

  std::mutex mutex_;
  std::function<void()> wake_;
  std::vector<Chunk> chunks_;
  std::string spare_buffer_;
  size_t largest_spare_ = SIZE_MAX;
  Window window_;
  bool take_expected_ = false;
  std::atomic<bool> closed_ = false;
  std::atomic<size_t> open_calls_ = 0;
  std::atomic<size_t> held_bytes_ = 0;  // Of open calls' requests, and of replies not yet sent.
  std::atomic<size_t> likely_reply_bytes_ = 256 << 10;
};

}  // namespace howdah::rpc
