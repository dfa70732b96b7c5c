"""A DataNode answers bad requests and bad set-ups with a reason, and harms nothing."""

import random
import socket
from pathlib import Path

import pytest

from tests.harness.cluster import Cluster, ClusterFactory, address_of, defines

READ, WRITE = b"\x00\x1c\x51", b"\x00\x1c\x50"


def delimited(message: bytes) -> bytes:
    assert len(message) < 128
    return bytes([len(message)]) + message


def field(number: int, value: bytes | int) -> bytes:
    if isinstance(value, int):
        return bytes([number << 3, value])
    return bytes([number << 3 | 2]) + delimited(value)


def requests(token: bytes) -> list[bytes]:
    block = field(1, b"pool") + field(2, 1) + field(3, 1)
    header = field(1, field(1, field(1, block) + token) + field(2, b"test"))
    create = field(4, 6) + b"".join(field(number, 0) for number in (5, 6, 7, 8))
    return [
        READ + delimited(header + field(2, 0) + field(3, 1)),
        WRITE + delimited(header + create + field(9, field(1, 2) + field(2, 64))),
    ]


def ask(address: tuple[str, int], request: bytes) -> bytes:
    with socket.create_connection(address, timeout=30) as connection:
        connection.sendall(request)
        connection.shutdown(socket.SHUT_WR)
        return connection.makefile("rb").read()


@pytest.fixture
def data_port(cluster: Cluster) -> tuple[str, int]:
    return address_of(str(cluster.nodes()["datanode1"].data))


def test_reads_and_writes_need_a_genuine_token(data_port: tuple[str, int]) -> None:
    for request in requests(token=b""):
        assert b"no block token" in ask(data_port, request)
    identifier = field(1, 127) + field(4, b"pool") + field(5, 1) + field(6, 1) + field(6, 2)
    forged = field(2, field(1, identifier) + field(2, bytes(32)) + field(3, b"") + field(4, b""))
    for request in requests(forged):
        assert b"not signed with this cluster's key" in ask(data_port, request)


@pytest.mark.parametrize(
    ("frame", "reason"),
    [
        (b"GET / HTTP/1.1\r\n\r\n", b"data port"),
        (b"\xde\xad\xbe\xef", b"without SASL"),
        (b"\x00\x1c\x5a\x00", b"operation 90 is not supported"),
        (READ + b"\xff\xff\xff\xff\x07", b"the limit is"),
        (READ + b"\xff" * 12, b"malformed length"),
        (WRITE + delimited(b"rubbish"), b"malformed"),
    ],
)
def test_a_malformed_frame_gets_a_reason(data_port: tuple[str, int], frame: bytes, reason: bytes) -> None:
    assert reason in ask(data_port, frame)


def test_mangled_requests_do_no_harm(
    cluster: Cluster, folder: str, data_port: tuple[str, int], seed: int
) -> None:
    chance = random.Random(seed)
    for _ in range(300):
        request = bytearray(chance.choice(requests(token=b"")))
        request[chance.randrange(len(request))] = chance.randrange(256)
        ask(data_port, bytes(request[: chance.choice([len(request), chance.randrange(len(request))])]))
    cluster.write(f"{folder}/f", b"still here")
    assert cluster.read(f"{folder}/f") == b"still here"


def refusal(cluster: Cluster, folder: Path, settings: dict[str, str] | None = None) -> str:
    """Why one more DataNode, in `folder`, does not start."""
    own = {
        "dfs.datanode.data.dir": str(folder),
        "dfs.datanode.address": "127.0.0.1:0",
        "howdah.cluster.key.file": str(cluster.folder / "cluster.key"),
        "dfs.datanode.ipc.address": "127.0.0.1:0",
    }
    result = cluster.howdah("datanode", *defines(own | (settings or {})), check=False, timeout=30)
    assert result.status != 0
    return result.stderr


def test_a_folder_of_someone_else_is_left_untouched(cluster: Cluster, scratch: Path) -> None:
    (scratch / "current").mkdir()
    (scratch / "current/VERSION").write_text("storageType=DATA_NODE\n")
    assert str(scratch) in refusal(cluster, scratch)
    assert sorted(path.name for path in scratch.rglob("*")) == ["VERSION", "current"]


def test_a_port_in_use_names_its_setting(cluster: Cluster, scratch: Path) -> None:
    taken = str(cluster.nodes()["datanode1"].data)
    error = refusal(cluster, scratch / "data", {"dfs.datanode.address": taken})
    assert taken in error
    assert "dfs.datanode.address" in error


def test_a_volume_of_another_cluster_keeps_its_replicas(
    cluster: Cluster, new_cluster: ClusterFactory
) -> None:
    other = new_cluster(datanodes=1)
    other.write("/f", bytes(100_000))
    other.stop()
    assert "cannot join the NameNode" in refusal(cluster, Path(str(other.nodes()["datanode1"].dir)))
    other.start()
    assert other.read("/f") == bytes(100_000)
