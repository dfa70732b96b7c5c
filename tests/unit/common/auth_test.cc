#include <arpa/inet.h>
#include <net/if.h>
#include <rapidcheck/catch.h>
#include <sched.h>
#include <sys/fsuid.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <cstring>
#include <future>

#include "common/auth/caller.h"
#include "common/auth/name_rules.h"
#include "common/auth/sasl.h"
#include "common/auth/socket_owner.h"
#include "common/auth/token_file.h"
#include "common/rpc/client.h"
#include "common/rpc/server.h"
#include "common/users.h"
#include "common/writable.h"
#include "tests/unit/expect_error.h"
#include "tests/unit/scratch_folder.h"

namespace howdah::auth {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using test::ExpectError;

TEST_CASE("a loopback peer is known by its socket's owner, but only while that socket is open") {
  const Listener listener({"127.0.0.1", 0}, "test");
  // The second is how Java dials.
  const std::string host = GENERATE("127.0.0.1", "::ffff:127.0.0.1");
  std::optional<Socket> client;
  if (test::ErrorFrom([&] { client = Socket::Connect({host, listener.address().port}, 20s); }) &&
      host[0] == ':') {
    WARN("skipped: this machine has no IPv6 sockets");
    return;
  }
  const Socket accepted = listener.Accept().value();
  CHECK(LoopbackPeerOwner(accepted.descriptor()) == geteuid());
  client.reset();
  CHECK(LoopbackPeerOwner(accepted.descriptor()) == std::nullopt);
}

TEST_CASE("another user's socket is not taken for ours, open or closed") {
  if (geteuid() != 0) {
    WARN("skipped: acting as another user needs root");
    return;
  }
  constexpr uid_t kOther = 12345;
  const Listener listener({"127.0.0.1", 0}, "test");
  // A socket belongs to the file-system uid of the thread that makes it.
  std::optional client = std::async(std::launch::async, [&] {
                           setfsuid(kOther);
                           return Socket::Connect(listener.address(), 20s);
                         }).get();
  const Socket accepted = listener.Accept().value();
  CHECK(LoopbackPeerOwner(accepted.descriptor()) == kOther);
  REQUIRE(shutdown(client->descriptor(), SHUT_WR) == 0);
  CHECK(LoopbackPeerOwner(accepted.descriptor()) == kOther);
  client.reset();
  CHECK(LoopbackPeerOwner(accepted.descriptor()) == std::nullopt);
}

// Moves this thread to a network of its own, in which `address` is local.
bool EnterPrivateNetwork(const char* address) {
  if (unshare(CLONE_NEWNET) != 0) return false;
  const File control(socket(AF_INET, SOCK_DGRAM, 0), "a socket");
  ifreq up{};
  std::strcpy(up.ifr_name, "lo");
  ifreq numbered = up;
  up.ifr_flags = IFF_UP;
  const sockaddr_in number{.sin_family = AF_INET, .sin_addr = {inet_addr(address)}};
  std::memcpy(&numbered.ifr_addr, &number, sizeof number);
  return ioctl(control.descriptor(), SIOCSIFFLAGS, &up) == 0 &&
         ioctl(control.descriptor(), SIOCSIFADDR, &numbered) == 0;
}

TEST_CASE("a caller that is not on loopback needs a token, or a network that is trusted") {
  const auto outcomes =
      std::async(std::launch::async, [] {
        std::vector<std::optional<Error>> errors;
        if (!EnterPrivateNetwork("192.0.2.1")) return errors;
        const ClusterKey key("the key");
        rpc::Server server(
            {.role = "Server", .address = {"192.0.2.1", 0}, .token_verifiers = {DaemonTokenVerifier(key)}});
        server.Handle<proto::TokenFile>("test", "echo",
                                        [](const rpc::Call&, auto& request) { return request; });
        server.Start();
        for (const auto& token : {std::optional<TokenSource>(), std::optional(MakeDaemonToken(key))}) {
          rpc::Client client({.address = server.address(), .protocol = "test", .token = token});
          errors.push_back(
              test::ErrorFrom([&] { client.Call<proto::TokenFile>("echo", proto::TokenFile()); }));
        }
        Config config;
        config.Set("howdah.trusted.networks", "192.0.2.0/24");
        rpc::Server trusting({.role = "Server", .address = {"192.0.2.1", 0}, .admission = Admission(config)});
        trusting.Handle<proto::TokenFile>("test", "echo",
                                          [](const rpc::Call&, auto& request) { return request; });
        trusting.Start();
        rpc::Client carol({.address = trusting.address(), .protocol = "test", .user = "carol"});
        errors.push_back(test::ErrorFrom([&] { carol.Call<proto::TokenFile>("echo", proto::TokenFile()); }));
        return errors;
      }).get();
  if (outcomes.empty()) {
    WARN("skipped: making a network namespace needs root");
    return;
  }
  ExpectError(ErrorCode::kAccessDenied, kTokenFileVariable, [&] { throw Error(outcomes[0].value()); });
  CHECK_FALSE(outcomes[1].has_value());
  CHECK_FALSE(outcomes[2].has_value());
}

TEST_CASE("a SASL login proves the password both ways, and cannot be replayed") {
  const std::vector<TokenVerifier> verifiers = {[](std::string_view identifier) {
    return TokenGrant{"KIND", "user", "secret of " + std::string(identifier)};
  }};
  rc::prop("for any identifier", [&] {
    const auto identifier = *rc::gen::nonEmpty<std::string>();
    SaslServer server(verifiers);
    SaslClient client(MakeToken(identifier, "secret of " + identifier, "KIND"));
    const std::string response = client.Respond(server.Challenge());
    const SaslServer::Login login = server.Verify(response);
    RC_ASSERT(login.identifier == identifier);
    if (*rc::gen::arbitrary<bool>()) {
      client.Confirm(login.confirmation);
    } else {
      RC_ASSERT_THROWS_AS(client.Confirm("rspauth=" + std::string(32, '0')), Error);
    }
    SaslServer second(verifiers);
    second.Challenge();
    RC_ASSERT_THROWS_AS(second.Verify(response), Error);
  });
  rc::prop("a response that is cut short or made up is refused", [&](const std::string& noise) {
    SaslServer server(verifiers);
    const std::string response = SaslClient(MakeToken("id", "wrong", "KIND")).Respond(server.Challenge());
    RC_ASSERT_THROWS_AS(
        server.Verify(response.substr(0, *rc::gen::inRange<size_t>(0, response.size())) + noise), Error);
  });
}

TEST_CASE("a login response that gives a name twice is refused, however it is spelt") {
  const std::vector<TokenVerifier> verifiers{
      [](std::string_view) { return TokenGrant{"KIND", "user", "secret"}; }};
  const auto log_in = [&](const std::string& start) {
    SaslServer server(verifiers);
    server.Verify(start + SaslClient(MakeToken("id", "secret", "KIND")).Respond(server.Challenge()));
  };
  log_in(R"(other="a\",cnonce=b" , more = c, )");
  for (const char* start : {"cnonce=a,", "CNonce = \"a\" ,", "cnonce;=a,", "other=a\",cnonce=a,more=b\","})
    ExpectError(ErrorCode::kInvalidToken, "malformed", [&] { log_in(start); });
}

TEST_CASE("a login challenge that gives a name twice is refused") {
  const auto respond = [](const std::string& challenge) {
    return SaslClient(MakeToken("id", "secret", "KIND")).Respond(challenge);
  };
  const std::string hadoops =
      R"(realm="default",nonce="a+b/",qop="auth,auth-conf",charset=utf-8,cipher="3des,rc4",algorithm=md5-sess)";
  CHECK_THAT(respond(hadoops), Catch::Contains("a+b/"));
  ExpectError(ErrorCode::kInvalidToken, "challenge is malformed", [&] { respond("Nonce=c," + hadoops); });
}

TEST_CASE("a name rule that would backtrack for ever refuses the principal") {
  const std::string name(200, 'a');
  for (const char* rule : {"RULE:[1:$1]((a+)+b)", "RULE:[1:$1]s/(a+)+b//"})
    ExpectError(ErrorCode::kAccessDenied, "too long",
                [&] { NameRules(rule, "TEST").UserOf(name + "@TEST"); });
  CHECK(NameRules("RULE:[1:$1](.*a.*)s/.*b//", "TEST").UserOf(name + "@TEST") == name);
}

TEST_CASE("the cluster key is private, is kept, and signs for one purpose") {
  const test::ScratchFolder scratch;
  Config config;
  config.Set("howdah.cluster.key.file", scratch / "key");
  ExpectError(ErrorCode::kNotFound, "-format", [&] { ClusterKey::Load(config); });
  const std::string signature = ClusterKey::LoadOrCreate(config).Sign("one", "text");
  const ClusterKey key = ClusterKey::LoadOrCreate(config);
  CHECK(key.Verify("one", "text", signature));
  CHECK_FALSE(key.Verify("two", "text", signature));
  CHECK_FALSE(key.Verify("onet", "ext", signature));
  CHECK_FALSE(key.Verify("one", "text", signature.substr(1)));
  chmod((scratch / "key").c_str(), 0640);
  ExpectError(ErrorCode::kAccessDenied, "chmod 600", [&] { ClusterKey::Load(config); });
  WriteFileDurably(scratch / "key", "short");
  ExpectError(ErrorCode::kCorrupt, "not a key file", [&] { ClusterKey::Load(config); });
}

TEST_CASE("token files are read in both formats") {
  const std::vector tokens = {MakeToken("\0id"s, "pw", "A", "here:1"), MakeToken("x", "y", "A", "there:2")};
  const std::string bytes = EncodeTokenFile(tokens);
  CHECK(FindToken(DecodeTokenFile(bytes, "f"), "A")->identifier() == "\0id"s);
  CHECK(FindToken(DecodeTokenFile(bytes, "f"), "A", "there:2")->password() == "y");
  CHECK_FALSE(FindToken(tokens, "B").has_value());
  const std::string old_format = "HDTS\0\1\5alias\2id\2pw\4KIND\3h:1"s;
  CHECK(FindToken(DecodeTokenFile(old_format + '\0', "f"), "KIND", "h:1")->password() == "pw");
  for (const std::string& whole : {bytes, old_format}) {
    for (size_t size = 0; size < whole.size(); ++size) {
      ExpectError(ErrorCode::kCorrupt, "f is not a token file",
                  [&] { DecodeTokenFile(whole.substr(0, size), "f"); });
    }
  }
}

TEST_CASE("Writable numbers") {
  const auto encoded = [](int64_t number) {
    std::string bytes;
    writable::AppendNumber(bytes, number);
    return bytes;
  };
  CHECK(encoded(-112) == "\x90");
  CHECK(encoded(128) == "\x8f\x80");
  CHECK(encoded(-113) == "\x87\x70");
  CHECK(encoded(65536) == "\x8d\1\0\0"s);
  rc::prop("come back", [&](int64_t number) {
    const std::string bytes = encoded(number);
    std::string_view rest = bytes;
    RC_ASSERT(writable::TakeNumber(rest) == number);
    RC_ASSERT(rest.empty());
  });
}

}  // namespace
}  // namespace howdah::auth
