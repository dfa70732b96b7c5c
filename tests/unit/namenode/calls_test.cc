// Names, permissions, retried calls and delegation tokens.
#include <map>
#include <random>

#include "common/auth/random.h"
#include "common/rpc/client_connection.h"
#include "common/users.h"
#include "tests/unit/namenode/file_calls.h"

namespace howdah::test {
namespace {

using namespace std::chrono_literals;
using enum ErrorCode;

TEST_CASE_METHOD(TestNameNode, "bad names and arguments are refused with their cause, and change nothing") {
  std::string deep;
  for (int i = 0; i < 1001; ++i) deep += "/d";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "start with a slash"},   {"/a//b", "empty"},
      {"/a/../b", "\"..\""},        {"/a:b", "colon"},
      {"/a/.snapshot", "reserved"}, {"/.reserved/a", "reserved"},
      {deep, "1000 levels"},        {"/" + std::string(8000, 'n'), "8000 bytes"}};
  for (const auto& bad : cases) {
    ExpectError(kInvalidPath, bad.second, [&] { admin->Mkdirs(bad.first); });
    ExpectError(kInvalidPath, bad.second, [&] { admin->Create(bad.first); });
  }
  ExpectError(kNameTooLong, "255 bytes", [&] { admin->Create("/a/" + std::string(256, 'n')); });
  proto::CreateRequest request = TestClient::CreateRequest("/a/f");
  request.set_block_size(512);
  ExpectError(kIo, "min-block-size", [&] { admin->Create(request); });
  request.set_replication(0);
  ExpectError(kIo, "replication 0", [&] { admin->Create(request); });
  request.set_erasure_coding_policy("RS-6-3-1024k");
  ExpectError(kUnsupported, "erasure coding", [&] { admin->Create(request); });
  ExpectError(kInvalidArgument, "not a valid",
              [&] { admin->rpc.Call<proto::Nothing>("create", proto::Nothing()); });
  ExpectError(kUnsupported, "snapshots are not supported",
              [&] { admin->rpc.Call<proto::Nothing>("createSnapshot", proto::Nothing()); });
  ExpectError(kAlreadyExists, "directory", [&] { admin->Create("/", true); });
  CHECK_FALSE(admin->Delete("/"));
  CHECK_FALSE(admin->Rename("/", "/x"));
  CHECK(admin->List("/").empty());
  CHECK(admin->Stat("/")->id() == 16385);
}

TEST_CASE_METHOD(TestNameNode, "any user may make their own home, and nothing else") {
  TestClient alice = As("alice");
  ExpectError(kAccessDenied, "user=alice, access=WRITE, inode=\"/\"", [&] { alice.Mkdirs("/user"); });
  ExpectError(kAccessDenied, "WRITE", [&] { alice.Mkdirs("/user/bob"); });
  ExpectError(kAccessDenied, "WRITE", [&] { alice.Create("/user/alice"); });
  alice.Mkdirs("/user/alice/.Trash", 0700);
  As("bob").Create("/user/bob/file");
  CHECK(admin->Stat("/user")->owner() == CurrentUserName());
  CHECK(admin->Stat("/user")->permission().bits() == 0755);
  CHECK(admin->Stat("/user/alice")->owner() == "alice");
  CHECK(admin->Stat("/user/bob")->permission().bits() == 0755);
  ExpectError(kAccessDenied, "WRITE", [&] { alice.Mkdirs("/user/bob/mine"); });
}

TEST_CASE_METHOD(TestNameNode, "permissions hold") {
  TestClient alice = As("alice");
  TestClient bob = As("bob");
  admin->Mkdirs("/tmp", 01777);
  alice.Mkdirs("/tmp/a");
  alice.Complete(alice.Create("/tmp/a/file"));

  ExpectError(kAccessDenied, "sticky bit", [&] { bob.Delete("/tmp/a"); });
  ExpectError(kAccessDenied, "sticky bit", [&] { bob.Rename("/tmp/a", "/tmp/b"); });
  bob.Mkdirs("/tmp/b");
  alice.Mkdirs("/tmp/empty");
  ExpectError(kAccessDenied, "sticky bit", [&] { bob.Rename2("/tmp/b", "/tmp/empty", true); });
  ExpectError(kAccessDenied, "WRITE", [&] { bob.Rename("/tmp/b", "/tmp/a"); });
  ExpectError(kAccessDenied, "WRITE", [&] { bob.Create("/tmp/a/file", true); });
  ExpectError(kAccessDenied, "not the owner", [&] { bob.Chmod("/tmp/a", 0777); });
  ExpectError(kAccessDenied, "only a superuser", [&] { alice.Chown("/tmp/a", "bob"); });
  ExpectError(kAccessDenied, "does not belong", [&] { alice.Chown("/tmp/a", "", "wheel"); });
  ExpectError(kAccessDenied, "is not a directory", [&] { bob.Stat("/tmp/a/file/below"); });
  CHECK_FALSE(admin->Stat("/tmp/a/file/below").has_value());

  alice.Chmod("/tmp/a/file", 0640);
  ExpectError(kAccessDenied, "access=READ, inode=\"/tmp/a/file\":alice:supergroup:-rw-r-----",
              [&] { bob.Locate("/tmp/a/file"); });
  admin->Chown("/tmp/a/file", "", GroupName(FindAccount("nobody").value().gid));
  CHECK_NOTHROW(As("nobody").Locate("/tmp/a/file"));
  alice.Chmod("/tmp/a", 0711);
  ExpectError(kAccessDenied, "READ_EXECUTE", [&] { bob.List("/tmp/a"); });
  CHECK(bob.Stat("/tmp/a/file").has_value());
  alice.Chmod("/tmp/a", 0700);
  ExpectError(kAccessDenied, "access=EXECUTE", [&] { bob.Stat("/tmp/a/missing"); });
}

TEST_CASE_METHOD(TestNameNode, "deleting a tree needs access to all of it, however many slices that takes") {
  TestClient alice = As("alice");
  for (int i = 1000; i < 1400; ++i) alice.Mkdirs("/user/alice/tree/" + std::to_string(i) + "/leaf");
  admin->Mkdirs("/user/alice/tree/1399/leaf/theirs/inside");
  ExpectError(kAccessDenied, "access=ALL, inode=\"/user/alice/tree/1399/leaf/theirs\"",
              [&] { alice.Delete("/user/alice/tree"); });
  ExpectError(kAccessDenied, "ALL",
              [&] { alice.Rename2("/user/alice/tree", "/user/alice/trash", false, true); });
  CHECK(alice.Stat("/user/alice/tree")->child_count() == 400);
  admin->Delete("/user/alice/tree/1399/leaf/theirs/inside");
  CHECK(alice.Delete("/user/alice/tree"));
  CHECK(alice.List("/user/alice").empty());
}

struct Repeats : TestNameNode {
  template <typename Response>
  Response Send(int32_t call_id, std::string_view method, const rpc::Message& request, Response response) {
    const rpc::ClientOptions options = OptionsFor("");
    rpc::Exchange exchange{options.protocol, method, request, response, call_id};
    if (const auto error =
            rpc::ClientConnection(options, options.address, client_id, 20s).Call(exchange, 20s))
      throw Error(*error);
    return response;
  }

  const std::string client_id = auth::RandomBytes(rpc::kClientIdBytes);
};

TEST_CASE_METHOD(Repeats, "a call that is sent again takes effect once, even across a restart") {
  const auto create = [&] {
    return Send(1, "create", TestClient::CreateRequest("/f"), proto::FileStatusResponse()).status().id();
  };
  proto::DeleteRequest deletion;
  deletion.set_path("/f");
  deletion.set_recursive(false);
  const auto remove = [&] { return Send(2, "delete", deletion, proto::BoolResponse()).result(); };

  CHECK_FALSE(remove());  // Changes nothing, so it may run again.
  const uint64_t id = create();
  CHECK(create() == id);
  CHECK(remove());
  admin->Mkdirs("/f");
  Restart();
  CHECK(create() == id);
  CHECK(remove());
  CHECK(admin->Stat("/f").has_value());
  clock.Advance(11min);
  ExpectError(kAlreadyExists, "directory", create);
}

TEST_CASE_METHOD(Repeats, "repeats are known in whatever order the call ids come") {
  std::vector<int32_t> call_ids = {0, 1, 2, 3, 255, 256, 70'000, INT32_MAX};
  std::map<int32_t, uint64_t> file_ids;
  std::mt19937 random(Catch::rngSeed());
  for (size_t round = 1; round <= 4; ++round) {
    std::ranges::shuffle(call_ids, random);
    for (const int32_t call_id : std::span(call_ids).first(2 * round)) {
      const auto request = TestClient::CreateRequest("/" + std::to_string(call_id));
      const uint64_t id = Send(call_id, "create", request, proto::FileStatusResponse()).status().id();
      CHECK(file_ids.emplace(call_id, id).first->second == id);
      CHECK(Send(call_id, "create", request, proto::FileStatusResponse()).status().id() == id);
    }
    if (round % 2 == 1) Restart();
  }
}

TEST_CASE_METHOD(Repeats, "a repeated change of a file's contents or attributes gets the first answer") {
  AddDataNode();
  WriteFile("/f", {5});
  WriteFile("/g", {7});
  auto truncate = RequestFor<proto::TruncateRequest>("/f");
  truncate.set_length(0);
  truncate.set_client_name("client");
  proto::ConcatRequest concat;
  concat.set_target("/f");
  concat.add_sources("/g");
  auto append = RequestFor<proto::AppendRequest>("/f");
  append.set_client_name("client");
  auto attribute = RequestFor<proto::SetXAttrRequest>("/f");
  attribute.mutable_attribute()->set_space(proto::XAttr::USER);
  attribute.mutable_attribute()->set_name("a");
  attribute.set_flags(proto::SetXAttrRequest::CREATE);
  for (int round = 0; round < 2; ++round) {
    CHECK(Send(1, "truncate", truncate, proto::BoolResponse()).result());
    Send(2, "concat", concat, proto::Nothing());
    CHECK(Send(3, "append", append, proto::AppendResponse()).last_block().block().length() == 7);
    Send(4, "setXAttr", attribute, proto::Nothing());
    Send(5, "removeXAttr", attribute, proto::Nothing());
    Restart();
  }
  CHECK(admin->Stat("/f")->length() == 7);
}

TEST_CASE_METHOD(Repeats, "the slices of a call are not taken for its answer") {
  std::string deep = "/tree";
  for (int depth = 0; depth < 600; ++depth) deep += "/d";
  admin->Mkdirs(deep);
  admin->Mkdirs("/q");
  SetQuota(*admin, "/q", 1000, kNoQuota);
  proto::RenameRequest rename;
  rename.set_from("/tree");
  rename.set_to("/q");
  for (int round = 0; round < 2; ++round) CHECK(Send(1, "rename", rename, proto::BoolResponse()).result());
  CHECK(UsageOf(*admin, "/q").first == 602);
}

struct Tokens : TestNameNode {
  static auth::Token Get(rpc::Client& client) {
    proto::GetDelegationTokenRequest request;
    request.set_renewer("yarn");
    return client.Call<proto::GetDelegationTokenResponse>("getDelegationToken", request).token();
  }
  // Renewing and cancelling have arguments of the same form.
  void Send(const std::string& user, std::string_view method) const {
    proto::RenewDelegationTokenRequest request;
    *request.mutable_token() = token;
    As(user).rpc.Call<proto::Nothing>(method, request);
  }
  TestClient Task() const {
    rpc::ClientOptions options = OptionsFor("");
    options.token = token;
    return TestClient(options);
  }

  auth::Token token = Get(*std::make_unique<rpc::Client>(OptionsFor("alice")));
};

TEST_CASE_METHOD(Tokens, "a delegation token stands for its owner until it is cancelled") {
  Restart();
  Task().Mkdirs("/user/alice");
  CHECK(admin->Stat("/user/alice")->owner() == "alice");
  TestClient task = Task();
  ExpectError(kAccessDenied, "may not get or renew", [&] { Get(task.rpc); });
  ExpectError(kAccessDenied, "neither", [&] { Send("bob", "cancelDelegationToken"); });
  Send(GENERATE("alice", "yarn", ""), "cancelDelegationToken");
  Restart();
  ExpectError(kInvalidToken, "cancelled", [&] { Task().Stat("/"); });
  ExpectError(kInvalidToken, "cancelled", [&] { Send("", "renewDelegationToken"); });
}

TEST_CASE_METHOD(Tokens, "a delegation token lasts a day, and with renewals a week") {
  ExpectError(kAccessDenied, "not the token's renewer", [&] { Send("alice", "renewDelegationToken"); });
  const int renewals = GENERATE(0, 7);
  for (int day = 0; day < renewals; ++day) {
    clock.Advance(23h);
    Send(day % 2 == 0 ? "yarn" : "", "renewDelegationToken");
  }
  CHECK(Task().Stat("/").has_value());
  clock.Advance(renewals == 0 ? 25h : 8h);
  ExpectError(kInvalidToken, "expired", [&] { Task().Stat("/"); });
}

TEST_CASE_METHOD(Tokens, "a delegation token that was tampered with is worthless") {
  SECTION("its owner") { token.mutable_identifier()->at(2) = 'e'; }
  SECTION("its length") { token.mutable_identifier()->resize(4); }
  SECTION("its password") { token.set_password(auth::RandomBytes(32)); }
  ExpectError(kInvalidToken, "token", [&] { Task().Stat("/"); });
  ExpectError(kInvalidToken, "token", [&] { Send("", "cancelDelegationToken"); });
}

}  // namespace
}  // namespace howdah::test
