"""`howdah cluster start | stop | status`"""

import contextlib
import getpass
import os
import shutil
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.harness import network
from tests.harness.cluster import Cluster, ClusterFactory, address_of
from tests.harness.ports import BLOCK_PORTS, BLOCKS
from tests.harness.programs import HOWDAH, Argument, run


def refusal(verb: str, cluster: Cluster, *arguments: Argument) -> str:
    result = run(HOWDAH, "cluster", verb, "--dir", cluster.folder, *arguments, check=False)
    assert result.status == 1, result.stderr
    return result.stderr


def processes_of(cluster: Cluster) -> list[str]:
    commands = [process / "cmdline" for process in Path("/proc").glob("[0-9]*")]
    return run("grep", "-lsF", "-f-", *commands, stdin=bytes(cluster.conf), check=False).text.split()


def test_a_new_cluster_is_ready_and_reports_itself(cluster: Cluster) -> None:
    nodes = cluster.nodes()
    assert {name: node.state for name, node in nodes.items()} == {
        "namenode1": "active",
        "secondarynamenode1": "running",
        "resourcemanager1": "active",
    } | {f"{role}{number}": "running" for role in ("datanode", "nodemanager") for number in (1, 2, 3)}
    for node in nodes.values():
        assert node.role.encode() in Path(f"/proc/{node.pid}/cmdline").read_bytes().split(b"\0")
        assert address_of(node.rpc)[0] == "127.0.0.1"
    assert (
        cluster.dfs("-stat", "%a %u", "/tmp", ".").text
        == f"1777 {getpass.getuser()}\n755 {getpass.getuser()}\n"
    )
    table = run(HOWDAH, "cluster", "status", "--dir", cluster.folder).text
    assert all(str(node.pid) in table for node in nodes.values())


def test_only_the_configuration_is_open_to_others(new_cluster: ClusterFactory) -> None:
    cluster = new_cluster.unstarted()
    run("sh", "-c", 'umask 077; "$0" cluster start --dir "$1" --port 0 --datanodes 1', HOWDAH, cluster.folder)
    assert cluster.folder.stat().st_mode & 0o005 == 0o005
    assert all(path.stat().st_mode & 0o004 for path in cluster.conf.iterdir())
    assert [path.name for path in cluster.folder.iterdir() if path.stat().st_mode & 0o066] == ["conf"]


def test_start_fills_in_what_is_not_running(new_cluster: ClusterFactory) -> None:
    cluster = new_cluster(datanodes=2)
    cluster.write("/tmp/file", b"kept")
    before = cluster.nodes()
    cluster.stop("datanode2")
    cluster.kill("namenode1")
    assert cluster.stopped() == ["namenode1", "datanode2"]
    cluster.start("namenode1")
    assert cluster.stopped() == ["datanode2"]
    cluster.start()
    after = cluster.nodes()
    assert [name for name in after if after[name].pid != before[name].pid] == ["namenode1", "datanode2"]
    assert [node.rpc for node in after.values()] == [node.rpc for node in before.values()]
    assert cluster.read("/tmp/file") == b"kept"
    cluster.write("/tmp/new", b"written at once")

    assert "cannot shrink" in refusal("start", cluster, "--datanodes", 1)
    assert "has port" in refusal("start", cluster, "--port", 1)
    assert "datanode1, datanode2" in refusal("stop", cluster, "datanode9")
    cluster.start(datanodes=3)
    assert cluster.nodes()["datanode3"].state == "running"


def test_stop_ends_every_process_and_clients_say_so(new_cluster: ClusterFactory) -> None:
    cluster = new_cluster(datanodes=1)
    assert len(processes_of(cluster)) >= len(cluster.nodes())
    frozen = cluster.nodes()["datanode1"].pid
    assert frozen is not None
    os.kill(frozen, signal.SIGSTOP)
    cluster.stop()
    assert processes_of(cluster) == []
    cluster.stop()
    result = cluster.dfs("-ls", "/", check=False, timeout=20)
    assert result.status == 1
    assert cluster.nodes()["namenode1"].rpc in result.stderr
    assert "howdah cluster" in result.stderr


def test_starts_at_once_make_one_cluster(new_cluster: ClusterFactory) -> None:
    cluster = new_cluster.unstarted()
    command: list[Argument] = [
        HOWDAH,
        "cluster",
        "start",
        "--dir",
        cluster.folder,
        "--port",
        0,
        "--datanodes",
        1,
    ]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: run(*command), range(4)))
    assert cluster.stopped() == []
    cluster.write("/tmp/file", b"x")
    cluster.stop()
    assert processes_of(cluster) == []


def test_clusters_take_blocks_of_ports_that_are_wholly_free(scratch: Path) -> None:
    if reason := network.why_unavailable():
        pytest.skip(reason)
    chosen = set(BLOCKS[::20])
    with network.Network([]), contextlib.ExitStack() as stack:
        for first in set(BLOCKS) - chosen:
            any_of_its_ports = first + first // BLOCK_PORTS % BLOCK_PORTS
            stack.enter_context(socket.create_server(("127.0.0.1", any_of_its_ports)))
        factory = stack.enter_context(ClusterFactory(scratch))
        clusters = [factory.unstarted() for _ in range(4)]
        with ThreadPoolExecutor(len(clusters)) as pool:
            list(pool.map(lambda cluster: cluster.start(datanodes=1), clusters))
        blocks = [
            {address_of(node.rpc)[1] // BLOCK_PORTS * BLOCK_PORTS for node in cluster.nodes().values()}
            for cluster in clusters
        ]
    assert [len(own) for own in blocks] == [1] * len(clusters)
    assert len(set.union(*blocks) & chosen) == len(clusters)


def test_a_port_in_use_is_named_and_nothing_is_left_running(new_cluster: ClusterFactory) -> None:
    cluster = new_cluster.unstarted()
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        port = squatter.getsockname()[1]
        message = refusal("start", cluster, "--port", port)
    assert f"{port}: the port is in use" in message
    assert "--port" in message

    cluster.start(datanodes=2)
    cluster.stop()
    with socket.create_server(address_of(cluster.nodes()["datanode2"].rpc)):
        assert "datanode2" in refusal("start", cluster)
    assert processes_of(cluster) == []


def test_a_daemon_that_fails_is_quoted_and_its_setting_not_kept(new_cluster: ClusterFactory) -> None:
    cluster = new_cluster.unstarted()
    assert '"often"' in refusal(
        "start", cluster, "--port", 0, "--datanodes", 1, "-D", "dfs.heartbeat.interval=often"
    )
    assert processes_of(cluster) == []
    cluster.start()
    cluster.write("/tmp/file", b"x")


@pytest.mark.parametrize("name", ["notes.txt", "conf/core-site.xml", "current/VERSION"])
def test_a_foreign_folder_is_refused_untouched(new_cluster: ClusterFactory, name: str) -> None:
    cluster = new_cluster.unstarted()
    (cluster.folder / name).parent.mkdir(parents=True)
    (cluster.folder / name).write_text("mine")
    listing = run("ls", "-lAR", "--full-time", cluster.folder).text
    assert "untouched" in refusal("start", cluster, "--port", 0)
    assert "no cluster" in refusal("stop", cluster)
    assert "no cluster" in refusal("status", cluster)
    assert run("ls", "-lAR", "--full-time", cluster.folder).text == listing


def test_a_lost_plan_never_leads_to_formatting(new_cluster: ClusterFactory) -> None:
    cluster = new_cluster(datanodes=1)
    cluster.write("/tmp/file", b"kept")
    cluster.stop()
    plan = cluster.folder / "cluster.json"
    saved = plan.read_bytes()
    plan.write_bytes(saved[:20])
    assert "damaged" in refusal("start", cluster, "--port", 0)
    plan.unlink()
    assert "cluster.json" in refusal("start", cluster, "--port", 0)
    plan.write_bytes(saved)
    cluster.start()
    assert cluster.read("/tmp/file") == b"kept"


def test_the_default_cluster_needs_no_options(new_cluster: ClusterFactory, scratch: Path) -> None:
    cluster = new_cluster.unstarted(scratch / ".local/share/howdah/cluster")
    run(HOWDAH, "cluster", "start", "--port", 0, "--datanodes", 1, env={"HOME": str(scratch)})
    if Path("/etc/howdah").exists():
        pytest.skip("this machine has a configuration in /etc/howdah")
    run(HOWDAH, "dfs", "-put", "-", "file", stdin=b"x", env={"HOME": str(scratch)})
    assert cluster.read("file") == b"x"


def test_an_ordinary_user_can_run_a_cluster(new_cluster: ClusterFactory, other_user: str) -> None:
    cluster = new_cluster.unstarted()
    cluster.folder.mkdir()
    shutil.chown(cluster.folder, other_user)
    cluster.start(datanodes=1, user=other_user)
    cluster.dfs("-put", "-", "file", stdin=b"x", user=other_user)
    assert cluster.dfs("-stat", "%u", f"/user/{other_user}/file").text == f"{other_user}\n"
    assert f"belongs to {other_user}" in refusal("start", cluster)
