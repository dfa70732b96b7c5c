"""The same random calls through Hadoop's client give the same outcomes on Howdah and on real HDFS."""

import os
from pathlib import Path
from typing import NamedTuple

from tests.harness.cluster import Cluster
from tests.interop.clients import java
from tests.interop.real_hdfs import run_real_hdfs

ROUNDS = int(os.environ.get("HOWDAH_DIFFERENTIAL_ROUNDS", "10"))


class Call(NamedTuple):
    kind: str
    arguments: str
    hdfs: str
    howdah: str
    tree_differences: str


def is_on_purpose(call: Call) -> bool:
    """docs/compatibility.md lists these."""
    match call.kind, call.hdfs.removeprefix("throws "), call.howdah.removeprefix("throws "):
        case "create" | "mkdirs", "NSQuotaExceededException", "NSQuotaExceededException":
            # HDFS keeps the folders that it made before it reached the quota.
            return all(" is folder " in difference for difference in call.tree_differences.split("; "))
        case "create" | "append", "DSQuotaExceededException", "DSQuotaExceededException":
            # HDFS records the length of the block before the one that it refuses.
            return "; " not in call.tree_differences and " but file " in call.tree_differences
        case "truncate", "DSQuotaExceededException", "false":
            # HDFS charges for a whole block while it cuts one.
            return True
        case "read" | "getFileBlockLocations", "FileNotFoundException", "AccessControlException":
            # HDFS tells what is missing from a folder that the caller may not enter.
            return not call.tree_differences
        case "getQuotaUsage", "AccessControlException", ours if "Exception" not in ours:
            # HDFS applies the sticky bit's rule for deleting to this question too.
            return not call.tree_differences
        case "getXAttr", "XAttrNotFoundException", "IOException":
            return not call.tree_differences
    return False


def test_random_calls_do_what_they_do_on_hdfs(
    cluster: Cluster, folder: str, scratch: Path, seed: int
) -> None:
    # HDFS starts each recovery of a block with a heartbeat.
    with run_real_hdfs(scratch / "hdfs", datanodes=1, settings={"dfs.heartbeat.interval": "100ms"}) as hdfs:
        program = Path(__file__).with_name("Differential.java")
        output = java(
            cluster, program, hdfs.uri, cluster.uri, folder, str(seed), str(ROUNDS), timeout=60 * ROUNDS
        )
    print(output.text)
    calls = [Call(*line.split("\t")) for line in output.text.splitlines()]
    different = [call for call in calls if call.hdfs != call.howdah or call.tree_differences]
    assert not "\n".join(str(call) for call in different if not is_on_purpose(call))
    assert sum(not call.hdfs.startswith("throws") for call in calls) > 20 * ROUNDS
