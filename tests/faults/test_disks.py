"""Full disks, failed syncs and flipped bytes: the cases of docs/faults.md that no other file has."""

import os
import random
import shutil
from collections.abc import Iterable
from pathlib import Path

import pytest

from tests.faults.test_checkpoints import NAMENODE, SECONDARY, await_edits, make_folders, save
from tests.faults.test_edit_log import mkdirs_until_failure
from tests.harness.cluster import Cluster, ClusterFactory
from tests.harness.driver import Driver
from tests.harness.dumps import checkpoints_of, names_in_store
from tests.harness.faulty_sync import FaultySync
from tests.harness.health import QUICK_DEATH, await_holders, holders
from tests.harness.lone_namenode import LoneNameNode
from tests.harness.powercut import Disk
from tests.harness.programs import HOWDAH, run
from tests.harness.waiting import wait_until
from tests.jobs.faulty import FaultyJob
from tests.jobs.places import Place

LARGE = random.Random(1).randbytes(300_000)
SMALL = random.Random(2).randbytes(30_000)  # It is kept in the DataNode's index.
NO_RETRY = ("-D", "howdah.client.retry.time=0")


def flip(file: Path, share: float = 0.5) -> Path:
    with file.open("r+b") as opened:
        at = int(file.stat().st_size * share)
        os.pwrite(opened.fileno(), bytes([os.pread(opened.fileno(), 1, at)[0] ^ 0x10]), at)
    return file


def largest(files: Iterable[Path]) -> Path:
    return max(files, key=lambda file: file.stat().st_size)


def checkpoint(cluster: Cluster) -> None:
    """The secondary takes it, and the NameNode fetches it."""
    await_edits(cluster)
    save(cluster)


def test_a_damaged_store_is_made_anew_from_a_checkpoint_and_the_log(new_cluster: ClusterFactory) -> None:
    cluster = new_cluster(1)
    make_folders(cluster, 300)
    checkpoint(cluster)
    make_folders(cluster, 1)
    names = cluster.names_in("/")
    store = cluster.folder / NAMENODE / "store"

    # A table's damage shows only when it is read.
    cluster.stop(NAMENODE)
    damaged = flip(largest(store.glob("*.sst")), 0.7)
    cluster.start(NAMENODE, check=False)
    assert cluster.dfs(*NO_RETRY, "-ls", "/", check=False).status != 0
    wait_until(cluster.stopped, "the NameNode to stop")
    assert str(damaged) in cluster.log(NAMENODE)
    assert cluster.start(NAMENODE, env={"HOWDAH_CRASH_AT": "store-set-aside"}, check=False).status != 0
    cluster.start(NAMENODE)
    assert cluster.names_in("/") == names
    assert (store.with_suffix(".damaged") / damaged.name).exists()

    # This shows at the start, which goes on to the repair.
    cluster.stop(NAMENODE)
    assert all(file.stat().st_nlink == 1 for file in store.iterdir())
    largest(store.glob("MANIFEST-*")).unlink()
    cluster.start(NAMENODE)
    assert cluster.names_in("/") == names


def make_damaged_store(namenode: LoneNameNode) -> Path:
    """Leaves it stopped, and returns the file with the flipped bit."""
    namenode.format()
    namenode.start()
    namenode.dfs("-mkdir", "/big", *(f"/big/{os.urandom(100).hex()}" for _ in range(300)))
    namenode.stop()
    return flip(largest(namenode.data.glob("store/*.sst")), 0.7)


def test_a_damaged_store_with_no_other_copy_is_named_and_kept(scratch: Path) -> None:
    with LoneNameNode(scratch) as namenode:
        damaged = make_damaged_store(namenode)
        for _ in range(2):
            namenode.start()
            listing = namenode.dfs("-ls", "/big", check=False)
            assert (listing.status, str(damaged) in listing.stderr) == (1, True), listing.stderr
            wait_until(lambda: "no checkpoint here" in namenode.log.read_text(), "the advice")
            assert namenode.names_in("/") == {"/big"}
            namenode.kill()


def test_the_secondary_finds_damage_as_it_takes_a_checkpoint(new_cluster: ClusterFactory) -> None:
    cluster = new_cluster(1)
    last = make_folders(cluster, 300)
    checkpoint(cluster)
    cluster.stop(SECONDARY)
    damaged = flip(largest((cluster.folder / SECONDARY).glob("store/*.sst")), 0.3)

    def is_repaired() -> bool:
        cluster.start(SECONDARY, check=False)
        cluster.dfs("-touch", "/edit")
        cluster.howdah("dfsadmin", "-saveNamespace", check=False)
        return "the store is made anew" in cluster.log(SECONDARY)

    wait_until(is_repaired, "the repair")
    assert str(damaged) in cluster.log(SECONDARY)
    checkpoint(cluster)
    assert last in names_in_store(checkpoints_of(cluster.folder / SECONDARY)[-1])


def test_under_ha_a_damaged_store_is_replaced_by_another_members(ha_cluster: Cluster) -> None:
    make_folders(ha_cluster, 300)
    names = ha_cluster.names_in("/")
    ha_cluster.stop(NAMENODE)
    for file in (ha_cluster.folder / NAMENODE).glob("**/MANIFEST-*"):  # Of its checkpoints too.
        flip(file, 0)
    ha_cluster.start(NAMENODE)
    assert "made anew from another member's" in ha_cluster.log(NAMENODE)
    ha_cluster.await_in_sync()
    ha_cluster.kill("namenode2")
    assert ha_cluster.names_in("/") == names


def test_under_ha_a_failed_sync_costs_only_that_member(ha_cluster: Cluster, faulty_sync: FaultySync) -> None:
    active = ha_cluster.active()
    (standby,) = {"namenode1", "namenode2"} - {active}
    ha_cluster.restart(standby)  # With the library.
    # Its last run may still be listed as in sync, so only a handover shows that this one is.
    hand_over = ("haadmin", "-failover", active, standby)
    wait_until(lambda: ha_cluster.howdah(*hand_over, check=False).status == 0, "the handover")
    faulty_sync.fail(f"*/{standby}/log/*.log")
    last = make_folders(ha_cluster, 1)
    assert wait_until(ha_cluster.stopped, "the member to exit") == [standby]
    assert last in ha_cluster.names_in("/")


@pytest.mark.parametrize("files", ["store/*.sst", "store/MANIFEST-*"])
def test_a_failed_sync_of_the_store_ends_the_namenode_and_loses_nothing(
    scratch: Path, faulty_sync: FaultySync, files: str
) -> None:
    with LoneNameNode(scratch) as namenode:
        namenode.settings["howdah.namenode.log.segment.size"] = "4k"
        namenode.format()
        namenode.start()
        namenode.dfs("-mkdir", "/before")
        faulty_sync.fail(f"*/{files}")
        made, _ = mkdirs_until_failure(namenode, "/d")
        assert namenode.wait() == 1
        assert f"{namenode.data}/{files.split('*')[0]}" in namenode.log.read_text()
        faulty_sync.mend()
        namenode.start()
        assert made | {"/before"} <= namenode.names_in("/")


def test_a_checkpoint_whose_sync_fails_is_not_kept(
    new_cluster: ClusterFactory, faulty_sync: FaultySync
) -> None:
    cluster = new_cluster(1)
    for name, files in [(SECONDARY, "MANIFEST-*"), (NAMENODE, "CHECKPOINT*")]:
        checkpoint(cluster)
        kept = checkpoints_of(cluster.folder / name)
        faulty_sync.fail(f"*/{name}/checkpoints/*/{files}")
        last = make_folders(cluster, 1)
        await_edits(cluster)
        result = cluster.howdah("dfsadmin", "-saveNamespace", check=False)
        assert f"{name}/checkpoints/unfinished/" in result.stderr + cluster.log(NAMENODE)
        assert checkpoints_of(cluster.folder / name) == kept
        faulty_sync.mend()
        checkpoint(cluster)
        assert last in names_in_store(checkpoints_of(cluster.folder / name)[-1])


def test_a_checkpoint_that_does_not_fit_costs_no_other(new_cluster: ClusterFactory, disk: Disk) -> None:
    cluster = new_cluster(1)
    checkpoint(cluster)
    cluster.stop(NAMENODE)
    folder = cluster.folder / NAMENODE / "checkpoints"
    shutil.move(folder, disk.folder)
    folder.symlink_to(disk.folder / "checkpoints")
    cluster.start()
    kept = checkpoints_of(folder.parent)
    disk.fill()
    last = make_folders(cluster, 1)
    await_edits(cluster)
    error = cluster.howdah("dfsadmin", "-saveNamespace", check=False).stderr
    assert "No space left" in error
    assert "checkpoints/unfinished" in error
    assert checkpoints_of(folder.parent) == kept
    disk.free()
    checkpoint(cluster)
    assert last in names_in_store(checkpoints_of(folder.parent)[-1])


def test_a_damaged_checkpoint_does_not_spoil_the_next(new_cluster: ClusterFactory, scratch: Path) -> None:
    cluster = new_cluster(1)
    last = make_folders(cluster, 300)
    checkpoint(cluster)
    damaged = flip(largest(checkpoints_of(cluster.folder / NAMENODE)[-1].glob("*.sst")))
    backup = cluster.howdah("dfsadmin", "-fetchImage", scratch, check=False)
    assert (backup.status != 0, damaged.name in backup.stderr) == (True, True), backup.stderr
    # So is its list, from which the next one learns which files it can reuse.
    for spoil_list in (False, True):
        if spoil_list:
            flip(checkpoints_of(cluster.folder / NAMENODE)[-1] / "CHECKPOINT")
            flip(checkpoints_of(cluster.folder / SECONDARY)[-1] / "CHECKPOINT")
        make_folders(cluster, 1)
        checkpoint(cluster)
        assert last in names_in_store(checkpoints_of(cluster.folder / NAMENODE)[-1])


def test_a_datanode_whose_sync_fails_acknowledges_nothing(
    new_cluster: ClusterFactory, faulty_sync: FaultySync
) -> None:
    cluster = new_cluster(1)
    cluster.write("/before", LARGE)
    for fail, files, data in [
        (faulty_sync.fail, ".data", LARGE),
        (faulty_sync.fail, ".crc", LARGE),
        (faulty_sync.fail, ".log", SMALL),
        # These are failed syncs too, and no mere lack of space.
        (faulty_sync.fail_for_space, ".data", LARGE),
        (faulty_sync.fail_for_space, ".log", SMALL),
    ]:
        earlier = len(cluster.log("datanode1"))
        fail(f"*/datanode1/*{files}")
        result = cluster.dfs(*NO_RETRY, "-put", "-", "/refused", stdin=data, check=False)
        assert result.status != 0
        assert not cluster.exists("/refused")
        lines = cluster.log("datanode1")[earlier:].splitlines()
        assert any("out of service" in line and files in line for line in lines), lines
        faulty_sync.mend()
        cluster.restart("datanode1")
        assert cluster.read("/before") == LARGE

    # A start moves the index's log into a table.
    cluster.write("/small", SMALL)
    cluster.kill("datanode1")
    faulty_sync.fail("*/index/*.sst")
    assert ".sst" in cluster.start("datanode1", check=False).stderr
    faulty_sync.mend()
    cluster.start()
    assert cluster.read("/small") == SMALL


@pytest.mark.parametrize("is_restarted", [False, True], ids=["running", "restarted"])
def test_a_datanode_with_no_block_free_serves_reads_and_resumes(
    new_cluster: ClusterFactory, disk: Disk, scratch: Path, is_restarted: bool
) -> None:
    cluster = new_cluster(1, {"dfs.heartbeat.interval": "100ms"})
    on_the_disk = {"dfs.datanode.data.dir": str(disk.folder / "data")}

    def kill_and_start() -> None:
        cluster.kill("datanode1")
        cluster.start("datanode1", settings=on_the_disk)

    kill_and_start()
    cluster.write("/doomed", LARGE)
    cluster.write("/large", LARGE)
    cluster.write("/small", SMALL)
    (scratch / "many").mkdir()
    for number in range(300):
        (scratch / f"many/{number}").write_bytes(b"x")
    cluster.dfs("-put", scratch / "many", "/many")
    with Driver() as driver:
        # Flushed and never synced, so that its record knows nothing of these bytes.
        flushed = LARGE[:100_001]
        driver.create(f"{cluster.uri}/open", flushed, "flush")
        disk.fill()
        for data in (SMALL, LARGE):
            result = cluster.dfs(*NO_RETRY, "-put", "-", "/refused", stdin=data, check=False)
            assert (result.status, "space" in result.stderr) == (1, True), result.stderr
        # The index has to record these.
        cluster.dfs("-rm", "-r", "-skipTrash", "/many")
        warning = f"no space is left for the replica index {disk.folder}/data/index"
        wait_until(lambda: warning in cluster.log("datanode1"), "the index to meet the full disk")
        cluster.dfs("-rm", "-skipTrash", "/doomed")
        if is_restarted:
            kill_and_start()
    if not is_restarted:
        wait_until(lambda: "cannot put away" in cluster.log("datanode1"), "the writer's end to be noticed")
    everything = LARGE + flushed + SMALL
    assert cluster.read("/{large,open,small}") == everything

    disk.free()
    wait_until(lambda: len(list(disk.folder.glob("data/replicas/*/*.data"))) == 2, "the deletions")
    wait_until(lambda: cluster.dfs("-put", "-", "/then", stdin=SMALL, check=False).status == 0, "a write")
    assert "out of service" not in cluster.log("datanode1")
    kill_and_start()
    assert cluster.read("/{large,open,small,then}") == everything + SMALL


@pytest.mark.parametrize("files", ["replicas/*/*.data", "replicas/*/*.crc", "index/*.sst"])
def test_a_damaged_replica_is_replaced_from_another_datanode(new_cluster: ClusterFactory, files: str) -> None:
    cluster = new_cluster(2, QUICK_DEATH | {"dfs.namenode.heartbeat.recheck-interval": "60s"})
    data = SMALL if files.startswith("index") else LARGE
    cluster.write("/file", data)
    cluster.restart("datanode1")  # That moves the index's log into tables.
    cluster.stop("datanode1", "datanode2")
    flip(largest((cluster.folder / "datanode1").glob(files)))
    cluster.start("datanode1")
    result = cluster.dfs("-cat", "/file", check=False)
    assert (result.status, "/file" in result.stderr, data.startswith(result.stdout)) == (1, True, True)
    wait_until(lambda: "datanode1" not in holders(cluster)[0], "the damage to be reported")
    cluster.start("datanode2")
    await_holders(cluster, 2)
    cluster.stop("datanode2")
    assert cluster.read("/file") == data


def test_a_job_whose_spills_do_not_fit_names_the_file(scratch: Path, disk: Disk) -> None:
    place = Place(scratch / "job")
    run(HOWDAH, "--local", "example", "teragen", 100_000, place.path("in"))
    run("fallocate", "-l", shutil.disk_usage(disk.folder).free - (6 << 20), disk.folder / "filler")
    settings = {"mapreduce.cluster.local.dir": str(disk.folder / "spills"), "mapreduce.map.maxattempts": "1"}
    error = place.fail("terasort", settings)
    assert "No space left" in error
    assert str(disk.folder / "spills") in error


@pytest.mark.parametrize("attempts", [1, 2])
def test_a_spill_that_is_damaged_before_its_merge_fails_the_attempt(scratch: Path, attempts: int) -> None:
    settings = {
        "mapreduce.task.io.sort.mb": "1",
        "mapreduce.task.io.sort.factor": "1",
        "mapreduce.map.maxattempts": str(attempts),
    }
    job = FaultyJob(Place(scratch / "job"), scratch, ["emit 60000\nhold"], settings)
    with job.running() as submitter:
        job.await_one("held-map0")
        (spills,) = scratch.glob("spills/**/*.spills")
        flip(spills, 0.3)
        if attempts == 1:
            (job.markers / "go").touch()
            assert submitter.wait(120) != 0
            assert f"{spills.name} is damaged" in (scratch / "stderr").read_text()
        else:
            job.finish()
            job.verify(1, 60000)
    assert len(job.announced("ran-map0")) == attempts
