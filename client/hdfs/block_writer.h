// Writes one block, and mends its pipeline when a DataNode fails: it drops that node, adds another if there
// is one, takes a new generation stamp, and sends again what was not acknowledged. One thread at a time.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "client/hdfs/leased_file.h"

namespace howdah::hdfs {

// Calls throw once no DataNode is left, or if the NameNode refuses.
class BlockWriter {
 public:
  enum class Start { kNew, kAppend };
  enum class Then { kGoOn, kSync, kEndBlock };

  // For a new block, throws PipelineError if a node refuses it. `spares` holds buffers for reuse.
  // `whole_block` is the data of the first Send, if that is going to end the block.
  BlockWriter(LeasedFile& file, proto::LocatedBlock block, Start start, std::vector<std::string>& spares,
              std::string_view whole_block = {});

  // Sends `data`, which starts with a chunk or stays within one, and leaves an empty buffer in its place.
  // Waits only if too much is unacknowledged.
  void Send(std::string& data, Then then);
  // Waits until every node has all that was sent.
  void Drain();

  // With the length sent so far.
  const proto::Block& block() const { return block_.block(); }

 private:
  using Stage = proto::WriteBlockRequest::Stage;

  struct Packet {
    transfer::Parcel parcel() const;

    uint64_t offset = 0;
    std::string data;
    std::string checksums;
    Then then = Then::kGoOn;
  };

  void AwaitAcknowledgement();
  void Mend(transfer::PipelineError failure, Stage stage);
  void Reconnect(Stage stage);
  void Connect(Stage stage, uint64_t new_stamp, std::string_view whole_block = {});
  void AddReplacement();
  void CopyTo(const proto::LocatedBlock& offer, int target, int source);
  proto::Block acknowledged_block() const;

  LeasedFile& file_;
  Cluster& cluster_;
  proto::LocatedBlock block_;
  std::vector<std::string>& spares_;
  std::optional<transfer::Pipeline> pipeline_;
  std::deque<Packet> unacknowledged_;
  uint64_t acknowledged_length_;
  std::string failures_;
};

}  // namespace howdah::hdfs
