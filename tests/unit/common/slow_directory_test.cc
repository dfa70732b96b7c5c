#include <dlfcn.h>
#include <pwd.h>

#include <catch2/catch.hpp>
#include <future>
#include <semaphore>

#include "common/proto/rpc.pb.h"
#include "common/rpc/client.h"
#include "common/rpc/server.h"

namespace {

constexpr std::string_view kSlowUser = "slow-to-look-up";
std::binary_semaphore is_asked(0);
std::atomic<bool> may_answer = false;

}  // namespace

// Stands before the C library's, for this whole program.
// NOLINTNEXTLINE(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" int getpwnam_r(const char* name, passwd* entry, char* buffer, size_t size, passwd** found) {
  if (name == kSlowUser && !may_answer) {
    is_asked.release();
    may_answer.wait(false);
  }
  static auto* const real = reinterpret_cast<decltype(&getpwnam_r)>(dlsym(RTLD_NEXT, "getpwnam_r"));
  return real(name, entry, buffer, size, found);
}

namespace howdah::rpc {
namespace {

using namespace std::chrono_literals;
using Names = proto::RpcConnectionContext::Names;

TEST_CASE("a slow lookup of an account holds up no other login or call") {
  Server server({.role = "TestServer", .address = {"127.0.0.1", 0}, .threads = 1});
  server.Handle<Names>("test", "who", [](const Call& call, Names& names) {
    names.set_effective_user(call.caller.user);
    return names;
  });
  server.Start();
  const auto who_is = [&](std::string_view user) {
    ClientOptions options{
        .role = "TestServer", .address = server.address(), .protocol = "test", .timeout = 60s};
    options.user = user;
    return Client(options).Call<Names>("who", Names()).effective_user();
  };

  auto slow = std::async(std::launch::async, who_is, kSlowUser);
  CHECK(is_asked.try_acquire_for(60s));
  CHECK_NOTHROW(who_is("quick"));
  may_answer = true;
  may_answer.notify_all();
  CHECK(slow.get() == kSlowUser);
}

}  // namespace
}  // namespace howdah::rpc
