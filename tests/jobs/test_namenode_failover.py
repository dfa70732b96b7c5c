"""Jobs go on when the NameNode fails over or restarts."""

import contextlib
from pathlib import Path

import pytest

from tests.harness.cluster import Cluster, ClusterFactory
from tests.jobs.faulty import FaultyJob
from tests.jobs.places import PROBES, Place
from tests.jobs.test_execution import held_tasks


@pytest.mark.parametrize("fault", ["kill", "freeze"])
def test_no_task_fails_in_a_failover(ha_cluster: Cluster, scratch: Path, fault: str) -> None:
    place = Place(f"/job-{fault}", ha_cluster)
    place.write("in", b"before\nhold\nafter\n")
    with place.spawn(PROBES, {"probe.folder": str(scratch)}) as job:
        held_tasks(scratch)
        active = ha_cluster.active()
        if fault == "kill":
            ha_cluster.kill(active)
        with ha_cluster.frozen(active) if fault == "freeze" else contextlib.nullcontext():
            (scratch / "go").touch()
            progress = job.communicate(timeout=120)[1]
    assert job.returncode == 0, progress
    assert "Failed" not in progress
    assert place.read() == b"after\nbefore\n"


def test_tasks_that_start_while_the_namenode_is_down_wait_for_it(
    new_cluster: ClusterFactory, scratch: Path
) -> None:
    """Each node runs a reducer, so at least one has yet to fetch the job's files."""
    cluster = new_cluster(settings={"yarn.nodemanager.resource.cpu-vcores": "1"})
    settings = {"mapreduce.job.reduces": "3", "mapreduce.reduce.maxattempts": "1"}
    job = FaultyJob(Place("/job", cluster), scratch, ["emit 100\nhold"], settings)
    with job.running():
        job.await_one("held-*")
        cluster.kill("namenode1")
        (job.markers / "go").touch()
        job.await_one("ran-reduce*")
        cluster.start("namenode1")
        job.finish()
    job.verify(1, 100)
