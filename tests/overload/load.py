"""Clients that ask too much of a test's own cluster, and an honest one beside them."""

import contextlib
import os
import socket
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import Self

from tests.bench.processes import Meter
from tests.harness.cluster import Cluster, address_of
from tests.harness.raw_rpc import CONTEXT_CALL, PROTOCOL, Fields, RawClient, frame

IS_FULL = os.environ.get("HOWDAH_OVERLOAD") == "full"
PATIENCE = 120
MIB = 1 << 20
# What a connection of the user `greedy` opens with.
LOGIN = b"hrpc\x09\0\0" + frame(b"", CONTEXT_CALL, {2: {1: "greedy"}})
READ_BLOCK = b"\x00\x1c\x51"


def size(usual: int, full: int) -> int:
    return full if IS_FULL else usual


def call(method: str, request: Fields) -> bytes:
    return frame(b"", 1, {1: method, 2: PROTOCOL, 3: 1}, request)


def namenode_of(cluster: Cluster) -> str:
    return cluster.nodes()["namenode1"].rpc


def meter_of(cluster: Cluster, name: str) -> Meter:
    pid = cluster.nodes()[name].pid
    assert pid is not None
    return Meter(pid)


def fill_greedy_folder(cluster: Cluster, name_length: int) -> None:
    """With as many entries as a page of a listing has."""
    with RawClient(namenode_of(cluster)) as client:
        for number in range(1000):
            client.send("mkdirs", {1: f"/greedy/{number:0{name_length}}", 2: {1: 0o755}, 3: 1})
        for _ in range(1000):
            client.receive()


class Crowd:
    """Connections to one port. Use it in a `with`."""

    def __init__(self, address: str) -> None:
        self._address = address_of(address)
        self.sockets: list[socket.socket] = []

    def add(self, count: int, opening: bytes) -> None:
        """Each sends `opening`, or as much as the server lets it, and reads nothing."""
        for _ in range(count):
            peer = socket.socket()
            self.sockets.append(peer)
            peer.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            peer.settimeout(PATIENCE)
            with contextlib.suppress(ConnectionError):
                peer.connect(self._address)
                peer.sendall(opening)

    def add_in_turn(self, count: int, opening: bytes) -> None:
        """Each connects once the one before has its answer."""
        for _ in range(count):
            self.add(1, opening)
            self.await_answers(first=-1)

    def await_answers(self, first: int = 0) -> None:
        """Until each has been sent something, or closed."""
        for peer in self.sockets[first:]:
            with contextlib.suppress(ConnectionError):
                peer.recv(1, socket.MSG_PEEK)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for peer in self.sockets:
            peer.close()


class Witness:
    """The user `honest`, on one connection that must last. Prints how long its calls took."""

    def __init__(self, cluster: Cluster) -> None:
        self.client = RawClient(namenode_of(cluster), user="honest")
        self._seconds: dict[str, list[float]] = {"getFileInfo": [], "setTimes": []}

    @property
    def changes(self) -> int:
        return len(self._seconds["setTimes"])

    def work(self, rounds: int = 20) -> None:
        """Each round is a read and a change."""
        for _ in range(rounds):
            assert self._time("getFileInfo", {1: "/honest"})
            self._time("setTimes", {1: "/honest", 2: self.changes, 3: 0})

    @contextlib.contextmanager
    def working(self) -> Iterator[None]:
        has_ended = Event()

        def keep_working() -> None:
            deadline = time.monotonic() + PATIENCE
            while not has_ended.wait(0.005) and time.monotonic() < deadline:
                self.work(1)

        with ThreadPoolExecutor(1) as pool:
            worker = pool.submit(keep_working)
            try:
                yield
            finally:
                has_ended.set()
            worker.result()
        self.work()

    def _time(self, method: str, request: Fields) -> bytes:
        start = time.perf_counter()
        response = self.client(method, request)
        self._seconds[method].append(time.perf_counter() - start)
        return response

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.client.__exit__()
        for method, seconds in self._seconds.items():
            if seconds:
                median, most = statistics.median(seconds) * 1000, max(seconds) * 1000
                print(f"FIGURE {len(seconds)} honest {method}: median {median:.1f} ms, most {most:.0f} ms")


@contextlib.contextmanager
def growing_less_than(most_bytes: int, cluster: Cluster, name: str = "namenode1") -> Iterator[None]:
    meter = meter_of(cluster, name)
    meter.forget_peak()
    before, start = meter.memory("VmRSS"), time.monotonic()
    yield
    growth = meter.memory("VmHWM") - before
    print(f"FIGURE {name} grew by {growth // MIB} MiB at most, in {time.monotonic() - start:.1f} s")
    assert growth < most_bytes
