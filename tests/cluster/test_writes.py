"""Append, flush, truncate, leases and pipeline recovery, through the client library."""

import contextlib
import os
import random
import signal
import threading
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.harness.cluster import Cluster, ClusterFactory, address_of, defines
from tests.harness.driver import DRIVER, CallFailed, Driver
from tests.harness.powercut import Disk
from tests.harness.waiting import wait_until

MIB = 1 << 20
TCP_ESTABLISHED = "01"


@pytest.fixture(scope="module")
def client() -> Iterator[Driver]:
    with Driver() as driver:
        yield driver


def pipeline_of(cluster: Cluster, writer: Driver) -> list[str]:
    """Follows the connections from a writer whose block is the first that the cluster has seen."""
    nodes = {address_of(node.data)[1]: node for node in cluster.nodes().values() if node.data}
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    ports = {f"socket:[{row[9]}]": int(row[2][-4:], 16) for row in rows if row[3] == TCP_ESTABLISHED}
    names: list[str] = []
    pid: int | None = writer.process.pid
    while len(names) < 3:
        sockets = (Path(os.path.realpath(link)).name for link in Path(f"/proc/{pid}/fd").iterdir())
        (node,) = (nodes[ports[socket]] for socket in sockets if ports.get(socket) in nodes)
        names.append(node.name)
        pid = node.pid
    return names


def copies_of(cluster: Cluster, data: bytes) -> int:
    return sum(file.read_bytes() == data for file in cluster.folder.glob("datanode*/replicas/*/*.data"))


def any_size(chance: random.Random) -> int:
    return chance.choice([chance.randrange(most) for most in (4, 700, 700, 70_000, 600_000)] + [512, 65536])


class AnyClient:
    """What must hold for Hadoop's client too: tests/interop runs these with another `client`."""

    def test_random_steps_match_a_model(
        self, cluster: Cluster, folder: str, client: Driver, seed: int
    ) -> None:
        chance = random.Random(seed)
        uri = f"{cluster.uri}{folder}/f"
        model = b""
        client.create(uri, model)
        for _ in range(25):
            if chance.random() < 0.3:
                length = chance.choice([max(0, len(model) - any_size(chance)), len(model) // MIB * MIB])
                client("truncate", uri, length)
                model = model[:length]
            else:
                client("append", uri)
                for then in [*chance.choices([None, "flush", "sync"], k=chance.randrange(4)), "close"]:
                    data = chance.randbytes(-len(model) % MIB if chance.random() < 0.05 else any_size(chance))
                    client.write(uri, data, then)
                    model += data
                    assert then not in ("flush", "sync") or client.read(uri) == model
            assert client.read(uri) == model
        assert cluster.read(f"{folder}/f") == model

    @pytest.mark.parametrize(("position", "datanodes"), [(0, 3), (1, 3), (2, 3), (0, 4), (1, 4), (2, 4)])
    def test_a_write_goes_on_when_a_datanode_dies(
        self, new_cluster: ClusterFactory, client: Driver, seed: int, position: int, datanodes: int
    ) -> None:
        cluster = new_cluster(datanodes=datanodes)
        uri, data = f"{cluster.uri}/f", random.Random(seed).randbytes(3 * MIB)
        client.create(uri, data[:300_001], "flush", block_size=8 * MIB)
        victim = pipeline_of(cluster, client)[position]
        client.write(uri, data[300_001:MIB])
        cluster.kill(victim)
        client.write(uri, data[MIB:], "flush")
        assert copies_of(cluster, data) == datanodes - 1
        client("close", uri)
        assert client.read(uri) == data

        # The replica that was left behind is never taken for the block.
        others = [name for name, node in cluster.nodes().items() if node.data and name != victim]
        cluster.kill(*others)
        cluster.start(victim)
        assert cluster.dfs("-cat", "/f", check=False).status != 0

    def test_a_close_goes_on_when_a_datanode_dies(self, new_cluster: ClusterFactory, client: Driver) -> None:
        cluster = new_cluster(datanodes=4)
        uri = f"{cluster.uri}/f"
        client.create(uri, b"flushed", "flush")
        cluster.kill(pipeline_of(cluster, client)[2])
        client("close", uri)
        assert client.read(uri) == b"flushed"

    @pytest.mark.parametrize("size", [1000, 100_001])
    def test_append_after_a_restart_and_without_a_datanode(
        self, new_cluster: ClusterFactory, client: Driver, seed: int, size: int
    ) -> None:
        cluster = new_cluster(datanodes=4)
        uri, data = f"{cluster.uri}/f", random.Random(seed).randbytes(size + 200_000)
        client.create(uri, data[:size])
        cluster.restart()
        with contextlib.suppress(CallFailed):
            client.read(uri)  # Hadoop's client fails the call that finds its connection closed.
        client.append(uri, data[size : size + 10])
        holder = client("holders", uri).split()[0]
        cluster.kill(*(name for name, node in cluster.nodes().items() if node.data == holder))
        client.append(uri, data[size + 10 :])
        assert client.read(uri) == data
        wait_until(lambda: copies_of(cluster, data) == 3, "three replicas")

    def test_a_writer_that_lost_its_lease_gets_an_error(
        self, cluster: Cluster, folder: str, client: Driver
    ) -> None:
        uri = f"{cluster.uri}{folder}/f"
        client.create(uri, b"t1\nt2\n", "flush")
        with Driver() as other:
            with pytest.raises(CallFailed):
                other("append", uri)
            other("recover", uri)
            other.append(uri, b"t3\n")
        with pytest.raises(CallFailed):
            client.write(uri, b"late\n", "flush")
        assert client.read(uri) == b"t1\nt2\nt3\n"


class TestOurClient(AnyClient):
    pass


def test_the_file_of_a_killed_writer_reads_at_once_and_takes_an_append(
    new_cluster: ClusterFactory, client: Driver
) -> None:
    cluster = new_cluster(settings={"howdah.namenode.lease.soft.limit": "1s"})
    uri = f"{cluster.uri}/f"
    with Driver() as writer:
        writer.create(uri, b"t1\nt2\n", "flush")
        cluster.kill()
    cluster.start()
    assert cluster.read("/f") == b"t1\nt2\n"

    def opens() -> bool:
        try:
            return client("append", uri) == ""
        except CallFailed:
            return False

    wait_until(opens, "the soft limit to pass", timeout=50)
    client.write(uri, b"t3\n", "close")
    assert cluster.read("/f") == b"t1\nt2\nt3\n"


@pytest.mark.parametrize("size", [1000, 100_001])
def test_a_power_cut_during_an_append_spoils_nothing_that_was_closed_or_synced(
    new_cluster: ClusterFactory, disk: Disk, client: Driver, seed: int, size: int
) -> None:
    cluster = new_cluster(datanodes=1, folder=disk.folder / "cluster")
    data = random.Random(seed).randbytes(size + 500_000)
    kept = {f"{cluster.uri}/closed": size, f"{cluster.uri}/synced": size + 100}
    with Driver() as writer:
        for uri, length in kept.items():
            writer.create(uri, data[:size])
            writer.append(uri, data[size:length], "sync" if length > size else "flush")
        for uri, length in kept.items():
            writer.write(uri, data[length : length + 7], "flush")
            writer.write(uri, data[length + 7 :], "flush")
        disk.cut()
        cluster.kill()
    disk.restore()
    cluster.start()
    for uri, length in kept.items():
        client("recover", uri)
        found = client.read(uri)
        assert len(found) >= length
        assert data.startswith(found)
        client.append(uri, data[len(found) :])
        assert client.read(uri) == data


def test_appends_go_on_while_datanodes_come_and_go(
    new_cluster: ClusterFactory, client: Driver, seed: int
) -> None:
    chance = random.Random(seed)
    cluster = new_cluster(datanodes=4)
    uri, model = f"{cluster.uri}/f", b"start"
    client.create(uri, model, "flush")
    for _ in range(12):
        victim = f"datanode{chance.randint(1, 4)}"
        pieces = [chance.randbytes(any_size(chance)) for _ in range(4)]
        with ThreadPoolExecutor() as pool:
            pool.submit(chance.choice([cluster.kill, cluster.stop]), victim)
            for piece in pieces:
                client.write(uri, piece, chance.choice([None, "flush", "sync"]))
        client("close", uri)
        model += b"".join(pieces)
        assert client.read(uri) == model
        cluster.start()
        wait_until(lambda: len(client("holders", uri).split()) >= 3, "three replicas")
        client("append", uri)
    client("close", uri)
    assert client.read(uri) == model


def test_a_crash_during_a_truncation(new_cluster: ClusterFactory, client: Driver, seed: int) -> None:
    cluster = new_cluster(datanodes=1)
    uri, data = f"{cluster.uri}/f", random.Random(seed).randbytes(300_000)
    client.create(uri, data)
    cluster.kill("datanode1")
    cluster.start("datanode1", env={"HOWDAH_CRASH_AT": "datanode-before-cut"})
    with ThreadPoolExecutor() as pool:
        truncation = pool.submit(client, "truncate", uri, 100_001)
        wait_until(lambda: "datanode1" in cluster.stopped(), "the crash")
        cluster.start()
        truncation.result()
    assert copies_of(cluster, data[:100_001]) == 1
    assert client.read(uri) == data[:100_001]


def test_readers_beside_an_appender(cluster: Cluster, folder: str, client: Driver, seed: int) -> None:
    uri, data = f"{cluster.uri}{folder}/f", random.Random(seed).randbytes(90_000)
    client.create(uri, data[:60_000])
    done = threading.Event()

    def keep_reading(route: str) -> None:
        while not done.is_set():
            result = cluster.dfs(*defines({"howdah.client.read.local": route}), "-cat", uri)
            assert not result.stderr
            assert len(result.stdout) >= 60_000
            assert data.startswith(result.stdout)

    with ThreadPoolExecutor() as pool:
        readers = [pool.submit(keep_reading, route) for route in ("true", "false")]
        try:
            for start in range(60_000, len(data), 300):
                client.append(uri, data[start : start + 100], "flush")
                client.write(uri, data[start + 100 : start + 300], "close")
        finally:
            done.set()
        for reader in readers:
            reader.result()


def test_an_append_keeps_the_kind_of_checksum(
    cluster: Cluster, folder: str, client: Driver, seed: int
) -> None:
    uri, data = f"{cluster.uri}{folder}/f", random.Random(seed).randbytes(300_000)
    cluster.write(uri, data[:1500], {"dfs.checksum.type": "CRC32", "dfs.bytes-per-checksum": "1024"})
    client.append(uri, data[1500:])
    assert client.read(uri) == data
    assert client("checksum", uri, "COMPOSITE_CRC") == f"COMPOSITE-CRC32 {zlib.crc32(data):08x}"


@pytest.mark.parametrize("position", [0, 1, 2])
def test_a_write_goes_on_when_a_datanode_freezes(new_cluster: ClusterFactory, position: int) -> None:
    cluster = new_cluster(settings={"dfs.client.socket-timeout": "2s"})
    uri = f"{cluster.uri}/f"
    with Driver(DRIVER, cluster.conf) as writer:
        writer.create(uri, b"before ", "flush")
        frozen = cluster.nodes()[pipeline_of(cluster, writer)[position]]
        assert frozen.pid is not None
        os.kill(frozen.pid, signal.SIGSTOP)
        try:
            writer.write(uri, b"after", "close")
        finally:
            cluster.kill(frozen.name)
        assert frozen.data not in writer("holders", uri).split()
        assert writer.read(uri) == b"before after"


def test_concat_replication_summary_and_attributes(cluster: Cluster, folder: str, client: Driver) -> None:
    first, second = (f"{cluster.uri}{folder}/{name}" for name in "ab")
    client.create(first, b"1234")
    client.create(second, b"567")
    client("concat", first, second)
    client.append(first, b"89")
    assert client.read(first) == b"123456789"
    assert client("checksum", first, "COMPOSITE_CRC") == "COMPOSITE-CRC32C e3069283"  # The CRC's check value.
    client("setrep", first, 2)
    assert client("summary", cluster.uri + folder) == "1 1 9 18"

    client("setattr", first, "user.colour", "red")
    client("setattr", first, "USER.shape", "round")
    assert client("attrs", first) == "user.colour=red user.shape=round"
    client("removeattr", first, "user.colour")
    assert client("attrs", first) == "user.shape=round"
    with pytest.raises(CallFailed, match="not the name of an attribute"):
        client("setattr", first, "colour", "red")
