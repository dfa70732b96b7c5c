// Pipelines on a cluster so large that they are chosen from a sample of its nodes.
#include <catch2/catch.hpp>

#include "namenode/blocks/datanodes.h"

namespace howdah::namenode {
namespace {

constexpr uint32_t kNodes = 200;

// Node N has the one storage N, and the address 127.1.0.N.
struct LargeCluster {
  void Register(uint32_t number, uint32_t rack, uint64_t room = 1000) {
    proto::RegisterDataNodeRequest request;
    request.mutable_node()->set_uuid(std::to_string(number));
    request.mutable_node()->set_ip("127.1.0." + std::to_string(number));
    proto::StorageReport& storage = *request.add_storages();
    storage.set_storage_id(std::to_string(number));
    storage.set_remaining(room);
    datanodes.Register(request, "/" + std::to_string(rack), {&number, 1});
  }

  std::vector<uint32_t> Place(const std::string& writer = "", const proto::AddBlockRequest& request = {}) {
    std::vector<uint32_t> pipeline = datanodes.Place(request, writer, 3, 100);
    REQUIRE(std::set(pipeline.begin(), pipeline.end()).size() == 3);
    return pipeline;
  }

  struct StillClock : Clock {
    Instant Now() const override { return {}; }
  };
  const StillClock clock;
  const Settings settings{Config()};
  const SafeMode safe_mode;
  DataNodes datanodes{settings, clock, safe_mode};
};

TEST_CASE_METHOD(LargeCluster, "on many nodes, blocks spread evenly and cross racks once") {
  for (uint32_t node = 0; node < kNodes; ++node) Register(node, node % 20);
  std::vector<int> replicas(kNodes);
  for (int block = 0; block < 2000; ++block) {
    const std::vector<uint32_t> pipeline = Place();
    REQUIRE(pipeline[0] % 20 != pipeline[1] % 20);
    REQUIRE(pipeline[1] % 20 == pipeline[2] % 20);
    for (const uint32_t node : pipeline) ++replicas[node];
  }
  CHECK(std::ranges::min(replicas) >= 10);
  CHECK(std::ranges::max(replicas) <= 60);

  CHECK(Place("127.1.0.77")[0] == 77);
  proto::AddBlockRequest request;
  request.add_favoured("127.1.0.99:0");
  CHECK(Place("", request)[0] == 99);
}

TEST_CASE_METHOD(LargeCluster, "on many nodes, the only other rack and the only room are found") {
  for (uint32_t node = 0; node < kNodes; ++node) Register(node, 0);
  Register(5, 1);
  for (int block = 0; block < 20; ++block) CHECK(std::ranges::count(Place(), 5) == 1);

  for (uint32_t node = 3; node < kNodes; ++node) Register(node, node % 20, /*room=*/1);
  for (int block = 0; block < 20; ++block) CHECK(std::ranges::max(Place()) == 2);
}

}  // namespace
}  // namespace howdah::namenode
