"""What the NameNode does unasked, and what it keeps through a crash."""

import getpass
import re

from tests.harness.cluster import ClusterFactory
from tests.harness.driver import Driver
from tests.harness.waiting import wait_until


def test_a_file_past_the_hard_limit_is_closed_and_its_quota_given_back(new_cluster: ClusterFactory) -> None:
    limits = {"howdah.namenode.lease.soft.limit": "1s", "dfs.namenode.lease-hard-limit-sec": "4"}
    cluster = new_cluster(1, limits | {"dfs.namenode.lease-recheck-interval-ms": "100"})
    cluster.dfs("-mkdir", "/q")
    cluster.howdah("dfsadmin", "-setSpaceQuota", "4m", "/q")
    put = ("-D", "dfs.blocksize=1m", "-D", "dfs.replication=3", "-put", "-", "/q/second")
    # Each of the two files takes 3 MiB of the quota while it is being written.
    with Driver() as client:
        client.create(f"{cluster.uri}/q/first", b"flushed", then="flush")
    cluster.kill("namenode1")
    cluster.start()
    wait_until(lambda: cluster.dfs("-stat", "%b", "/q/first").text == "7\n", "the recovery")
    cluster.dfs(*put, stdin=b"fits")
    assert cluster.read("/q/first") == b"flushed"


def test_the_namenode_turns_the_trash_into_checkpoints_and_deletes_old_ones(
    new_cluster: ClusterFactory,
) -> None:
    cluster = new_cluster(1, {"fs.trash.checkpoint.interval": "200ms"})
    trash = f"/user/{getpass.getuser()}/.Trash"
    cluster.dfs("-mkdir", "-p", "/data", f"{trash}/200101000000/old")
    cluster.write("/data/file", b"wanted after all")
    cluster.dfs("-rm", "-r", "/data")
    wait_until(
        lambda: not {"Current", "200101000000"} & set(cluster.names_in(trash)), "a round of the emptier"
    )
    assert all(re.fullmatch(r"\d{12}", name) for name in cluster.names_in(trash))
    cluster.dfs("-mv", f"{trash}/*/data", "/")
    assert cluster.read("/data/file") == b"wanted after all"
