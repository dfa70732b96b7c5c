"""The repair of a NameNode's store meets crashes, a full disk and passing errors."""

import shutil
from pathlib import Path

from tests.faults.test_checkpoints import NAMENODE, SECONDARY, make_folders
from tests.faults.test_disks import checkpoint, largest, make_damaged_store
from tests.faults.test_edit_log import SMALL_SEGMENTS, mkdirs_until_failure
from tests.harness.cluster import Cluster, ClusterFactory
from tests.harness.dumps import checkpoints_of
from tests.harness.lone_namenode import LoneNameNode
from tests.harness.powercut import Disk


def stop_with_a_checkpoint(cluster: Cluster, name: str) -> Path:
    make_folders(cluster, 20)
    checkpoint(cluster)
    cluster.stop(name)
    return cluster.folder / name


def files_in(folder: Path) -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def spoil_store(member: Path) -> dict[str, bytes]:
    """So that the next start notices. Returns its files."""
    largest(member.glob("store/MANIFEST-*")).unlink()
    return files_in(member / "store")


def crash_at(cluster: Cluster, point: str) -> None:
    assert cluster.start(NAMENODE, env={"HOWDAH_CRASH_AT": point}, check=False).status != 0


def test_the_damaged_files_outlast_every_crash_of_a_repair(new_cluster: ClusterFactory) -> None:
    cluster = new_cluster(1)
    member = stop_with_a_checkpoint(cluster, NAMENODE)
    (member / "store.damaged").mkdir()
    (member / "store.damaged/from-an-earlier-repair").touch()
    damaged = spoil_store(member)
    for point in ("store-set-aside", "checkpoint-installing", "store-replaced", "checkpoint-installing"):
        crash_at(cluster, point)
        assert files_in(member / "store.damaged") == damaged

    # If the checkpoints are lost meanwhile, the old files are all there is.
    (member / "checkpoints").rename(member / "elsewhere")
    assert "MANIFEST" in cluster.start(NAMENODE, check=False).stderr
    assert files_in(member / "store") == damaged

    (member / "elsewhere").rename(member / "checkpoints")
    cluster.start(NAMENODE)
    assert len(cluster.names_in("/")) >= 20
    assert files_in(member / "store.damaged") == damaged
    assert {path.name for path in member.glob("store*")} == {"store", "store.damaged"}


def test_a_checkpoint_that_cannot_be_read_just_now_is_not_given_up(new_cluster: ClusterFactory) -> None:
    cluster = new_cluster(1)
    member = stop_with_a_checkpoint(cluster, SECONDARY)
    damaged = spoil_store(member)
    log = files_in(member / "log")
    unreadable = [folder / "CURRENT" for folder in checkpoints_of(member)]
    for file in unreadable:
        file.rename(file.with_suffix(".kept"))
        file.mkdir()

    assert "awaits repair" in cluster.start(SECONDARY, check=False).stderr
    assert (files_in(member / "store"), files_in(member / "log")) == (damaged, log)

    for file in unreadable:
        file.rmdir()
        file.with_suffix(".kept").rename(file)
    cluster.start(SECONDARY)
    assert f"made anew from {checkpoints_of(member)[-1]}" in cluster.log(SECONDARY)


def test_a_repair_on_a_full_disk_links_the_checkpoint(new_cluster: ClusterFactory, disk: Disk) -> None:
    cluster = new_cluster(1, {"howdah.namenode.log.segment.size": "64k"})
    member = stop_with_a_checkpoint(cluster, NAMENODE)
    assert (member / "room").stat().st_size > 0
    member.symlink_to(shutil.move(member, disk.folder))
    damaged = spoil_store(member)
    disk.fill()
    crash_at(cluster, "store-replaced")  # Once the store is open, a compaction may replace the links.
    assert largest(member.glob("store/*.sst")).stat().st_nlink > 1
    cluster.start(NAMENODE)
    assert len(cluster.names_in("/")) >= 20
    assert files_in(member / "store.damaged") == damaged


def test_damage_that_a_compaction_finds_is_noted_and_costs_no_edit(scratch: Path) -> None:
    with LoneNameNode(scratch) as namenode:
        damaged = make_damaged_store(namenode)
        namenode.settings |= SMALL_SEGMENTS
        namenode.start()
        made, _ = mkdirs_until_failure(namenode, "/before")
        assert namenode.wait() == 1
        note = (namenode.data / "store.repair").read_text()
        assert (note.startswith("cannot compact"), str(damaged) in note) == (True, True), note

        # Nothing can repair this store, so it has to go on without compactions.
        namenode.start()
        tables = len(list(namenode.data.glob("store/*.sst")))
        for round_number in range(10):
            paths = [f"/after-{round_number}-{n}-{'x' * 200}" for n in range(20)]
            namenode.dfs("-mkdir", *paths)
            made.update(paths)
        assert namenode.stop() == 0
        assert len(list(namenode.data.glob("store/*.sst"))) > tables
        namenode.start()
        namenode.dfs("-ls", "-d", *made)
