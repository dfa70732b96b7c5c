#include "tests/bench/load/steps.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/config.h"

namespace howdah::bench {
namespace {

constexpr const char* kClientName = "bench_load";

template <typename Request>
auto ForNewFile(const Namer& path, const NewFiles& files) {
  return [=, request = Request()](uint64_t item) mutable -> const rpc::Message& {
    request.set_path(path(item));
    request.set_client_name(kClientName);
    request.set_file_id(files(item).id);
    if constexpr (std::is_same_v<Request, proto::CompleteRequest>) {
      if (files(item).block.has_id()) *request.mutable_last() = files(item).block;
    }
    return request;
  };
}

}  // namespace

std::string PreparedFolder(uint64_t file) {
  return fmt::format("/files/{:04}/{:02}", file / kFolderSize / kFolderSize,
                     file / kFolderSize % kFolderSize);
}
std::string PreparedName(uint64_t file) { return fmt::format("part-{:08}", file); }
std::string PreparedPath(uint64_t file) { return PreparedFolder(file) + "/" + PreparedName(file); }

// SplitMix64.
FileChooser RandomFiles(uint64_t files, uint64_t seed) {
  return [files, start = seed << 32](uint64_t item) {
    uint64_t bits = (start + item) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return (bits ^ bits >> 31) % files;
  };
}

Namer Names(const std::string& folder, char kind) {
  return [=](uint64_t item) { return fmt::format("{}/{}/{}{:08}", folder, item / kFolderSize, kind, item); };
}

Step Mkdirs(const Namer& path) {
  proto::MkdirsRequest request;
  request.mutable_permission()->set_bits(0755);
  request.set_create_parents(true);
  return {"mkdirs", WithPath(request, path), ExpectingTrue()};
}

Step Create(const Namer& path, const NewFiles& files) {
  proto::CreateRequest request;
  request.mutable_permission()->set_bits(0644);
  request.set_client_name(kClientName);
  request.set_flags(proto::CreateRequest::CREATE);
  request.set_create_parents(true);
  request.set_replication(kReplication);
  request.set_block_size(128 << 20);
  return {"create", WithPath(request, path),
          Expecting<proto::FileStatusResponse>([=](uint64_t item, const auto& response) {
            files(item).id = response.status().id();
            return response.status().type() == proto::FileStatus::FILE;
          })};
}

Step AddBlock(const Namer& path, const NewFiles& files) {
  return {"addBlock", ForNewFile<proto::AddBlockRequest>(path, files),
          Expecting<proto::LocatedBlockResponse>([=](uint64_t item, const auto& response) {
            files(item).block = response.block().block();
            files(item).block.set_length(PreparedLength(item));
            if (response.block().nodes_size() != kReplication) return false;
            for (int i = 0; i < kReplication; ++i)
              files(item).ports[i] = response.block().nodes(i).id().transfer_port();
            return true;
          })};
}

Step Complete(const Namer& path, const NewFiles& files) {
  return {"complete", ForNewFile<proto::CompleteRequest>(path, files), ExpectingTrue()};
}

Step List(const Namer& folder, const std::function<bool(uint64_t, const Listing&)>& check) {
  proto::GetListingRequest request;
  request.set_start_after("");
  request.set_need_locations(false);
  return {"getListing", WithPath(request, folder),
          [check, entries = Listing()](uint64_t item, std::string_view response) mutable {
            if (!ReadListing(response, entries) || !check(item, entries)) ThrowWrong(item, "listing");
          }};
}

Step Locate(const FileChooser& file, int fewest_replicas) {
  proto::GetBlockLocationsRequest request;
  request.set_offset(0);
  request.set_length(1 << 30);
  return {"getBlockLocations", WithPath(request, [=](uint64_t item) { return PreparedPath(file(item)); }),
          Expecting<proto::GetBlockLocationsResponse>([=](uint64_t item, const auto& response) {
            const auto& blocks = response.locations().blocks();
            return blocks.size() == 1 && blocks[0].block().length() == PreparedLength(file(item)) &&
                   blocks[0].nodes_size() >= fewest_replicas;
          })};
}

void AddPreparedFiles(const Endpoint& namenode, uint64_t first, uint64_t end,
                      const std::function<void(std::span<const NewFile>)>& report) {
  constexpr uint64_t kBatch = 2000;
  std::vector<NewFile> batch;
  const NewFiles files = [&](uint64_t item) -> NewFile& { return batch[item - first]; };
  for (CallWindow window(namenode); first < end; first += batch.size()) {
    batch.assign(std::min(kBatch, end - first), {});
    window.Run(first, first + batch.size(), {Create(PreparedPath, files), AddBlock(PreparedPath, files)});
    report(batch);
    window.Run(first, first + batch.size(), {Complete(PreparedPath, files)});
  }
}

auth::Token DaemonToken(const std::string& conf) {
  return auth::MakeDaemonToken(auth::ClusterKey::Load(Config::Load(conf))).Current();
}

}  // namespace howdah::bench
