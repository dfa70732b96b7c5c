// The sending end of a chain of DataNodes that stores one block. One thread at a time.
#pragma once

#include <chrono>
#include <deque>
#include <string_view>

#include "common/error.h"
#include "common/transfer/chunk_checksums.h"
#include "common/transfer/connection_pool.h"

namespace howdah::transfer {

using DataNodeList = google::protobuf::RepeatedPtrField<proto::DataNodeInfo>;

// Says which node to blame, which is what it takes to build another pipeline without it.
class PipelineError : public Error {
 public:
  PipelineError(const DataNodeList& nodes, int position, const Error& cause);
  const proto::DataNodeInfo& node() const { return node_; }
  int position() const { return position_; }

 private:
  proto::DataNodeInfo node_;
  int position_;
};

struct PipelineOptions {
  proto::OperationHeader header;
  DataNodeList nodes;  // At least one.
  proto::WriteBlockRequest::Stage stage = proto::WriteBlockRequest::CREATE;
  ChunkChecksums kind;
  uint64_t least_received = 0;
  uint64_t most_received = 0;
  uint64_t new_stamp = 0;
  std::chrono::milliseconds timeout{};
  // All the bytes of a new block, if they are known. A few go with the request, which saves a round trip.
  std::string_view whole_block;
};

// Bytes that start with a chunk or stay within one. They may be none.
struct Parcel {
  uint64_t offset = 0;
  std::string_view data;
  std::string_view checksums;
  bool sync = false;
  bool ends_block = false;
};

// Every failure is a PipelineError, after which the pipeline is of no more use.
class Pipeline {
 public:
  Pipeline(ConnectionPool& pool, const PipelineOptions& options);

  // If so, the nodes have finalized the options' `whole_block`, and nothing is to be sent.
  bool is_stored() const { return exchange_.response.is_stored(); }

  void Send(const Parcel& parcel);

  // These count parcels, which are acknowledged in order once every node has them.
  size_t unacknowledged() const { return packets_per_parcel_.size(); }
  void AwaitAcknowledgement();
  bool has_news() const { return exchange_.connection->AwaitInput({}); }

  // Once the end of the block is acknowledged, leaves the connection for another operation.
  void KeepConnection() { pool_->Keep(exchange_); }

  const Socket& socket() const { return exchange_.connection->socket(); }

 private:
  void AwaitPacket();

  ConnectionPool* pool_;
  DataNodeList nodes_;
  Exchange exchange_;
  std::deque<int> packets_per_parcel_;
  int64_t sent_packets_ = 0;
  int64_t acknowledged_packets_ = 0;
};

}  // namespace howdah::transfer
