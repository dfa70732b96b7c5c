#include "mapreduce/resource_manager/node_table.h"

#include "common/auth/random.h"

namespace howdah::mapreduce {
namespace {

constexpr int kHoldTicks = 10;

}  // namespace

bool NodeTable::Recognises(const pb::NodeHeartbeat& heartbeat) const {
  const auto node = nodes_.find(heartbeat.node().address());
  return node != nodes_.end() && node->second.session == heartbeat.session();
}

void NodeTable::OnHeartbeat(const pb::NodeHeartbeat& heartbeat, rpc::Reply<pb::NodeOrders> reply) {
  const bool is_new = !Recognises(heartbeat);
  Node& node = nodes_[heartbeat.node().address()];
  if (is_new) node = {.session = auth::RandomNumber() | 1};
  for (; !node.orders.empty() && node.orders_done < heartbeat.orders_done(); ++node.orders_done) {
    node.orders.pop_front();
  }
  node.silent_ticks = 0;
  node.heartbeat = std::move(reply);
  if (is_new || !node.orders.empty()) Answer(node);
}

void NodeTable::Order(const std::string& address, pb::NodeOrder order) {
  const auto node = nodes_.find(address);
  if (node == nodes_.end()) return;
  node->second.orders.push_back(std::move(order));
  Answer(node->second);
}

void NodeTable::Answer(Node& node) {
  if (!node.heartbeat || node.heartbeat->is_abandoned()) return;
  pb::NodeOrders response;
  response.set_session(node.session);
  response.mutable_orders()->Assign(node.orders.begin(), node.orders.end());
  node.heartbeat->Send(response);
  node.heartbeat.reset();
}

void NodeTable::Tick() {
  for (auto& [address, node] : nodes_) {
    if (++node.silent_ticks >= kHoldTicks) Answer(node);
  }
}

std::vector<std::string> NodeTable::TakeDead() {
  std::vector<std::string> dead;
  for (const auto& [address, node] : nodes_) {
    if (node.silent_ticks > expiry_ticks_ || (node.heartbeat && node.heartbeat->is_abandoned()))
      dead.push_back(address);
  }
  for (const std::string& address : dead) nodes_.erase(address);
  return dead;
}

}  // namespace howdah::mapreduce
