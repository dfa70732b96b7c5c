"""Row A4: WebHDFS of a NameNode and three DataNodes of each kind, through curl and wrk."""

import contextlib
import dataclasses
import filecmp
import getpass
import json
import os
import random
import re
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from tests.bench.results import MEGABYTES, RATE, Line, Results, Sample, sample
from tests.bench.servers import JAVA_CLIENT_TUNING, Hdfs, Howdah, Servers
from tests.bench.settings import Settings
from tests.harness.ports import free_port
from tests.harness.programs import Argument, run
from tests.harness.waiting import wait_until
from tests.harness.web import Web

LARGE_BYTES = 1_000_000_000
PIECE_BYTES = 1 << 20
STATUS_SECONDS = 5
WARM_UP_SECONDS = 60  # A JVM needs tens of thousands of calls to compile their long path.
STATUS_CONNECTIONS = 16

LINES = [
    Line("A4", "WebHDFS write; HDFS unsynced", MEGABYTES, "Howdah web write", "HDFS web write", "2x"),
    Line("A4", "WebHDFS read", MEGABYTES, "Howdah web read", "HDFS web read", "2x"),
    Line("A4", "WebHDFS status calls", RATE, "Howdah web status", "HDFS web status", "4x"),
]


@dataclasses.dataclass(frozen=True)
class Side:
    servers: Servers
    web: Web

    def url(self, op: str) -> str:
        return self.web.url(op, "/large", user_name=getpass.getuser())

    def curl(self, *arguments: Argument) -> float:
        start = time.perf_counter()
        run("curl", "--silent", "--show-error", "--fail", "--noproxy", "*", *arguments, timeout=600)
        return time.perf_counter() - start

    def write(self, source: Path) -> float:
        """In two steps: HDFS lets `curl --location` send the body to the NameNode too."""
        start = time.perf_counter()
        first_step = run(
            "curl", "--silent", "--noproxy", "*", "-XPUT", self.url("CREATE") + "&noredirect=true"
        )
        self.curl("--upload-file", source, json.loads(first_step.stdout)["Location"])
        return time.perf_counter() - start

    def read(self, target: Argument = os.devnull) -> float:
        return self.curl("--location", "--output", target, self.url("OPEN"))

    def status_calls(self, seconds: int) -> Sample:
        counts = []

        def load() -> float:
            options = ["--threads=1", f"--connections={STATUS_CONNECTIONS}", f"--duration={seconds}s"]
            report = run("wrk", *options, "--timeout=30s", self.url("GETFILESTATUS")).text
            assert not re.search("Non-2xx|Socket errors", report), report
            counts.append(int(re.findall(r"(\d+) requests in", report)[0]))
            return counts[0] / float(re.findall(r"Requests/sec: *(\S+)", report)[0])

        taken = sample(self.servers, 0, load)
        return dataclasses.replace(taken, amount=counts[0])

    def clear(self) -> None:
        """So that no run pays for the one before."""
        self.curl("-XDELETE", self.url("DELETE"))
        wait_until(lambda: self.servers.count_replica_files() == 0, "the replicas to be deleted")
        os.sync()
        self.servers.settle()


def one_run(side: Side, source: Path, status_seconds: int) -> Iterator[tuple[str, Sample]]:
    size = source.stat().st_size
    yield "write", sample(side.servers, size, lambda: side.write(source))
    copy = source.with_name("copy")
    side.read(copy)
    assert filecmp.cmp(source, copy, shallow=False), "the file came back changed"
    copy.unlink()
    os.sync()
    yield "read", sample(side.servers, size, side.read)
    yield "status", side.status_calls(status_seconds)
    side.clear()


def start(name: str, folder: Path, settings: Settings, stack: contextlib.ExitStack) -> Side:
    address = f"127.0.0.1:{free_port()}"
    port = {"dfs.namenode.http-address": address}
    is_ours = name == "Howdah"
    servers = Howdah(folder, port | settings.howdah) if is_ours else Hdfs(folder, port | JAVA_CLIENT_TUNING)
    stack.enter_context(servers).start_new()
    return Side(servers, Web(address))


def run_rows(lines: list[Line], settings: Settings, results: Results) -> None:
    folder = settings.folder / "webhdfs"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    with contextlib.ExitStack() as stack:
        stack.callback(shutil.rmtree, folder)
        source = folder / "source"
        chance = random.Random(settings.seed)
        with source.open("wb") as file:
            for _ in range(max(1, round(LARGE_BYTES * settings.scale / PIECE_BYTES))):
                file.write(chance.randbytes(PIECE_BYTES))
        os.sync()
        names = ["Howdah"] if settings.alone else ["Howdah", "HDFS"]
        sides = {name: start(name, folder / name, settings, stack) for name in names}
        for number in range(-settings.warm_ups, settings.runs):
            for name, side in sides.items():
                seconds = (
                    WARM_UP_SECONDS if name == "HDFS" and number == -settings.warm_ups < 0 else STATUS_SECONDS
                )
                for work, taken in one_run(side, source, max(1, round(seconds * settings.scale))):
                    results.add(f"{name} web {work}", taken, warming_up=number < 0)
