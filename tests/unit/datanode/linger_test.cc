#include "datanode/transfer/linger.h"

#include <catch2/catch.hpp>

namespace howdah::datanode {
namespace {

TEST_CASE("a receiver stops waiting at the end of a writer's window") {
  Linger linger;
  // Whether it would wait after the last of `count` packets, which a pause follows.
  const auto waits_after = [&](int count) {
    for (int packet = 0; packet < count; ++packet) linger.NotePacket(true);
    const bool waits = linger.patience().count() > 0;
    linger.NotePause();
    return waits;
  };
  for (int run = 0; run < 3; ++run) CHECK(waits_after(5));
  CHECK(!waits_after(5));
  CHECK(waits_after(9));
  for (int run = 0; run < 5; ++run) CHECK(waits_after(1));  // A slow writer, not a blocked one.

  linger.NotePacket(false);
  CHECK(linger.patience().count() == 0);
}

}  // namespace
}  // namespace howdah::datanode
