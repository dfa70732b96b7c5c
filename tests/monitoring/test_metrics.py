"""/metrics and /healthz."""

from pathlib import Path

import pytest

from tests.harness import network
from tests.harness.cluster import Cluster, ClusterFactory
from tests.harness.metrics import await_health, await_sample, get, samples
from tests.harness.programs import run
from tests.harness.raw_rpc import RawClient, Refused
from tests.harness.web import Reply, fetch
from tests.jobs.held_jobs import HeldJob


def total(cluster: Cluster, role: str, family: str) -> float:
    names = [name for name, node in cluster.nodes().items() if node.role == role]
    pairs = [pair for name in names for pair in samples(cluster, name).items()]
    return sum(value for series, value in pairs if series.partition("{")[0] == family)


def test_every_daemon_is_healthy_and_clean_under_promtool(cluster: Cluster, folder: str) -> None:
    cluster.write(f"{folder}/file", bytes(1 << 20))
    for name, node in cluster.nodes().items():
        await_health(cluster, name)
        checked = run("promtool", "check", "metrics", stdin=get(cluster, name, "/metrics").body)
        assert not checked.stdout + checked.stderr.encode()
        figures = samples(cluster, name)
        assert all(series.startswith("howdah_") for series in figures)
        assert any(series.startswith(f'howdah_daemon_info{{role="{node.role}"') for series in figures)
        assert figures["howdah_process_resident_memory_bytes"] > 1 << 20
        has_store = node.role in ("namenode", "secondarynamenode", "datanode")
        assert (figures["howdah_process_store_memory_bytes"] > 0) == has_store
        assert 3 < figures["howdah_process_open_fds"] < figures["howdah_process_max_fds"]


def test_calls_are_counted_and_callers_add_no_labels(cluster: Cluster, folder: str) -> None:
    cluster.write(f"{folder}/file", b"x")
    before = samples(cluster, "namenode1")
    with RawClient(cluster.nodes()["namenode1"].rpc) as call:
        for number in range(20):
            call("isFileClosed", {1: f"{folder}/file"})
            for method in ("isFileClosed", f"invented{number}"):
                with pytest.raises(Refused):
                    call(method, {1: f"{folder}/absent"})
    after = samples(cluster, "namenode1")

    def rise(series: str) -> float:
        return after[series] - before.get(series, 0)

    assert rise('howdah_rpc_call_duration_seconds_count{method="isFileClosed"}') == 40
    assert rise('howdah_rpc_call_duration_seconds_bucket{method="isFileClosed",le="+Inf"}') == 40
    assert rise('howdah_rpc_call_duration_seconds_sum{method="isFileClosed"}') > 0
    assert rise('howdah_rpc_call_failures_total{method="isFileClosed"}') == 20
    assert rise('howdah_rpc_call_failures_total{method="other"}') == 20
    assert after['howdah_rpc_calls_waiting{method="isFileClosed"}'] == 0
    assert not [series for series in after if "invented" in series]


def test_bytes_and_jobs_are_counted(new_cluster: ClusterFactory, scratch: Path) -> None:
    cluster = new_cluster(datanodes=2, folder=scratch / 'a "quoted" \\ folder')
    size = 3 << 20
    cluster.write("/file", bytes(size))
    cluster.dfs("-D", "howdah.client.read.local=false", "-cat", "/file")
    assert total(cluster, "datanode", "howdah_datanode_written_bytes_total") // size == 2
    assert total(cluster, "datanode", "howdah_datanode_read_bytes_total") // size == 1
    assert total(cluster, "datanode", "howdah_datanode_sync_duration_seconds_count") >= 2
    run("promtool", "check", "metrics", stdin=get(cluster, "datanode1", "/metrics").body)

    with HeldJob(cluster, scratch, "held") as job:
        job.await_running(1)
        await_sample(cluster, "resourcemanager1", 'howdah_resourcemanager_jobs{state="running"}', 1)
        assert samples(cluster, "resourcemanager1")["howdah_resourcemanager_used_cores"] >= 1
        assert total(cluster, "nodemanager", "howdah_nodemanager_containers") >= 2
        job.finish()
    await_sample(
        cluster, "resourcemanager1", 'howdah_resourcemanager_ended_jobs_total{outcome="succeeded"}', 1
    )
    assert total(cluster, "nodemanager", "howdah_nodemanager_shuffled_bytes_total") > 0


def test_health_follows_the_masters(new_cluster: ClusterFactory) -> None:
    cluster = new_cluster(datanodes=1)
    cluster.kill("namenode1")
    await_health(cluster, "resourcemanager1", "cannot store the state of jobs")
    cluster.kill("resourcemanager1")
    await_health(cluster, "datanode1", "out of touch with the NameNode")
    await_health(cluster, "nodemanager1", "out of touch with the ResourceManager")
    await_health(cluster, "secondarynamenode1", "follows no active NameNode")
    assert samples(cluster, "datanode1")["howdah_healthy"] == 0
    cluster.start()
    for name in cluster.nodes():
        await_health(cluster, name)


def test_roles_and_lag_under_ha(ha_cluster: Cluster) -> None:
    active = ha_cluster.active()
    (standby,) = {"namenode1", "namenode2"} - {active}
    await_health(ha_cluster, standby)
    assert samples(ha_cluster, standby)["howdah_namenode_active"] == 0
    await_sample(ha_cluster, active, f'howdah_ha_member_in_sync{{member="{standby}"}}', 1)
    assert total(ha_cluster, "resourcemanager", "howdah_resourcemanager_active") == 1

    ha_cluster.kill(standby)
    ha_cluster.dfs("-mkdir", "/a", "/b", "/c")
    figures = samples(ha_cluster, active)
    assert figures["howdah_namenode_active"] == figures["howdah_healthy"] == 1
    assert figures[f'howdah_ha_member_in_sync{{member="{standby}"}}'] == 0
    assert figures[f'howdah_ha_member_lag_edits{{member="{standby}"}}'] > 0

    ha_cluster.kill("secondarynamenode1")
    await_health(ha_cluster, active, "unhealthy")


def test_other_hosts_need_the_token(new_cluster: ClusterFactory) -> None:
    if reason := network.why_unavailable():
        pytest.skip(reason)
    with network.Network([]):
        # Only loopback's addresses make a caller known.
        run("ip", "address", "add", "10.9.8.7/32", "dev", "lo")
        cluster = new_cluster(datanodes=1)
        stranger = new_cluster(datanodes=1)
        stranger.stop()

        def ask(name: str, path: str, credentials: str = "") -> Reply:
            fields = {"Authorization": credentials} if credentials else {}
            return fetch("GET", f"http://{cluster.nodes()[name].http}{path}", None, fields, "10.9.8.7")

        good, foreign = ("Bearer " + one.howdah("metrics-token").text.strip() for one in (cluster, stranger))
        for name in cluster.nodes():
            await_health(cluster, name)
            assert ask(name, "/healthz").body == b"ok\n"
            assert ask(name, "/metrics", good).status == 200
            for wrong in (
                "",
                "Bearer",
                foreign,
                good[:-1],
                good[:-2],
                good + "00",
                good.replace("Bearer", "Basic"),
            ):
                refusal = ask(name, "/metrics", wrong)
                assert (refusal.status, b"metrics-token" in refusal.body) == (401, True)

        cluster.stop("nodemanager1")
        cluster.start("nodemanager1", settings={"howdah.metrics.open": "true"})
        cluster.kill("namenode1")
        await_health(cluster, "datanode1", "out of touch")
        assert ask("datanode1", "/healthz").body == b"unhealthy\n"
        assert b"out of touch" in ask("datanode1", "/healthz", good).body
        assert ask("datanode1", "/metrics", good).status == ask("nodemanager1", "/metrics").status == 200
