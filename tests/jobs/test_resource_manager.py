"""Jobs outlive their ResourceManager, and share a cluster fairly."""

import json
import time
from collections.abc import Callable
from pathlib import Path

import pytest

from tests.harness.cluster import Cluster, ClusterFactory
from tests.harness.waiting import wait_until
from tests.jobs.faulty import FaultyJob
from tests.jobs.held_jobs import HeldJob, is_running, listed, node_of
from tests.jobs.places import PROBES, Place

QUICK_PREEMPTION = {"howdah.scheduler.preemption.wait": "200ms"}


def check_jobs_ride_out(cluster: Cluster, scratch: Path, fault: Callable[[], None]) -> None:
    """On a node for two tasks and one AppMaster: a job with a map that waits, and a job behind it."""
    with HeldJob(cluster, scratch, "running", maps=3) as running:
        running.await_running(2)
        with HeldJob(cluster, scratch, "queued") as queued:
            before = running.started()
            fault()
            wait_until(lambda: listed(cluster)[running.name]["UsedContainers"] == "3", "the node to be back")
            assert listed(cluster)[queued.name]["State"] == "PREP"
            assert running.started() == before
            assert all(map(is_running, before))
            assert running.finish()["Launched map tasks"] == 3
            assert queued.finish()["Launched map tasks"] == 1
    assert (len(running.started()), len(queued.started())) == (3, 1)
    assert {listed(cluster, "all")[job.name]["State"] for job in (running, queued)} == {"SUCCEEDED"}


def test_jobs_ride_out_a_restart(new_cluster: ClusterFactory, scratch: Path) -> None:
    cluster = new_cluster(datanodes=1, settings=node_of(cores=2, masters=1))
    check_jobs_ride_out(cluster, scratch, lambda: cluster.restart("resourcemanager1"))


@pytest.mark.parametrize("fault", ["kill", "freeze", "namenode"])
def test_jobs_ride_out_a_failover(new_cluster: ClusterFactory, scratch: Path, fault: str) -> None:
    cluster = new_cluster(datanodes=1, ha=True, settings=node_of(cores=2, masters=1))
    old = cluster.active("resourcemanager")

    def freeze() -> None:
        with cluster.frozen(old):
            successor = cluster.active("resourcemanager")
        wait_until(lambda: "no longer active" in cluster.log(old), "the old one to step down")
        assert cluster.active("resourcemanager") == successor != old

    faults = {
        "kill": lambda: cluster.kill(old),
        "freeze": freeze,
        "namenode": lambda: cluster.kill(cluster.await_in_sync()),
    }
    check_jobs_ride_out(cluster, scratch, faults[fault])


def test_a_job_can_finish_while_the_resource_manager_is_down(
    new_cluster: ClusterFactory, scratch: Path
) -> None:
    cluster = new_cluster(datanodes=1)
    with HeldJob(cluster, scratch, "job") as job:
        job.await_running(1)
        cluster.kill("resourcemanager1")
        job.release()
        wait_until(lambda: "out" in job.place.names(), "the output")
        cluster.start("resourcemanager1")
        assert job.finish()["Launched map tasks"] == 1
        assert "Waiting for a ResourceManager" in job.result().stderr


def test_a_driver_does_not_go_on_with_counters_from_before_the_end(
    new_cluster: ClusterFactory, scratch: Path
) -> None:
    cluster = new_cluster(datanodes=1)
    job = FaultyJob(Place("/job", cluster), scratch, ["emit 10\nhold"])
    with job.running() as submitter:
        job.await_one("held-map0")
        cluster.kill("resourcemanager1")
        (job.markers / "go").touch()
        wait_until(lambda: "out" in job.place.names(), "the output")
        submitter.terminate()
        assert submitter.wait(60) == 1
    assert "wrote all its output, but its counters are lost" in (scratch / "stderr").read_text()
    job.verify(1, 10)


@pytest.mark.parametrize("point", ["resourcemanager-attempt-stored", "resourcemanager-end-stored"])
def test_a_call_whose_answer_was_lost_takes_effect_once(new_cluster: ClusterFactory, point: str) -> None:
    cluster = new_cluster(datanodes=1)
    cluster.stop("resourcemanager1")
    cluster.start("resourcemanager1", env={"HOWDAH_CRASH_AT": point})
    place = Place("/job", cluster)
    place.write("in", b"word\n")
    with place.spawn("wordcount", {}) as job:
        wait_until(lambda: "resourcemanager1" in cluster.stopped(), "the crash")
        cluster.start("resourcemanager1")
        assert "Launched map tasks=1\n" in job.communicate(timeout=60)[1]
    assert place.read() == b"word\t1\n"
    assert cluster.howdah("job", "-list", "all").text.startswith("Total jobs:1\n")


def test_a_job_outlives_its_submitter_and_a_crash_of_everything(
    new_cluster: ClusterFactory, markers: Path
) -> None:
    cluster = new_cluster(datanodes=1)
    place = Place("/job", cluster)
    place.write("in", b"hold\nword\n")
    with place.spawn(PROBES, {"probe.folder": str(markers)}) as job:
        wait_until(lambda: list(markers.glob("held-*")), "a task to hold")
        job.kill()
    cluster.restart()
    (markers / "go").touch()
    wait_until(lambda: place.names() == ["in", "out"], "the output")
    assert place.read() == b"word\n"
    wait_until(lambda: not place.dfs("-ls", ".staging").stdout, "the job's files to go")


def test_one_that_was_replaced_changes_nothing(new_cluster: ClusterFactory, scratch: Path) -> None:
    """A second ResourceManager that was started by mistake takes the state, as a successor does."""
    cluster = new_cluster(datanodes=1)
    own = [
        "-Dyarn.resourcemanager.address=127.0.0.1:0",
        "-Dyarn.resourcemanager.webapp.address=127.0.0.1:0",
        f"-Dhowdah.cluster.key.file={cluster.folder}/cluster.key",
    ]
    with HeldJob(cluster, scratch, "job") as job:
        job.await_running(1)
        before = cluster.names_in("/system/resourcemanager")
        with cluster.spawn("resourcemanager", *own) as rival:
            try:
                wait_until(lambda: cluster.names_in("/system/resourcemanager") != before, "the takeover")
                impatient = "-Dyarn.resourcemanager.connect.max-wait.ms=2s"
                assert cluster.howdah("job", impatient, "-kill", job.id, check=False).status == 255
            finally:
                rival.terminate()
        wait_until(lambda: "resourcemanager1" in cluster.stopped(), "the first one to exit")
        assert "has taken over" in cluster.log("resourcemanager1")
        cluster.start("resourcemanager1")
        assert job.finish()["Launched map tasks"] == 1


def test_a_job_outlasts_the_first_term_of_its_token(new_cluster: ClusterFactory, scratch: Path) -> None:
    cluster = new_cluster(datanodes=1, settings={"dfs.namenode.delegation.token.renew-interval": "5s"})
    with HeldJob(cluster, scratch, "job") as job:
        expiry = time.monotonic() + 6
        wait_until(lambda: time.monotonic() > expiry, "the first term to pass")
        job.finish()


def test_users_share_equally_however_many_jobs_they_run(
    new_cluster: ClusterFactory, scratch: Path, other_user: str
) -> None:
    cluster = new_cluster(datanodes=1, settings=node_of(cores=4, masters=3) | QUICK_PREEMPTION)
    with HeldJob(cluster, scratch, "first", maps=5) as first:
        first.await_running(4)
        with HeldJob(cluster, scratch, "second", maps=5) as second:
            second.await_running(2)
            with HeldJob(cluster, scratch, "other", maps=5, user=other_user) as other:
                for job, maps in ((other, 2), (first, 1), (second, 1)):
                    job.await_running(maps)
                # It ends while the others' tasks have not.
                for job in (other, second, first):
                    job.finish()
    history = json.loads(cluster.howdah("job", "-history", first.id, "-format", "json").text)
    assert history["taskSummary"]["map"]["successful"] == 5
    assert history["taskSummary"]["map"]["killed"] >= 3


def test_one_users_app_masters_make_way_for_another_users(
    new_cluster: ClusterFactory, scratch: Path, other_user: str
) -> None:
    once = {"mapreduce.am.max-attempts": "1"}
    cluster = new_cluster(datanodes=1, settings=node_of(cores=4, masters=2) | QUICK_PREEMPTION | once)
    with HeldJob(cluster, scratch, "first") as first, HeldJob(cluster, scratch, "second") as second:
        second.await_running(1)
        with HeldJob(cluster, scratch, "other", user=other_user) as other:
            for job in (other, second, first):
                job.finish()
    assert len(first.started()) == 1


def test_a_frozen_node_is_given_up_and_starts_afresh(new_cluster: ClusterFactory, scratch: Path) -> None:
    quick = {"yarn.nm.liveness-monitor.expiry-interval-ms": "4s", "mapreduce.am.max-attempts": "1"}
    cluster = new_cluster(datanodes=2, settings=node_of(cores=1, masters=1) | quick)
    with HeldJob(cluster, scratch, "job", maps=2) as job:
        job.await_running(2)
        with cluster.frozen("nodemanager1"):
            wait_until(lambda: "stopped answering" in cluster.log("resourcemanager1"), "the node to be lost")
            job.finish()
    wait_until(lambda: cluster.log("nodemanager1").count("registered") == 2, "the node to be back")
    assert "had given this node up" in cluster.log("nodemanager1")


def test_a_small_job_starts_while_large_ones_fill_the_app_masters_room(
    new_cluster: ClusterFactory, scratch: Path
) -> None:
    cluster = new_cluster(datanodes=1, settings=node_of(cores=2, masters=1) | QUICK_PREEMPTION)
    with HeldJob(cluster, scratch, "large", maps=10) as large:
        large.await_running(2)
        with HeldJob(cluster, scratch, "next", maps=10) as following:
            with HeldJob(cluster, scratch, "small") as small:
                small.finish()
            assert listed(cluster)[following.name]["State"] == "PREP"
            large.finish()
            following.finish()


def test_its_state_may_be_deleted_under_it(new_cluster: ClusterFactory, scratch: Path) -> None:
    cluster = new_cluster(datanodes=1)
    with HeldJob(cluster, scratch, "job") as job:
        job.await_running(1)
        cluster.dfs("-rm", "-r", "/system")
        assert "does not know" in job.result().stderr
        assert job.place.names() == ["in"]
        job.await_running(0)
    with HeldJob(cluster, scratch, "later") as later:
        later.finish()


@pytest.mark.parametrize(
    ("block", "unblock"),
    [("-safemode enter", "-safemode leave"), ("-setQuota 1 /system", "-clrQuota /system")],
    ids=["safe mode", "quota"],
)
def test_it_waits_while_its_state_cannot_be_written(
    new_cluster: ClusterFactory, scratch: Path, block: str, unblock: str
) -> None:
    cluster = new_cluster(datanodes=1)
    with HeldJob(cluster, scratch, "job") as job:
        job.await_running(1)
        cluster.howdah("dfsadmin", *block.split())
        cluster.restart("resourcemanager1")
        cluster.howdah("dfsadmin", *unblock.split())
        assert job.finish()["Launched map tasks"] == 1


def test_a_command_waits_for_an_election(new_cluster: ClusterFactory) -> None:
    cluster = new_cluster(datanodes=1, ha=True)
    cluster.write("/in", b"1\n")
    cluster.kill(cluster.active("resourcemanager"), cluster.active())
    cluster.howdah("example", "sort", "/in", "/out")
    assert cluster.read("/out/part-*") == b"1\t1\n"
