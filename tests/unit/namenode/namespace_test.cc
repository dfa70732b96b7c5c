// Extended attributes, access times, listings and the emptying of the trash.
#include "tests/unit/namenode/file_calls.h"

namespace howdah::test {
namespace {

using namespace std::chrono_literals;
using enum ErrorCode;
using proto::XAttr;

void SetAttribute(TestClient& client, const std::string& path, XAttr::Space space, const std::string& name,
                  const std::string& value = "v") {
  auto request = RequestFor<proto::SetXAttrRequest>(path);
  request.mutable_attribute()->set_space(space);
  request.mutable_attribute()->set_name(name);
  request.mutable_attribute()->set_value(value);
  request.set_flags(proto::SetXAttrRequest::CREATE);
  client.rpc.Call<proto::Nothing>("setXAttr", request);
}

int CountAttributes(TestClient& client, const std::string& path) {
  return client.rpc.Call<proto::XAttrsResponse>("listXAttrs", RequestFor(path)).attributes_size();
}

TEST_CASE_METHOD(TestNameNode, "extended attributes have spaces, permissions and limits") {
  TestClient bob = As("bob");
  admin->Mkdirs("/shared", 01777);
  bob.Create("/shared/f");
  ExpectError(kAccessDenied, "not the owner", [&] { SetAttribute(bob, "/shared", XAttr::USER, "a"); });
  ExpectError(kAccessDenied, "trusted.a", [&] { SetAttribute(bob, "/shared/f", XAttr::TRUSTED, "a"); });
  ExpectError(kAccessDenied, "system.a", [&] { SetAttribute(*admin, "/shared/f", XAttr::SYSTEM, "a"); });
  ExpectError(kInvalidArgument, "16384 bytes",
              [&] { SetAttribute(bob, "/shared/f", XAttr::USER, "a", std::string(16384, 'v')); });
  SetAttribute(*admin, "/shared/f", XAttr::TRUSTED, "0");
  for (int i = 0; i < 31; ++i) SetAttribute(bob, "/shared/f", XAttr::USER, std::to_string(i));
  ExpectError(kIo, "REPLACE", [&] { SetAttribute(bob, "/shared/f", XAttr::USER, "0"); });
  ExpectError(kIo, "32 extended attributes", [&] { SetAttribute(bob, "/shared/f", XAttr::USER, "more"); });

  bob.Rename("/shared/f", "/shared/g");
  Restart();
  CHECK(CountAttributes(bob, "/shared/g") == 31);
  CHECK(CountAttributes(*admin, "/shared/g") == 32);
  bob.Create("/shared/g", true);
  CHECK(CountAttributes(*admin, "/shared/g") == 0);
}

TEST_CASE_METHOD(TestNameNode, "a read sets the access time at most once an hour") {
  WriteFile("/f", {});
  const proto::FileStatus before = *admin->Stat("/f");
  clock.Advance(59min);
  admin->Locate("/f");
  CHECK(admin->Stat("/f")->access_time_ms() == before.access_time_ms());
  clock.Advance(2min);
  admin->Locate("/f");
  CHECK(admin->Stat("/f")->access_time_ms() >= before.access_time_ms() + 61 * 60'000);
  CHECK(admin->Stat("/f")->modification_time_ms() == before.modification_time_ms());
}

TEST_CASE_METHOD(TestNameNode, "each page of a listing says how many entries remain") {
  for (char name = 'a'; name <= 'k'; ++name) admin->Mkdirs(std::string("/") + name);
  const auto remaining_after = [&](const std::string& name) {
    auto request = RequestFor<proto::GetListingRequest>("/");
    request.set_start_after(name);
    request.set_need_locations(false);
    return admin->rpc.Call<proto::GetListingResponse>("getListing", request).page().remaining();
  };
  CHECK(remaining_after("") == 8);
  CHECK(remaining_after("c") == 5);
  CHECK(remaining_after("aa") == 7);
  admin->Delete("/k");
  CHECK(remaining_after("f") == 1);
  CHECK(remaining_after("i") == 0);
}

TEST_CASE_METHOD(TestNameNode, "what is in the trash stays for a day, and then goes") {
  admin->Mkdirs("/user/alice/.Trash/Current/old");
  admin->Mkdirs("/user/alice/.Trash/not-a-checkpoint");
  admin->Mkdirs("/user/bob/kept");
  WriteFile("/user/carol/.Trash", {});
  admin->Mkdirs("/user/dave/.Trash/200101120000-1/older");
  SetQuota(*admin, "/user", 100, kNoQuota);
  // Each round ends with this user.
  const auto run_round_after = [&](std::chrono::hours time) {
    admin->Mkdirs("/user/zed/.Trash/Current");
    clock.Advance(time);
    REQUIRE(Eventually([&] { return !admin->Stat("/user/zed/.Trash/Current"); }));
  };

  run_round_after(1h);
  const std::string checkpoint = "/user/alice/.Trash/" + admin->List("/user/alice/.Trash").at(0).name();
  CHECK_THAT(checkpoint, Catch::Matches(".*/[0-9]{12}"));
  CHECK(admin->List("/user/dave/.Trash").empty());
  run_round_after(22h);
  CHECK(admin->Stat(checkpoint + "/old").has_value());
  run_round_after(4h);
  CHECK_FALSE(admin->Stat(checkpoint).has_value());
  CHECK(admin->Stat("/user/alice/.Trash/not-a-checkpoint").has_value());
  CHECK(UsageOf(*admin, "/user") == Recount(*admin, "/user"));
}

}  // namespace
}  // namespace howdah::test
