#include "datanode/work_queue.h"

#include <catch2/catch.hpp>
#include <future>
#include <latch>
#include <set>

namespace howdah::datanode {
namespace {

TEST_CASE("a work queue starts threads for jobs that overlap, and not for each job") {
  constexpr int kJobs = 40;
  std::set<std::thread::id> threads;
  std::latch all_running(kJobs);
  WorkQueue queue(kJobs);
  for (int job = 0; job < kJobs; ++job) {
    auto ran_on = std::make_shared<std::promise<std::thread::id>>();
    queue.Post([ran_on] { ran_on->set_value(std::this_thread::get_id()); });
    threads.insert(ran_on->get_future().get());
  }
  // A job may come just before the last one's thread is idle again.
  CHECK(threads.size() < kJobs / 4);

  for (int job = 0; job < kJobs; ++job) queue.Post([&] { all_running.arrive_and_wait(); });
  all_running.wait();
}

}  // namespace
}  // namespace howdah::datanode
