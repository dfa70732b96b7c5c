#include <rapidcheck/catch.h>

#include <catch2/catch.hpp>
#include <filesystem>
#include <future>
#include <random>

#include "namenode/store/keys.h"
#include "namenode/store/transaction.h"
#include "tests/unit/scratch_folder.h"

namespace howdah::namenode {
namespace {

using namespace std::chrono_literals;
using Contents = std::map<std::string, std::string>;

// Keeps the log's thread between the commit of an edit and its write to the database. Later edits wait.
struct Hold {
  std::promise<void> begun;
  std::promise<void> release;
};

struct TestStore {
  TestStore() {
    Store::Create(options);
    Open();
  }

  void Open() {
    store.emplace(options, Clock::System(),
                  Store::Hooks{[](const std::exception& error) { throw std::runtime_error(error.what()); }});
    store->Start();
    REQUIRE(store->Lead(store->tenure().leading_epoch));
  }

  // Returns what becomes ready with the commit.
  std::future<void> Put(const std::string& key, const std::string& value) {
    Transaction transaction(*store, Mode::kWrite);
    transaction.Put(key, value);
    return Finish(transaction);
  }

  // Returns false, and holds nothing, if the commit came too soon.
  bool PutAndHold(const std::string& key, const std::string& value, Hold& hold) {
    bool will_hold = true;
    Transaction transaction(*store, Mode::kWrite);
    transaction.Put(key, value);
    transaction.Submit();
    transaction.Finish([&, test_thread = std::this_thread::get_id()] {
      if (std::this_thread::get_id() == test_thread) {
        will_hold = false;
        return;
      }
      const std::future<void> released = hold.release.get_future();
      hold.begun.set_value();
      released.wait();
    });
    return will_hold;
  }

  static std::future<void> Finish(Transaction& transaction) {
    const auto done = std::make_shared<std::promise<void>>();
    transaction.Submit();
    transaction.Finish([done] { done->set_value(); });
    return done->get_future();
  }

  test::ScratchFolder scratch;
  StoreOptions options{.folder = scratch.path(), .memory_bytes = 16 << 20, .segment_bytes = 8 << 10};
  std::optional<Store> store;
};

TEST_CASE_METHOD(TestStore, "reads see every earlier edit, whether pending, cached or applied") {
  Contents model;
  // The entries of a folder are cached as a range, and other keys one by one.
  using Prefixes = std::array<std::string, 2>;
  const Prefixes prefixes = GENERATE(Prefixes{"k", "l"}, Prefixes{keys::Entry(1, ""), keys::Entry(2, "")});
  const auto any_key = rc::gen::map(rc::gen::resize(100, rc::gen::inRange('a', 'm')),
                                    [&](char letter) { return prefixes[letter % 2] + letter; });
  rc::prop("without waiting for commits", [&] {
    for (int step = 0; step < 50; ++step) {
      Transaction transaction(*store, Mode::kWrite);
      const std::string key = *any_key;
      RC_ASSERT(transaction.Get(key, Transaction::AlwaysHot).value_or("none") ==
                (model.contains(key) ? model[key] : "none"));

      Contents scanned;
      transaction.Scan(prefixes[0], key, [&](std::string_view found, std::string_view value) {
        if (!scanned.empty()) RC_ASSERT(scanned.rbegin()->first < found);
        return scanned.emplace(found, value).second && scanned.size() < 3;
      });
      Contents expected;
      for (auto next = model.upper_bound(key);
           next != model.end() && next->first < prefixes[1] && expected.size() < 3;) {
        expected.insert(*next++);
      }
      RC_ASSERT(scanned == expected);

      const std::string value = *rc::gen::arbitrary<std::string>();
      value.size() % 3 == 0 ? transaction.Delete(key) : transaction.Put(key, value, /*is_hot=*/step % 2 == 0);
      if (step % 7 == 0) continue;  // Dropped.
      value.size() % 3 == 0 ? void(model.erase(key)) : void(model[key] = value);
      Finish(transaction);
    }
  });
}

TEST_CASE_METHOD(TestStore, "an answer waits for the pending edit that it saw, and for no other") {
  Put("kold", "value").wait();
  Hold hold;
  while (!PutAndHold("kblocker", "", hold)) continue;
  hold.begun.get_future().wait();

  const auto read = [&](const std::function<void(Transaction&)>& look) {
    Transaction transaction(*store, Mode::kRead);
    look(transaction);
    return Finish(transaction);
  };
  const auto written = Put("knew", "value");
  const auto got_new = read([](Transaction& transaction) { CHECK(transaction.Get("knew") == "value"); });
  const auto scanned =
      read([](Transaction& transaction) { transaction.Scan("k", "", [](auto, auto) { return true; }); });
  const auto got_old = read([](Transaction& transaction) { CHECK(transaction.Get("kold") == "value"); });
  CHECK(got_old.wait_for(0s) == std::future_status::ready);
  for (const auto* answer : {&written, &got_new, &scanned})
    CHECK(answer->wait_for(0s) == std::future_status::timeout);
  hold.release.set_value();
  for (const auto* answer : {&written, &got_new, &scanned})
    CHECK(answer->wait_for(20s) == std::future_status::ready);
}

TEST_CASE_METHOD(TestStore, "a leader that steps down reads what was applied behind a pending edit") {
  const auto get = [&] { return Transaction(*store, Mode::kRead).Get("key", Transaction::AlwaysHot); };
  Put("key", "cached").wait();
  // A writer retires the pending edit once the database has it, which is so when the next is committed.
  for (int i = 0; i < 2; ++i) Put("other", "").wait();
  REQUIRE(get() == "cached");

  Hold first;
  int applied = 0;
  while (!PutAndHold("key", std::to_string(++applied), first)) continue;
  first.begun.get_future().wait();
  Hold second;
  REQUIRE(PutAndHold("key", "pending", second));
  first.release.set_value();
  second.begun.get_future().wait();

  // Only this kind of cast reaches a private base. The call drops the pending edit, then waits for the hold.
  const std::jthread deposer([&] { ((ha::StateMachine&)*store).OnSteppedDown(); });
  while (get() == "pending") std::this_thread::yield();
  CHECK(get() == std::to_string(applied));
  second.release.set_value();
}

TEST_CASE_METHOD(TestStore, "the log stays bounded, and a restart has everything") {
  constexpr int kEdits = 1000;
  const std::string value(1000, 'v');
  for (int i = 0; i < kEdits; ++i) Put("k" + std::to_string(i), value).wait();
  const auto segments = [&] {
    return std::distance(std::filesystem::directory_iterator(scratch / "log"), {});
  };
  for (const auto deadline = std::chrono::steady_clock::now() + 20s; segments() > 6;) {
    REQUIRE(std::chrono::steady_clock::now() < deadline);
    std::this_thread::yield();
  }
  Open();
  int count = 0;
  Transaction(*store, Mode::kRead).Scan("k", "", [&](auto, std::string_view found) {
    return found == value && ++count;
  });
  CHECK(count == kEdits);
}

TEST_CASE("the cache may forget a value, but never gives an old one") {
  rc::prop("with room for a few", [] {
    HotCache cache(1000);
    Contents model;
    for (int step = 0; step < 100; ++step) {
      const std::string key(1, *rc::gen::resize(100, rc::gen::inRange('a', 'k')));
      if (std::string found; cache.Find(key, found)) RC_ASSERT(model.contains(key) && found == model[key]);
      const std::string changed(1, *rc::gen::resize(100, rc::gen::inRange('a', 'k')));
      const std::string& value = model[changed] = std::to_string(step);
      if (step % 2 == 0) {
        cache.Add(changed, value);
      } else if (step % 3 == 0) {
        cache.Refresh(changed, std::nullopt);
        model.erase(changed);
      } else {
        cache.Refresh(changed, value);
      }
    }
  });
}

TEST_CASE("a scan finds its keys, whichever files and buffers hold them") {
  const test::ScratchFolder scratch;
  Database database(scratch / "store", Database::Opening::kNew);
  std::mt19937 random(Catch::rngSeed());
  const auto any_key = [&] { return keys::Entry(random() % 20, std::string(random() % 4, 'n')); };
  Contents model;
  for (int step = 0; step < 300; ++step) {
    const std::string key = any_key();
    const std::string& value = model[key] = std::to_string(step);
    database.Write(std::array{step % 4 == 0 ? Change{key, std::nullopt} : Change{key, value}});
    if (step % 4 == 0) model.erase(key);
    if (step % 30 == 0) database.Flush();

    const std::string prefix = any_key().substr(0, std::array{0, 1, 8, 9, 9, 10}[random() % 6]);
    const std::string from = step % 2 == 0 ? any_key() : "";
    Contents scanned;
    database.Scan(prefix, from, [&](auto found, auto bytes) { return scanned.emplace(found, bytes).second; });
    Contents expected = model;
    std::erase_if(expected,
                  [&](const auto& kept) { return !kept.first.starts_with(prefix) || kept.first < from; });
    REQUIRE(scanned == expected);
  }
}

TEST_CASE("names sort as signed bytes, as in HDFS") {
  CHECK(keys::Entry(1, "\xc3\xa9") < keys::Entry(1, "a"));
  CHECK(keys::Entry(1, "a") < keys::Entry(1, "a\xc3"));
  CHECK(keys::Entry(255, "z") < keys::Entry(256, "a"));
  CHECK(keys::NameOfEntry(keys::Entry(7, "caf\xe9")) == "caf\xe9");
}

}  // namespace
}  // namespace howdah::namenode
