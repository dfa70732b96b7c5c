// The calls of operators' tools. All but the counts and asking about safe mode are for superusers.
#pragma once

#include "common/config.h"
#include "common/rpc/server.h"
#include "namenode/background.h"
#include "namenode/blocks/foreman.h"
#include "namenode/dispatcher.h"

namespace howdah::namenode {

// `config` is that of the start. The references must outlive the server's last call.
void ServeOperators(rpc::Server& server, Dispatcher& dispatcher, Background& background, Cluster& cluster,
                    Foreman& foreman, const Config& config);

}  // namespace howdah::namenode
