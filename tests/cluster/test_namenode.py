"""Formatting and starting a NameNode, and who it takes its callers to be."""

import socket
import stat
from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.harness.cluster import ClusterFactory
from tests.harness.lone_namenode import CRASH_POINT_STATUS, LoneNameNode


@pytest.fixture
def namenode(scratch: Path) -> Iterator[LoneNameNode]:
    with LoneNameNode(scratch) as lone:
        yield lone


def test_formatting_again_needs_force_and_a_stopped_namenode(namenode: LoneNameNode) -> None:
    assert "run `howdah namenode -format`" in namenode.refusal()
    assert not namenode.data.exists()
    namenode.format()
    key = namenode.conf / "cluster.key"
    assert [stat.S_IMODE(path.stat().st_mode) for path in (key, namenode.data)] == [0o600, 0o700]
    secret = key.read_bytes()

    namenode.start()
    namenode.dfs("-mkdir", "/kept")
    assert "in use by another daemon" in namenode.format("-force", check=False).stderr
    assert "in use by another daemon" in namenode.refusal()
    assert namenode.stop() == 0
    assert "add -force" in namenode.format(check=False).stderr
    namenode.start()
    assert namenode.names_in("/") == {"/kept"}

    namenode.stop()
    namenode.format("-force")
    namenode.start()
    assert namenode.names_in("/") == set()
    assert key.read_bytes() == secret


@pytest.mark.parametrize(
    ("name", "cause"), [("thesis.txt", "not empty"), ("current/VERSION", "Hadoop's data")]
)
def test_not_even_force_touches_a_foreign_folder(namenode: LoneNameNode, name: str, cause: str) -> None:
    file = namenode.data / name
    file.parent.mkdir(parents=True)
    file.write_text("precious")
    before = (sorted(namenode.data.rglob("*")), namenode.data.stat().st_ctime_ns)
    assert cause in namenode.format("-force", check=False).stderr
    assert cause in namenode.refusal()
    assert (sorted(namenode.data.rglob("*")), namenode.data.stat().st_ctime_ns) == before
    assert file.read_text() == "precious"


@pytest.mark.parametrize("point", ["folder-erasing", "log-rolling", "format-store-created"])
def test_a_format_that_was_cut_short_is_never_served(namenode: LoneNameNode, point: str) -> None:
    namenode.format()
    assert namenode.format("-force", env={"HOWDAH_CRASH_AT": point}, check=False).status == CRASH_POINT_STATUS
    assert "did not finish" in namenode.refusal()
    namenode.format()
    namenode.start()
    namenode.dfs("-mkdir", "/works")


def test_a_port_in_use_or_a_bad_setting_is_named(namenode: LoneNameNode) -> None:
    namenode.format()
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        address = f"127.0.0.1:{squatter.getsockname()[1]}"
        namenode.settings["dfs.namenode.rpc-address"] = address
        message = namenode.refusal()
    assert f"{address}: the port is in use" in message
    assert "dfs.namenode.rpc-address" in message
    namenode.settings["howdah.namenode.memory"] = "1k"
    assert "howdah.namenode.memory: 1024 is too small" in namenode.refusal()


def test_another_user_is_known_by_their_socket(new_cluster: ClusterFactory, other_user: str) -> None:
    cluster = new_cluster(1)
    cluster.dfs("-rm", "-r", "-skipTrash", "/user")
    assert (
        "Permission denied: user=nobody"
        in cluster.dfs("-mkdir", "/mine", user=other_user, check=False).stderr
    )
    cluster.dfs("-mkdir", "-p", f"/user/{other_user}", user=other_user)
    cluster.dfs("-put", "-", "file", stdin=b"text", user=other_user)
    owners = cluster.dfs("-stat", "%u", "/user", f"/user/{other_user}/file").text.split()
    assert owners == ["root", other_user]
