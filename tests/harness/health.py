"""A cluster's health, as the operator's commands show it."""

import re
from pathlib import Path

from tests.harness.cluster import Cluster
from tests.harness.waiting import wait_until

# A silent DataNode is dead after 3 s, instead of ten minutes.
QUICK_DEATH = {
    "dfs.blocksize": "1m",
    "dfs.heartbeat.interval": "100ms",
    "dfs.namenode.heartbeat.recheck-interval": "1s",
}


def holders(cluster: Cluster, path: str = "/") -> list[set[str]]:
    """For each block, the names of the DataNodes with a good replica."""
    names = {node.data: name for name, node in cluster.nodes().items()}
    text = cluster.howdah("fsck", path, "-files", "-blocks", "-locations", check=False).text
    lines = re.findall(r"^\d+\. .*", text, re.MULTILINE)
    return [{names[address] for address in re.findall(r"Storage\[([^,]+),", line)} for line in lines]


def await_holders(cluster: Cluster, count: int, without: tuple[str, ...] = ()) -> None:
    """Until every block has that many replicas, none of them on the named DataNodes."""
    wait_until(
        lambda: all(len(names) == count and names.isdisjoint(without) for names in holders(cluster)),
        f"{count} replicas of each block",
    )


def report(cluster: Cluster, *flags: str) -> str:
    return cluster.howdah("dfsadmin", "-report", *flags).text


def replicas_on(cluster: Cluster, name: str = "datanode*") -> list[Path]:
    """The files of replicas above 64 KiB."""
    return sorted(cluster.folder.glob(f"{name}/replicas/*/*.data"))
