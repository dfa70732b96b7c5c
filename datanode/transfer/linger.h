#pragma once

#include <chrono>
#include <cstdint>

namespace howdah::datanode {

// How long to wait for a writer's next packet, so that it can share a write to disk with those before it. The
// wait delays their acknowledgements, so it is left out when the writer is probably waiting for them: after a
// flush, and at the end of its window, which shows in pauses that keep coming after the same number of
// packets.
class Linger {
 public:
  void NotePacket(bool looks_streamed) {
    streaming_ = looks_streamed;
    ++run_;
  }

  void NotePause() {
    repeats_ = run_ == last_run_ && run_ > 1 ? repeats_ + 1 : 0;
    last_run_ = run_;
    run_ = 0;
  }

  std::chrono::microseconds patience() const {
    const bool window_is_full = repeats_ >= 2 && run_ == last_run_;
    return std::chrono::microseconds(streaming_ && !window_is_full ? 500 : 0);
  }

 private:
  bool streaming_ = false;
  uint64_t run_ = 0;  // Packets since the last pause.
  uint64_t last_run_ = 0;
  uint64_t repeats_ = 0;
};

}  // namespace howdah::datanode
