#include "cli/cluster/members.h"

#include <algorithm>

#include "common/config.h"
#include "common/error.h"
#include "common/proto/client_protocol.pb.h"
#include "common/proto/ha_service.pb.h"
#include "common/proto/namenode_members.pb.h"
#include "common/proto/protocols.h"
#include "common/rpc/client.h"
#include "ha/membership.h"

namespace howdah::cli {
namespace {

template <typename Response>
Response Ask(const Plan& plan, const Node& node, std::string_view protocol, std::string_view method) {
  rpc::Client client({.role = node.name(),
                      .address = node.rpc(),
                      .protocol = std::string(protocol),
                      .timeout = std::chrono::seconds(1),
                      .tls = tls::TrustFor(Config::Load(plan.conf_folder()))});
  return client.Call<Response>(method, proto::Nothing());
}

}  // namespace

std::string_view AskState(const Plan& plan, const Node& node) try {
  const auto status = Ask<proto::ServiceStatus>(plan, node, proto::kHaServiceProtocol, "getServiceStatus");
  return status.state() == proto::ServiceStatus::ACTIVE ? "active" : "standby";
} catch (const Error&) {
  return "running";
}

bool AreInSync(const Plan& plan, const Node& active, const std::vector<Node>& members) {
  // First, as the active counts a member that has just restarted until it tries to reach that one.
  for (const Node& node : members) {
    if (Ask<proto::MemberStatus>(plan, node, proto::kAdminProtocol, "getMemberStatus").leader() !=
        active.name())
      return false;
  }
  const auto status = Ask<proto::MemberStatus>(plan, active, proto::kAdminProtocol, "getMemberStatus");
  return std::ranges::all_of(members, [&](const Node& node) {
    const std::string name = node.role == Role::kSecondary ? std::string(ha::kSecondaryName) : node.name();
    return std::ranges::count(status.in_sync(), name) > 0;
  });
}

std::optional<std::string> WhyOperatorIsNeeded(const Plan& plan, const std::vector<Node>& members) {
  size_t holders = 0;
  std::optional<std::string> reason;
  for (const Node& node : members) {
    const auto status = Ask<proto::MemberStatus>(plan, node, proto::kAdminProtocol, "getMemberStatus");
    holders += status.role() == proto::MemberStatus::JOINING ? 0 : 1;
    if (status.trouble().find("-forceActive") != std::string::npos) reason = status.trouble();
  }
  // With two, the reason may be from before the second was up.
  return holders < 2 ? reason : std::nullopt;
}

}  // namespace howdah::cli
