// The calls that loads are made of, and the names and lengths of a prepared namespace's files.
#pragma once

#include "common/auth/token.h"
#include "common/proto/client_protocol.pb.h"
#include "tests/bench/load/call_window.h"
#include "tests/bench/load/listing.h"

namespace howdah::bench {

inline constexpr uint64_t kFolderSize = 100;
inline constexpr int kReplication = 3;

using Namer = std::function<std::string(uint64_t item)>;
using FileChooser = std::function<uint64_t(uint64_t item)>;

// PrepareHdfs.java gives its files the same names and lengths.
std::string PreparedFolder(uint64_t file);
std::string PreparedName(uint64_t file);
std::string PreparedPath(uint64_t file);
inline uint64_t PreparedLength(uint64_t file) { return 1000 + file; }

// The same item gives the same file, so that a check can work it out again.
FileChooser RandomFiles(uint64_t files, uint64_t seed);
Namer Names(const std::string& folder, char kind);

template <typename Request>
auto WithPath(Request request, Namer path) {
  return
      [request = std::move(request), path = std::move(path)](uint64_t item) mutable -> const rpc::Message& {
        request.set_path(path(item));
        return request;
      };
}

inline auto ExpectingTrue() {
  return Expecting<proto::BoolResponse>([](uint64_t, const auto& response) { return response.result(); });
}

// What the steps of a file's writing hand on to one another.
struct NewFile {
  uint64_t id = 0;
  proto::Block block;
  std::array<uint32_t, kReplication> ports{};  // Of its pipeline.
};
using NewFiles = std::function<NewFile&(uint64_t item)>;

Step Mkdirs(const Namer& path);
Step Create(const Namer& path, const NewFiles& files);
Step AddBlock(const Namer& path, const NewFiles& files);
Step Complete(const Namer& path, const NewFiles& files);
Step List(const Namer& folder, const std::function<bool(uint64_t, const Listing&)>& check);
Step Locate(const FileChooser& file, int fewest_replicas);

// Adds prepared files, in batches. `report` must have their blocks reported, before they are closed.
void AddPreparedFiles(const Endpoint& namenode, uint64_t first, uint64_t end,
                      const std::function<void(std::span<const NewFile>)>& report);

auth::Token DaemonToken(const std::string& conf);

}  // namespace howdah::bench
