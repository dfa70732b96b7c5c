"""The whole cluster fails in the middle of a workload. After a restart, all that was acknowledged holds."""

import pytest

from tests.harness.cluster import ClusterFactory
from tests.harness.powercut import Disk
from tests.harness.programs import DATA
from tests.harness.workload import Workload

ROUNDS = 3
STEPS = 40


def test_kill_9_of_every_daemon(new_cluster: ClusterFactory, seed: int) -> None:
    cluster = new_cluster()
    workload = Workload(cluster, seed)
    for _ in range(ROUNDS):
        with workload:
            workload.advance(STEPS)
            cluster.kill()
        cluster.start()
        workload.verify()


@pytest.mark.parametrize("datanodes", [1, 3])
def test_a_power_cut(new_cluster: ClusterFactory, disk: Disk, seed: int, datanodes: int) -> None:
    cluster = new_cluster(datanodes, folder=disk.folder / "cluster")
    workload = Workload(cluster, seed)
    for _ in range(ROUNDS):
        with workload:
            workload.advance(STEPS)
            disk.cut()
            cluster.kill()
        disk.restore()
        cluster.start()
        workload.verify()


def test_every_replica_survives_a_power_cut(new_cluster: ClusterFactory, disk: Disk, seed: int) -> None:
    cluster = new_cluster(folder=disk.folder / "cluster")
    with Workload(cluster, seed) as workload:
        workload.advance(STEPS)
    disk.cut()
    cluster.kill()
    disk.restore()
    cluster.start("namenode1")
    for name in ("datanode1", "datanode2", "datanode3"):
        cluster.start(name)
        workload.verify()
        cluster.stop(name)


def test_a_power_cut_just_after_the_first_start(new_cluster: ClusterFactory, disk: Disk) -> None:
    cluster = new_cluster(settings={"dfs.blocksize": "2m"}, folder=disk.folder / "new/cluster")
    addresses = [node.rpc for node in cluster.nodes().values()]
    disk.cut()
    cluster.kill()
    disk.restore()
    assert cluster.stopped() == list(cluster.nodes())
    cluster.start()
    assert [node.rpc for node in cluster.nodes().values()] == addresses
    cluster.write("/tmp/file", b"x")
    assert cluster.dfs("-stat", "%o", "/tmp/file").text == f"{2 << 20}\n"


def test_jobs_run_again_and_their_output_survives_a_power_cut(
    new_cluster: ClusterFactory, disk: Disk
) -> None:
    cluster = new_cluster(folder=disk.folder / "cluster")
    cluster.dfs("-put", DATA / "secondary-sort/input.txt", "/input")
    for output in ("/first", "/second"):
        cluster.howdah("example", "secondarysort", "-D", "mapreduce.job.reduces=1", "/input", output)
        disk.cut()
        cluster.kill()
        disk.restore()
        cluster.start()
        assert cluster.read(f"{output}/part-r-*") == (DATA / "secondary-sort/expected.txt").read_bytes()


def test_the_disk_does_lose_what_was_not_synced(disk: Disk) -> None:
    (disk.folder / "unsynced").write_bytes(b"x")
    disk.cut()
    disk.restore()
    assert not (disk.folder / "unsynced").exists()
