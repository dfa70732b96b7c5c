"""Which of Hadoop's messages each of ours stands for. Hadoop's names are given without their `Proto`.

A message needs no entry if Hadoop's has the same name, or if it is a matched message's field.
"""


def calls(suffix: str, methods: str) -> list[str]:
    return [method + suffix for method in methods.split()]


HADOOP_CLASSES = [
    f"org.apache.hadoop.{package}.{name}Protos"
    for package, names in (
        ("ipc.protobuf", "RpcHeader IpcConnectionContext ProtobufRpcEngine2"),
        ("security.proto", "Security"),
        ("ha.proto", "HAServiceProtocol"),
        (
            "hdfs.protocol.proto",
            "Hdfs Acl XAttr ErasureCoding EncryptionZones ClientNamenodeProtocol ClientDatanodeProtocol "
            "DataTransfer",
        ),
    )
    for name in names.split()
]

COUNTERPARTS = {
    "Block": ["ExtendedBlock"],
    "RpcCallHeader": ["RpcRequestHeader"],
    "RpcMethodHeader": ["RequestHeader"],
    "RpcReplyHeader": ["RpcResponseHeader"],
    "RpcConnectionContext": ["IpcConnectionContext"],
    "TokenFile": ["Credentials"],
    "BlockTokenIdentifier": ["BlockTokenSecret"],
    "ReadBlockRequest": ["OpReadBlock"],
    "WriteBlockRequest": ["OpWriteBlock"],
    "TransferBlockRequest": ["OpTransferBlock"],
    "BlockChecksumRequest": ["OpBlockChecksum"],
    "TransferResponse": ["BlockOpResponse"],
    "PacketAck": ["PipelineAck"],
    "ReadOutcome": ["ClientReadStatus"],
    "ServiceStatus": ["GetServiceStatusResponse"],
    "CreateRequest.Flag": ["CreateFlag"],
    "SetXAttrRequest.Flag": ["XAttrSetFlag"],
    "Nothing": calls("Request", "GetServerDefaults GetFsStatus GetStoragePolicies Msync RefreshNodes")
    + calls(
        "Response",
        "CheckAccess SetXAttr RemoveXAttr Rename2 Concat SetPermission SetOwner SetTimes SetQuota "
        "AbandonBlock UpdatePipeline Fsync RenewLease ReportBadBlocks GetErasureCodingPolicy "
        "GetEZForPath Msync RefreshNodes",
    ),
    "BoolResponse": calls(
        "Response",
        "Mkdirs Complete Rename Delete IsFileClosed Truncate SetReplication RecoverLease SetSafeMode",
    ),
    "FileStatusResponse": calls("Response", "GetFileInfo GetFileLinkInfo GetLocatedFileInfo Create"),
    "LocatedBlockResponse": calls("Response", "AddBlock UpdateBlockForPipeline GetAdditionalDatanode"),
    "PathRequest": calls(
        "Request",
        "GetFileInfo GetFileLinkInfo IsFileClosed GetPreferredBlockSize GetContentSummary GetQuotaUsage "
        "ListXAttrs GetAclStatus GetStoragePolicy GetErasureCodingPolicy GetEZForPath",
    ),
    "XAttrsResponse": calls("Response", "GetXAttrs ListXAttrs"),
}

# What only Howdah's own programs read. So are fields from FIRST_OWN_FIELD up, which other clients skip.
OWN_FILES = {"common/proto/datanode_protocol.proto", "common/proto/token_admin.proto"}
OWN_MESSAGES = {
    "LocalReplica",
    "WriteBlockRequest.WholeBlock",
    "Overview",
    "EndangeredBlocks",
    "InspectRequest",
    "InspectResponse",
    "StartMovesRequest",
    "MovesProgress",
    "MemberStatus",
    "HandOverRequest",
    "Checkpoint",
    "CheckpointRequest",
    "ReadCheckpointRequest",
    "ReadCheckpointResponse",
    "TakeBackAppendRequest",
}
FIRST_OWN_FIELD = 1000

# Enum values whose name in Hadoop neither ends with ours nor is the end of ours.
VALUE_NAMES = {
    "DECOMMISSIONING": "DECOMMISSION_INPROGRESS",
    "IN_SERVICE": "NORMAL",
    "FOLDER": "IS_DIR",
    "MD5_OF_CRCS": "MD5CRC",
    "CHECKSUM_NONE": "CHECKSUM_NULL",
    "ALL": "ALL_OPEN_FILES",
    "TRANSFER_OK": "SUCCESS",
    "TRANSFER_BAD_CHECKSUM": "ERROR_CHECKSUM",
    "TRANSFER_BAD_TOKEN": "ERROR_ACCESS_TOKEN",
    "TRANSFER_EXISTS": "ERROR_EXISTS",
    "TRANSFER_INVALID": "ERROR_INVALID",
    "TRANSFER_RESTARTING": "OOB_RESTART",
    "TRANSFER_UNSUPPORTED": "ERROR_UNSUPPORTED",
    "BAD_ENCODING": "FATAL_UNSUPPORTED_SERIALIZATION",
    "BAD_HEADER": "FATAL_INVALID_RPC_HEADER",
    "BAD_REQUEST": "FATAL_DESERIALIZING_REQUEST",
    "PROTOCOL_VERSION": "ERROR_RPC_VERSION_MISMATCH",
    "RPC_VERSION": "FATAL_VERSION_MISMATCH",
    "COPY_FINALIZED": "TRANSFER_FINALIZED",
    "COPY_UNFINISHED": "TRANSFER_RBW",
}
