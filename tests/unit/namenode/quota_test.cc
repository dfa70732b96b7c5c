// Quotas and the tallies behind them.
#include <future>
#include <random>

#include "tests/unit/namenode/file_calls.h"

namespace howdah::test {
namespace {

using enum ErrorCode;
using Usage = std::pair<uint64_t, uint64_t>;

TEST_CASE_METHOD(TestNameNode, "a name quota holds against create, mkdirs and rename") {
  admin->Mkdirs("/q/a");
  admin->Mkdirs("/outside/tree");
  ExpectError(kAccessDenied, "superuser", [&] {
    TestClient bob = As("bob");
    SetQuota(bob, "/q", 3, kNoQuota);
  });
  ExpectError(kIllegalArgument, "at least 1", [&] { SetQuota(*admin, "/q", 0, kNoQuota); });
  SetQuota(*admin, "/q", 3, kNoQuota);
  ExpectError(kNameQuotaExceeded, "of directory /q is exceeded: quota=3", [&] { admin->Mkdirs("/q/b/c"); });
  ExpectError(kNameQuotaExceeded, "/q", [&] { admin->Rename("/outside", "/q"); });
  admin->Create("/q/file");
  ExpectError(kNameQuotaExceeded, "/q", [&] { admin->Create("/q/another"); });

  // Over its quota, a folder still allows whatever does not make that worse.
  SetQuota(*admin, "/q", 1, kNoQuota);
  admin->Create("/q/file", true);
  admin->Rename2("/q/file", "/q/a/file");
  admin->Rename2("/q/a", "/a");
  admin->Rename2("/q", "/outside/q");
  CHECK(UsageOf(*admin, "/outside/q") == Usage(1, 0));
  CHECK(Summarize(*admin, "/outside/q").name_quota() == 1);
}

TEST_CASE_METHOD(TestNameNode, "a space quota counts every replica, and a growing block in full") {
  AddDataNode();
  WriteFile("/q/f", {100}, 2);
  WriteFile("/q/g", {kBlockSize}, 1);
  SetQuota(*admin, "/q", kNoQuota, 2 * kBlockSize);
  CHECK(UsageOf(*admin, "/q") == Usage(3, 200 + kBlockSize));
  ExpectError(kSpaceQuotaExceeded, "quota of /q is exceeded", [&] { Append(*admin, "/q/f"); });
  ExpectError(kSpaceQuotaExceeded, "/q", [&] { Append(*admin, "/q/f", proto::CreateRequest::NEW_BLOCK); });
  ExpectError(kSpaceQuotaExceeded, "/q", [&] { SetReplication(*admin, "/q/g", 2); });
  ExpectError(kSpaceQuotaExceeded, "/q", [&] { Concat(*admin, "/q/f", {"/q/g"}); });
  Writer refused = admin->Create("/q/new");
  ExpectError(kSpaceQuotaExceeded, "/q", [&] { admin->AddBlock(refused); });

  Truncate(*admin, "/q/g", 0);
  const Writer writer = Append(*admin, "/q/f");
  CHECK(UsageOf(*admin, "/q") == Usage(4, 2 * kBlockSize));
  admin->Complete(writer);
  CHECK(UsageOf(*admin, "/q") == Usage(4, 200));
}

TEST_CASE_METHOD(TestNameNode,
                 "a tally that is built in slices is exact, however the tree changes meanwhile") {
  constexpr int kFolders = 40;
  const auto folder = [](int number) { return "/top/tree/" + std::to_string(number); };
  std::string chain;
  for (int depth = 0; depth < 300; ++depth) chain += "/d";
  admin->Mkdirs(folder(0) + chain);
  for (int i = 0; i < kFolders; ++i) admin->Mkdirs(folder(i) + "/leaf" + chain.substr(0, 100));

  const uint32_t seed = std::random_device()();
  CAPTURE(seed);
  std::atomic<bool> is_counting = true;
  auto changing = std::async([&] {
    std::minstd_rand random(seed);
    TestClient client = As("");
    for (int step = 0; is_counting && step < 5000; ++step) {
      const std::string one = folder(random() % kFolders);
      const std::string two = folder(random() % kFolders);
      client.Mkdirs(one + "/new/" + std::to_string(step));
      client.Rename(one + "/leaf", two + "/moved" + std::to_string(step));
      client.Delete(two + "/new");
    }
  });
  for (int round = 0; round < 5; ++round) {
    SetQuota(*admin, "/top", kNoQuota, kNoQuota);
    SetQuota(*admin, "/top/tree", kNoQuota, kNoQuota);
    SetQuota(*admin, round % 2 == 0 ? "/top" : "/top/tree", 1'000'000, kNoQuota);
  }
  is_counting = false;
  changing.get();
  CHECK(UsageOf(*admin, "/top") == Recount(*admin, "/top"));
  CHECK(UsageOf(*admin, "/top/tree") == Recount(*admin, "/top/tree"));

  admin->Rename(folder(0), "/away");
  CHECK(UsageOf(*admin, "/top") == Recount(*admin, "/top"));
  admin->Delete("/top/tree");
  CHECK(UsageOf(*admin, "/top") == Usage(1, 0));
}

}  // namespace
}  // namespace howdah::test
