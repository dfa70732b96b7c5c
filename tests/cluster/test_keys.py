"""`howdah key` on a running cluster, and the znodes that the key guards."""

import hmac
import random
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.harness.cluster import Cluster, ClusterFactory, defines
from tests.harness.driver import Driver
from tests.harness.programs import Result, run
from tests.harness.tokens import issue
from tests.harness.waiting import wait_until
from tests.harness.web import Web
from tests.harness.zookeeper import NO_AUTH, NOT_EMPTY, OK, ZooKeeperClient
from tests.jobs.held_jobs import HeldJob, node_of

SETTING = "howdah.cluster.key.file"
SECOND_HOST = ("namenode2", "datanode2", "resourcemanager2", "nodemanager2")


def key(cluster: Cluster, *arguments: str, check: bool = True) -> Result:
    return cluster.howdah("key", *arguments, check=check)


def states(cluster: Cluster) -> list[str]:
    return [row.split()[1] for row in key(cluster, "list").text.splitlines()[1:]]


def two_hosts(new_cluster: ClusterFactory, scratch: Path) -> tuple[Cluster, str]:
    """An HA cluster, half of which has a key file of its own, and the command that copies to that."""
    cluster = new_cluster(datanodes=2, ha=True, settings=node_of(cores=1, masters=1))
    copy = shutil.copy(cluster.folder / "cluster.key", scratch / "second.key")
    cluster.kill(*SECOND_HOST)
    cluster.start(*SECOND_HOST, settings={SETTING: str(copy)})
    cluster.await_in_sync()
    return cluster, f"cp {cluster.folder}/cluster.key {copy}"


def zookeeper_of(cluster: Cluster) -> ZooKeeperClient:
    return ZooKeeperClient(cluster.nodes()["zookeeper1"].rpc)


def first_key_is_shut_out_of_zookeeper(cluster: Cluster) -> bool:
    secret = (cluster.folder / "cluster.key").read_text().splitlines()[1].split()[-1]
    with zookeeper_of(cluster) as client:
        client.log_in("howdah-1:" + hmac.digest(secret.encode(), b"zookeeper password\0", "sha256").hex())
        paths = [path + child for path in client.howdah_znodes() for child in ("", "/value")]
        return {client.read(path) for path in paths} == {NO_AUTH}


def test_a_rotation_loses_no_token_job_or_open_file(new_cluster: ClusterFactory, scratch: Path) -> None:
    cluster, copy = two_hosts(new_cluster, scratch)
    old_file = shutil.copy(cluster.folder / "cluster.key", scratch / "old.key")
    token = issue(cluster, scratch / "token")
    epoch = cluster.members()["namenode1"].epoch
    assert not first_key_is_shut_out_of_zookeeper(cluster)
    path = f"hdfs://{cluster.nodes()[cluster.active()].rpc}/open"
    with HeldJob(cluster, scratch, "job", maps=3) as job, Driver() as writer:
        job.await_running(2)
        writer.create(path, b"before ", then="flush")
        for step in ("add", "activate", "retire"):
            key(cluster, step)
            # The second host is a step behind. Each of these logs in anew somewhere.
            cluster.write(f"/{step}", b"data")
            for name in ("datanode1", "datanode2"):
                assert Web.of(cluster, name).call("GET", "OPEN", f"/{step}").body == b"data"
            run("sh", "-c", copy)
        key(cluster, "rotate", "--copy", copy)
        writer.write(path, b"and after", then="close")
        assert job.finish()["Launched map tasks"] == 3
    assert states(cluster) == ["retired", "retired", "active"]
    assert cluster.members()["namenode1"].epoch == epoch
    wait_until(lambda: first_key_is_shut_out_of_zookeeper(cluster), "the znodes to pass to the new key")

    cluster.kill(cluster.active(), cluster.active("resourcemanager"))
    assert cluster.dfs("-cat", "/open", env=token.environment).text == "before and after"
    cluster.active("resourcemanager")
    addresses = {f"dfs.datanode.{name}": "127.0.0.1:0" for name in ("address", "ipc.address", "http.address")}
    settings = addresses | {SETTING: str(old_file), "dfs.datanode.data.dir": str(scratch / "data")}
    log = scratch / "latecomer.log"
    log.touch()
    with cluster.spawn("datanode", "--log", log, *defines(settings)) as latecomer:
        try:
            wait_until(lambda: "key 1, which is retired" in log.read_text(), "the old key to be refused")
        finally:
            latecomer.kill()


def test_a_replaced_key_ends_its_tokens_and_the_cluster_goes_on(
    new_cluster: ClusterFactory, scratch: Path
) -> None:
    cluster, copy = two_hosts(new_cluster, scratch)
    cluster.write("/file", b"kept")
    token = issue(cluster, scratch / "token")
    key(cluster, "replace", "--copy", copy)
    assert states(cluster) == ["revoked", "active"]
    assert "was revoked" in cluster.dfs("-ls", "/", env=token.environment, check=False).stderr
    wait_until(lambda: first_key_is_shut_out_of_zookeeper(cluster), "the znodes to pass to the new key")
    cluster.kill(cluster.await_in_sync())
    cluster.dfs("-cp", "/file", "/copy", env=issue(cluster, scratch / "token").environment)
    with HeldJob(cluster, scratch, "job") as job:
        job.finish()
    assert len(cluster.stopped()) == 1


def test_a_rotation_goes_on_from_a_failed_copy(new_cluster: ClusterFactory, scratch: Path) -> None:
    cluster = new_cluster(datanodes=1)
    assert "--copy true" in key(cluster, "rotate", check=False).stderr
    assert "howdah key add" in key(cluster, "activate", check=False).stderr
    assert "failed" in key(cluster, "rotate", "--copy", f"mkdir {scratch}/once", check=False).stderr
    assert states(cluster) == ["active", "next"]
    key(cluster, "rotate", "--copy", "true")
    assert states(cluster) == ["retired", "active"]

    cluster.write("/file", b"data")  # A daemon reads the file only when it uses a key.
    file = cluster.folder / "cluster.key"
    file.write_text(file.read_text().rpartition("key 2")[0])

    def is_noticed() -> bool:
        cluster.write("/file", b"data")
        return "keys stay as they were" in cluster.log("namenode1")

    wait_until(is_noticed, "the NameNode to see that the file is cut short")
    assert cluster.read("/file") == b"data"


def test_long_reads_and_writes_outlive_their_block_tokens_and_key(new_cluster: ClusterFactory) -> None:
    cluster = new_cluster(settings={"dfs.block.access.token.lifetime": "2s"})
    content = random.Random(1).randbytes(24 << 20)
    cluster.write("/read", content, {"dfs.blocksize": "1m"})
    path = f"{cluster.uri}/written"
    with cluster.spawn("dfs", "-cat", "/read") as reader, Driver() as writer:
        assert reader.stdout is not None
        first = reader.stdout.read(1)
        writer.create(path, b"before ", then="flush")
        expiry = time.time() + 2
        key(cluster, "rotate", "--copy", "true")
        wait_until(lambda: time.time() > expiry, "the block tokens to expire")
        cluster.kill("datanode1")
        writer.write(path, b"and after", then="close")
        assert first + reader.stdout.read() == content
    assert cluster.read("/written") == b"before and after"


def test_znodes_are_closed_to_others(new_cluster: ClusterFactory) -> None:
    cluster = new_cluster(datanodes=1, ha=True)
    cluster.active("resourcemanager")
    with zookeeper_of(cluster) as client:
        paths = client.howdah_znodes()
        assert len(paths) == 2
        for path in paths:
            for place in (path, f"{path}/value"):
                assert {client.read(place), client.write(place), client.open_to_all(place)} == {NO_AUTH}
            assert client.delete(path) == NOT_EMPTY
            assert client.delete(f"{path}/value") == client.create(f"{path}/more") == NO_AUTH

    # One who has seen the names makes them first, after ZooKeeper has lost its data.
    cluster.kill()
    shutil.rmtree(cluster.folder / "zookeeper1")
    cluster.start("zookeeper1")
    with zookeeper_of(cluster) as client:
        planted = [path + child for path in paths for child in ("", "/value")]
        assert {client.create(path, b"version=1\nepoch=999\n") for path in planted} == {OK}
        with ThreadPoolExecutor(1) as pool:
            started = pool.submit(cluster.start)
            log = cluster.folder / "logs/namenode1.log"
            wait_until(lambda: "not this cluster key's alone" in log.read_text(), "a refusal")
            assert {client.delete(path) for path in reversed(planted)} == {OK}
            started.result()
    cluster.write("/file", b"served")
    assert int(cluster.members()["namenode1"].epoch) < 999
