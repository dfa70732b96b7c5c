"""A ResourceManager stores no password, so its successor has to work them out."""

from pathlib import Path

from tests.harness.cluster import ClusterFactory
from tests.harness.waiting import wait_until
from tests.jobs.held_jobs import HeldJob, listed


def test_a_restart_keeps_the_jobs_of_a_retired_key_and_fails_those_of_a_revoked_one(
    new_cluster: ClusterFactory, scratch: Path
) -> None:
    cluster = new_cluster(1, {"yarn.am.liveness-monitor.expiry-interval-ms": "5000"})
    with HeldJob(cluster, scratch, "retired") as job:
        job.await_running(1)
        cluster.howdah("key", "rotate", "--copy", "true")
        cluster.restart("resourcemanager1")
        assert job.finish()["Launched map tasks"] == 1

    with HeldJob(cluster, scratch, "revoked") as job:
        job.await_running(1)
        cluster.stop("resourcemanager1")
        cluster.howdah("key", "replace", "--copy", "true")
        cluster.start("resourcemanager1")
        job.release()
        wait_until(lambda: listed(cluster, "all")[job.name]["State"] == "FAILED", "the job to fail")
    with HeldJob(cluster, scratch, "later") as job:
        job.finish()
