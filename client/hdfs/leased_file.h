#pragma once

#include "client/hdfs/cluster.h"
#include "client/path.h"
#include "common/transfer/pipeline.h"

namespace howdah::hdfs {

// A file that this client has open for writing, as the NameNode knows it.
struct LeasedFile {
  template <typename Request>
  Request NewRequest() const {
    Request request;
    request.set_path(path.location());
    request.set_client_name(cluster.client_name());
    request.set_file_id(id);
    return request;
  }

  Cluster& cluster;
  Path path;
  uint64_t id = 0;
  uint64_t block_size = 0;
  uint32_t replication = 0;
  transfer::DataNodeList excluded;  // Those that have failed this writer.
};

}  // namespace howdah::hdfs
