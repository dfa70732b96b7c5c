"""Hadoop's own DFSAdmin, against our NameNode."""

from tests.harness.cluster import ClusterFactory
from tests.harness.health import report
from tests.harness.waiting import wait_until
from tests.interop.clients import java

DFS_ADMIN = "org.apache.hadoop.hdfs.tools.DFSAdmin"


def test_report_and_safe_mode(new_cluster: ClusterFactory) -> None:
    cluster = new_cluster(2)
    cluster.write("/f", b"x", {"dfs.replication": "3"})
    wait_until(lambda: "Under replicated blocks: 1\n" in report(cluster), "the count")
    assert java(cluster, DFS_ADMIN, "-safemode", "enter").text == "Safe mode is ON\n"

    theirs = java(cluster, DFS_ADMIN, "-report").text.splitlines()
    assert {"Safe mode is ON", "\tUnder replicated blocks: 1", "Live datanodes (2):"} <= set(theirs)
    # Our report is theirs, less caches and erasure coding.
    labels = iter(line.partition(":")[0] for line in theirs)
    assert all(line.partition(":")[0] in labels for line in report(cluster).splitlines())

    assert java(cluster, DFS_ADMIN, "-refreshNodes").text == "Refresh nodes successful\n"
    assert java(cluster, DFS_ADMIN, "-printTopology").text.count(" In Service\n") == 2
    assert java(cluster, DFS_ADMIN, "-safemode", "leave").text == "Safe mode is OFF\n"
