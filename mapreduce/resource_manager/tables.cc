#include "mapreduce/resource_manager/tables.h"

#include <fmt/core.h>

#include "common/error.h"
#include "common/log.h"
#include "mapreduce/resource_manager/tallies.h"

namespace howdah::mapreduce {

Tables::Tables(const ManagerSettings& settings, uint64_t epoch, StoredState stored, StateWriter& writer,
               LaunchKeeper& keeper, RackWatcher& racks)
    : epoch_(epoch),
      writer_(writer),
      racks_(racks),
      scheduler_(settings.policy),
      nodes_(epoch, settings.node_expiry_ticks, stored.nodes),
      applications_(settings, {epoch, scheduler_, nodes_}, writer, keeper, std::move(stored.applications)) {
  if (!nodes_.expects_any()) AfterNodesChanged();
}

std::string Tables::NewApplicationId() {
  return fmt::format("application_{}_{:04}", epoch_, ++last_application_);
}

pb::ClusterCapacity Tables::CapacityFor(const std::string& user) {
  ExamineNodes();
  pb::ClusterCapacity capacity = scheduler_.CapacityFor(user);
  capacity.set_expects_more(nodes_.expects_any());
  return capacity;
}

void Tables::OnHeartbeat(const pb::NodeHeartbeat& heartbeat, const rpc::Reply<pb::NodeOrders>& reply) {
  if (heartbeat.epoch() > epoch_) {
    highest_epoch_ = std::max(highest_epoch_, heartbeat.epoch());
    throw Error(ErrorCode::kStandby, "this ResourceManager has been replaced");
  }
  const std::string& address = heartbeat.node().address();
  const bool is_registered = nodes_.IsRegistered(address, heartbeat.session());
  pb::NodeOrders refusal;
  refusal.set_epoch(epoch_);
  // A node lists its holdings only once it knows our epoch, so no earlier ResourceManager can add to them.
  if (heartbeat.epoch() < epoch_ || (!is_registered && !heartbeat.has_holdings())) {
    refusal.set_must_register(true);
    reply.Send(refusal);
  } else if (is_registered) {
    nodes_.OnHeartbeat(heartbeat, reply);
    scheduler_.SetResponsive(address, true);
  } else if (Admit(heartbeat)) {
    const pb::Node& node = heartbeat.node();
    log::Info("the NodeManager at {} offers {} cores and {} MiB, and runs {} containers", address,
              node.cores(), node.memory_mb(), heartbeat.holdings().containers_size());
    nodes_.OnHeartbeat(heartbeat, reply);
    scheduler_.AddNode(node);
    applications_.Adopt(address, heartbeat.holdings());
    racks_.Refresh();
    AfterNodesChanged();
  } else {
    refusal.set_must_start_over(true);
    reply.Send(refusal);
  }
}

// Only a node that is expected may keep what it has. Of any other, AppMasters have been told that all is
// lost.
bool Tables::Admit(const pb::NodeHeartbeat& heartbeat) {
  const std::optional<uint64_t> session = nodes_.SessionOf(heartbeat.node().address());
  if (session == heartbeat.session()) return true;
  if (session) LoseNode(heartbeat.node().address(), "has restarted");
  return heartbeat.holdings().attempts().empty() && heartbeat.holdings().containers().empty();
}

void Tables::OnExits(const pb::NodeExits& exits) {
  if (exits.epoch() != epoch_ || !nodes_.IsRegistered(exits.address(), exits.session())) {
    // Not one of the errors after which a client repeats the very same call.
    throw Error(ErrorCode::kNotFound, "the NodeManager has to register first");
  }
  for (const pb::ContainerExit& exit : exits.exits()) {
    if (scheduler_.Release({exit.attempt(), exit.container()})) applications_.OnExit(exit);
  }
}

void Tables::Tick() {
  nodes_.Tick();
  ExamineNodes();
  applications_.StartContainers(ClusterScheduler::Scope::kAll);
  applications_.Tick();
}

void Tables::ExamineNodes() {
  for (const auto& [address, health] : nodes_.Examine()) {
    if (health == NodeTable::Health::kLost) {
      LoseNode(address, "stopped answering");
    } else {
      scheduler_.SetResponsive(address, health == NodeTable::Health::kResponsive);
    }
  }
}

void Tables::LoseNode(const std::string& address, std::string_view how) {
  pb::ContainerExit exit;
  exit.set_cause(fmt::format("the NodeManager at {} {}", address, how));
  exit.set_blameless(true);
  log::Warning("{}; its tasks run again elsewhere. If that was not planned, check its host", exit.cause());
  ++tallies.lost_nodes;
  const bool was_expected = !nodes_.IsRegistered(address, nodes_.SessionOf(address).value_or(0));
  nodes_.Remove(address);
  applications_.OnNodeLost(address, exit.cause(), was_expected);
  for (const ClusterScheduler::ContainerId& id : scheduler_.RemoveNode(address)) {
    exit.set_attempt(id.attempt);
    exit.set_container(id.container);
    applications_.OnExit(exit);
  }
  AfterNodesChanged();
}

void Tables::AfterNodesChanged() {
  Store(writer_, nodes_.Export());
  if (!nodes_.expects_any() && !std::exchange(is_reconciled_, true)) applications_.Reconcile();
}

}  // namespace howdah::mapreduce
