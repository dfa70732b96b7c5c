// The calls of HDFS's ClientProtocol that use the store. Each is one attempt, in the Operation's transaction.
// Those that are classes go in slices, and keep their position between attempts.
#pragma once

#include "common/proto/client_protocol.pb.h"
#include "namenode/operation.h"
#include "namenode/tree/permissions.h"

namespace howdah::namenode {

inline proto::BoolResponse Answer(bool result) {
  proto::BoolResponse response;
  response.set_result(result);
  return response;
}

// lookup.cc
// Leaves the name empty.
void FillStatus(const record::Inode& inode, proto::FileStatus& status);
proto::FileStatusResponse GetFileInfo(Operation& operation, const proto::PathRequest& request);
proto::FileStatusResponse GetLocatedFileInfo(Operation& operation,
                                             const proto::GetLocatedFileInfoRequest& request);
proto::GetListingResponse GetListing(Operation& operation, const proto::GetListingRequest& request);
proto::GetBlockLocationsResponse GetBlockLocations(Operation& operation,
                                                   const proto::GetBlockLocationsRequest& request);
proto::BoolResponse IsFileClosed(Operation& operation, const proto::PathRequest& request);
proto::Nothing CheckAccess(Operation& operation, const proto::CheckAccessRequest& request);

// create.cc
proto::BoolResponse Mkdirs(Operation& operation, const proto::MkdirsRequest& request);
proto::FileStatusResponse Create(Operation& operation, const proto::CreateRequest& request);

// write.cc
proto::LocatedBlockResponse AddBlock(Operation& operation, const proto::AddBlockRequest& request);
proto::Nothing AbandonBlock(Operation& operation, const proto::AbandonBlockRequest& request);
proto::LocatedBlockResponse UpdateBlockForPipeline(Operation& operation,
                                                   const proto::UpdateBlockForPipelineRequest& request);
proto::Nothing Fsync(Operation& operation, const proto::FsyncRequest& request);
proto::BoolResponse Complete(Operation& operation, const proto::CompleteRequest& request);

// move.cc
proto::BoolResponse Rename(Operation& operation, const proto::RenameRequest& request);

class Rename2 {
 public:
  proto::Nothing operator()(Operation& operation, const proto::Rename2Request& request);

 private:
  SubtreeCheck check_;
};

class Delete {
 public:
  proto::BoolResponse operator()(Operation& operation, const proto::DeleteRequest& request);

 private:
  SubtreeCheck check_;
};

// attributes.cc
proto::Nothing SetPermission(Operation& operation, const proto::SetPermissionRequest& request);
proto::Nothing SetOwner(Operation& operation, const proto::SetOwnerRequest& request);
proto::Nothing SetTimes(Operation& operation, const proto::SetTimesRequest& request);

// delegation.cc
proto::GetDelegationTokenResponse GetDelegationToken(Operation& operation,
                                                     const proto::GetDelegationTokenRequest& request);
proto::RenewDelegationTokenResponse RenewDelegationToken(Operation& operation,
                                                         const proto::RenewDelegationTokenRequest& request);
proto::CancelDelegationTokenResponse CancelDelegationToken(
    Operation& operation, const proto::CancelDelegationTokenRequest& request);
// As an auth::TokenVerifier does.
std::optional<auth::TokenGrant> VerifyDelegationToken(const Cluster& cluster, Store& store,
                                                      std::string_view identifier);

}  // namespace howdah::namenode
