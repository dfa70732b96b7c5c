"""Rows S1 to S5: a NameNode and three DataNodes of each kind, and a client of each kind."""

import contextlib
import functools
import os
import random
import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tests.bench.processes import Process
from tests.bench.results import LATENCY, MEGABYTES, MEMORY, RATE, SECONDS, Line, Results, Sample, sample
from tests.bench.servers import JAVA_CLIENT_TUNING, Hdfs, Howdah, Servers, java
from tests.bench.settings import Settings
from tests.harness.programs import BUILD, Argument
from tests.harness.waiting import wait_until

LARGE_BYTES = 2_000_000_000
RANDOM_READS = 10_000
SMALL_FILES = 5_000
PATTERN_BYTES = 1_048_583  # The first prime after 1 MiB.

LINES = [
    Line("S1", "Write; HDFS synced", MEGABYTES, "Howdah write", "synced HDFS write", "3x"),
    Line("S1", "Write; HDFS unsynced", MEGABYTES, "Howdah write", "HDFS write", "2x"),
    Line("S2", "Read, local", MEGABYTES, "Howdah local read", "HDFS local read", "2x"),
    Line("S2", "Read, over TCP", MEGABYTES, "Howdah TCP read", "HDFS TCP read"),
    Line("S2", "First read after the write", MEGABYTES, "Howdah first read", "HDFS first read"),
    Line("S2", "Random 4 KiB, local", LATENCY, "Howdah local random", "HDFS local random", "3x"),
    Line("S2", "Random 4 KiB, over TCP", LATENCY, "Howdah TCP random", "HDFS TCP random"),
    Line("S3", "Create 4 KiB files; HDFS unsynced", RATE, "Howdah small", "HDFS small", "10x"),
    Line("S4", "Java's write; HDFS synced", MEGABYTES, "Java on Howdah write", "synced HDFS write", "2x"),
    Line("S4", "Java's write; HDFS unsynced", MEGABYTES, "Java on Howdah write", "HDFS write", "2x"),
    Line("S4", "Java's read, over TCP", MEGABYTES, "Java on Howdah TCP read", "HDFS TCP read", "1x"),
    Line(
        "S4", "Java's random 4 KiB, over TCP", LATENCY, "Java on Howdah TCP random", "HDFS TCP random", "1x"
    ),
    Line("S5", "Idle memory of four daemons", MEMORY, "Howdah idle", "HDFS idle", "5x"),
    Line("S5", "Format and start, until a file is written", SECONDS, "Howdah start", "HDFS start", "10x"),
]

# Each client's settings for the ways in which it can read. The first is its default.
OUR_ROUTES = {"local": {}, "TCP": {"howdah.client.read.local": "false"}}
JAVA_OVER_TCP = {"TCP": JAVA_CLIENT_TUNING}
# The newer kind of short-circuit read needs libhadoop.so, which Maven does not have.
JAVA_ROUTES = JAVA_OVER_TCP | {
    "local": JAVA_CLIENT_TUNING
    | {"dfs.client.read.shortcircuit": "true", "dfs.client.use.legacy.blockreader.local": "true"}
}


@dataclass(frozen=True)
class Side:
    """One client on one cluster."""

    name: str
    servers: Servers
    client: Process
    routes: dict[str, dict[str, str]]

    def connect(self, route: str = "") -> None:
        settings = self.routes[route or next(iter(self.routes))]
        self.client.ask("connect", self.servers.conf, *(f"{key}={value}" for key, value in settings.items()))

    def measure(self, amount: int, *command: Argument) -> Sample:
        return sample(self.servers, amount, lambda: float(self.client.ask(*command)))

    def clear(self, path: str, few: int = 0) -> None:
        """So that no run pays for the one before."""
        self.client.ask("delete", path)
        # With many small files, HDFS may not have deleted the last within a minute.
        wait_until(lambda: self.servers.count_replica_files() <= few, "the replicas to be deleted")
        os.sync()
        self.servers.settle()


def large_file(side: Side, settings: Settings, *, reads: bool) -> Iterator[tuple[str, Sample]]:
    size = max(int(LARGE_BYTES * settings.scale), 1 << 20)
    count = max(int(RANDOM_READS * settings.scale), 10)
    side.connect()
    yield "write", side.measure(size, "write", "/large", size)
    if reads:
        yield "first read", side.measure(size, "read", "/large", size)
    side.client.ask("verify", "/large", size)
    for route in side.routes if reads else ():
        side.connect(route)
        side.client.ask("verify", "/large", size)
        yield f"{route} read", side.measure(size, "read", "/large", size)
        yield f"{route} random", side.measure(count, "random", "/large", size, count, settings.seed)
    side.clear("/large")


def small_files(side: Side, settings: Settings) -> Iterator[tuple[str, Sample]]:
    count = max(int(SMALL_FILES * settings.scale), 32)
    side.connect()
    yield "small", side.measure(count, "create-small", "/small", count)
    side.client.ask("verify-small", "/small", count)
    side.clear("/small", few=count // 50)


def first_start(side: Side) -> Iterator[tuple[str, Sample]]:
    start = time.perf_counter()
    side.servers.start_new()
    side.connect()
    side.client.ask("write", "/first", 4096)
    seconds = time.perf_counter() - start
    yield "start", Sample(1, seconds, side.servers.cpu_seconds())
    side.client.ask("verify", "/first", 4096)
    side.clear("/first")
    yield "idle", Sample(side.servers.resident_bytes())


class Session:
    """Starts each client and cluster when it is first needed, and keeps it warm from then on."""

    def __init__(self, settings: Settings, stack: contextlib.ExitStack) -> None:
        self._settings = settings
        self._stack = stack
        self._folder = settings.folder / "storage"
        self._running: dict[str, tuple[Servers, contextlib.ExitStack]] = {}
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir()
        stack.callback(shutil.rmtree, self._folder)
        self._pattern = self._folder / "pattern"
        self._pattern.write_bytes(random.Random(settings.seed).randbytes(PATTERN_BYTES))

    @functools.cached_property
    def _our_client(self) -> Process:
        command = [BUILD / "tests/bench_client", self._pattern]
        return self._stack.enter_context(Process(command, self._folder / "client.log"))

    @functools.cached_property
    def _java_client(self) -> Process:
        return self._stack.enter_context(
            Process(java("ClientDriver", self._pattern), self._folder / "java.log")
        )

    def unstarted(self, name: str) -> Side:
        """On a new cluster, which replaces any of that name."""
        if name in self._running:
            self._running[name][1].close()
        folder = self._folder / name.replace(" ", "-")
        cleanup = self._stack.enter_context(contextlib.ExitStack())
        cleanup.callback(shutil.rmtree, folder)
        self._running[name] = cleanup.enter_context(self._make(name, folder)), cleanup
        return self.side(name)

    def side(self, name: str) -> Side:
        cluster = name.removeprefix("Java on ")
        if cluster not in self._running:
            self.unstarted(cluster).servers.start_new()
        servers = self._running[cluster][0]
        if name == "Howdah":
            return Side(name, servers, self._our_client, OUR_ROUTES)
        return Side(name, servers, self._java_client, JAVA_ROUTES if name == "HDFS" else JAVA_OVER_TCP)

    def _make(self, name: str, folder: Path) -> Servers:
        if name == "Howdah":
            return Howdah(folder, self._settings.howdah)
        return Hdfs(folder, {"dfs.datanode.synconclose": str(name == "synced HDFS").lower()})


def run_rows(lines: list[Line], settings: Settings, results: Results) -> None:
    wanted = [name for line in lines for name in (line.ours, *([] if settings.alone else [line.theirs]))]

    def sides_for(*works: str) -> list[str]:
        sides = ("Howdah", "HDFS", "Java on Howdah", "synced HDFS")
        return [side for side in sides if any(f"{side} {work}" in wanted for work in works)]

    def in_turn(sides: list[str], work: Callable[[str], Iterator[tuple[str, Sample]]], warm_ups: int) -> None:
        for run in range(-warm_ups, settings.runs):
            for side in sides:
                for name, taken in work(side):
                    results.add(f"{side} {name}", taken, warming_up=run < 0)

    with contextlib.ExitStack() as stack:
        session = Session(settings, stack)
        readers = sides_for("TCP read")
        in_turn(sides_for("start"), lambda name: first_start(session.unstarted(name)), 0)
        in_turn(
            sides_for("write", "TCP read"),
            lambda name: large_file(session.side(name), settings, reads=name in readers),
            min(settings.warm_ups, 1),  # One is tens of thousands of packets.
        )
        in_turn(sides_for("small"), lambda name: small_files(session.side(name), settings), settings.warm_ups)
