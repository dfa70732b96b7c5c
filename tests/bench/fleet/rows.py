"""Rows F1 and F2: the real NameNode and ResourceManager among 1,000 simulated nodes, and among 100."""

import contextlib
import shutil
from collections.abc import Sequence
from pathlib import Path

from tests.bench.processes import Daemons, Meter, Process
from tests.bench.results import LATENCY, MILLISECONDS, SECONDS, Line, Results, Sample, Unit, sample
from tests.bench.servers import Howdah
from tests.bench.settings import Settings
from tests.harness.cluster import Cluster
from tests.harness.programs import BUILD, HOWDAH, run

NODES = 1000
FEWEST_NODES = 6
RACKS = 25
BLOCKS = 10_000_000
TASKS = 96_000  # Six for each core.
HEARTBEAT_ROUNDS = 10
LARGE_TASK_MIB = 8192  # A node runs out of memory while it has cores to spare.
SHARES = {"tenth": 0.1, "whole": 1}
TIMEOUT = 3600

CPU_MICROSECONDS = Unit("µs of CPU", LATENCY.of, False)
CPU_MILLISECONDS = Unit("ms of CPU", lambda count, seconds: seconds / count * 1e3, False)


def line(row: str, work: str, unit: Unit, name: str) -> Line:
    return Line(row, f"{work}; a tenth", unit, f"{row} {name} whole", f"{row} {name} tenth")


LINES = [
    line("F1", "Writing a file of one block", CPU_MICROSECONDS, "write CPU"),
    line("F1", "A DataNode's heartbeat", CPU_MICROSECONDS, "heartbeats CPU"),
    line("F1", "A client's 99th percentile, at rest", MILLISECONDS, "probe p99"),
    line("F1", "One node's full report", CPU_MILLISECONDS, "report CPU"),
    line("F1", "All full reports at once", SECONDS, "report"),
    line("F1", "A client's 99th percentile, during them", MILLISECONDS, "report p99"),
    line("F1", "A lost rack: until its blocks are queued", SECONDS, "await-queue"),
    line("F1", "A client's 99th percentile, until then", MILLISECONDS, "await-queue p99"),
    line("F1", "From there, until all copies are ordered", SECONDS, "repair"),
    line("F1", "Ordering and recording a copy", CPU_MICROSECONDS, "repair CPU"),
    line("F1", "A client's 99th percentile, during the copies", MILLISECONDS, "repair p99"),
    line("F2", "A NodeManager's heartbeat, idle", CPU_MICROSECONDS, "heartbeats CPU"),
    line("F2", "A container, from ask to exit", CPU_MICROSECONDS, "jobs CPU"),
    line("F2", "A client's 99th percentile, meanwhile", MILLISECONDS, "jobs p99"),
    line("F2", "A heartbeat, with memory full and jobs waiting", CPU_MICROSECONDS, "full CPU"),
    line("F2", "A new job gets its share by preemption", SECONDS, "preempt"),
    line("F2", "A client's longest wait, meanwhile", MILLISECONDS, "preempt longest"),
]


class Drill(Daemons):
    """Gives commands to a simulated fleet, and records what they cost its one real daemon."""

    def __init__(self, row: str, share: str, daemon: Meter, fleet: Process, results: Results) -> None:
        self._row, self._share, self._daemon, self._fleet, self._results = row, share, daemon, fleet, results

    def daemons(self) -> Sequence[Meter]:
        return [self._daemon]

    def do(self, command: str, number: int = 0) -> list[float]:
        return list(map(float, self._fleet.ask(command, number, timeout=TIMEOUT).split()))

    def measure(self, command: str, number: int = 0, name: str = "") -> None:
        answer: list[float] = []

        def work() -> float:
            answer.extend(self.do(command, number))
            return answer[1]

        taken = sample(self, 1, work)
        amount, _, usual, longest = answer
        samples = {
            "": taken,
            " CPU": Sample(amount, taken.cpu_seconds, peak_bytes=taken.peak_bytes),
            " p99": Sample(1, usual),
            " longest": Sample(1, longest),
        }
        for kind, each in samples.items():
            self._results.add(f"{self._row} {name or command}{kind} {self._share}", each)


def count_nodes(share: str, settings: Settings) -> int:
    return max(round(NODES * SHARES[share] * settings.scale), FEWEST_NODES)


def count_rounds(settings: Settings) -> int:
    return max(round(HEARTBEAT_ROUNDS * settings.scale), 1)


def run_namenode(share: str, folder: Path, settings: Settings, results: Results) -> None:
    nodes = count_nodes(share, settings)
    racks = {f"127.1.{node // 250}.{node % 250 + 1}": node % min(RACKS, nodes // 2) for node in range(nodes)}
    table, hosts = folder / "racks", folder / "hosts"
    table.write_text("".join(f"{ip} /rack{rack}\n" for ip, rack in racks.items()))
    hosts.write_text("\n".join(racks))
    own = {"net.topology.table.file.name": str(table), "dfs.hosts": str(hosts)}
    with Howdah(folder, own | settings.howdah) as servers:
        servers.start_new(datanodes=0)
        assert servers.namenode
        command = (BUILD / "tests/bench_datanodes", servers.address, servers.conf, table)
        with Process(command, folder / "fleet.log") as fleet:
            drill = Drill("F1", share, servers.namenode, fleet, results)
            drill.do("start")
            blocks = max(round(BLOCKS * SHARES[share] * settings.scale), 100)
            drill.measure("write", blocks)
            # The healer looks at new blocks afterwards, with no more than a quarter of a core.
            drill.settle(timeout=blocks / 5000, seconds=min(1, blocks / 1e5), share_of_a_core=0.1)
            drill.measure("heartbeats", count_rounds(settings))
            drill.measure("probe", count_rounds(settings))
            drill.measure("report")
            # Barred nodes count as dead at once, where silent ones do after ten minutes.
            drill.do("stop-rack")
            hosts.write_text("\n".join(ip for ip, rack in racks.items() if rack != 0))
            run(HOWDAH, "--config", servers.conf, "dfsadmin", "-refreshNodes")
            drill.measure("await-queue")
            drill.measure("repair")
            drill.do("check")


def run_resource_manager(share: str, folder: Path, settings: Settings, results: Results) -> None:
    nodes = count_nodes(share, settings)
    with contextlib.ExitStack() as stack:
        cluster = Cluster(folder / "cluster")
        stack.callback(cluster.kill)
        cluster.start(datanodes=1, settings=settings.howdah)
        daemons = cluster.nodes()
        cluster.stop(*(name for name, daemon in daemons.items() if daemon.role == "nodemanager"))
        pid = daemons["resourcemanager1"].pid
        assert pid
        command = (BUILD / "tests/bench_nodemanagers", cluster.conf, cluster.folder / "cluster.key", nodes)
        fleet = stack.enter_context(Process(command, folder / "fleet.log"))
        drill = Drill("F2", share, Meter(pid), fleet, results)
        drill.do("start")
        drill.measure("heartbeats", count_rounds(settings))
        drill.measure("jobs", max(round(TASKS * SHARES[share] * settings.scale), 20))
        drill.do("fill", LARGE_TASK_MIB)
        drill.measure("heartbeats", count_rounds(settings), "full")
        drill.measure("preempt")
        drill.do("end")


def run_rows(lines: list[Line], settings: Settings, results: Results) -> None:
    """One run of each: a lost rack changes the cluster, and making one takes long."""
    folder = settings.folder / "fleet"
    for row, run_row in {"F1": run_namenode, "F2": run_resource_manager}.items():
        for share in SHARES if any(line.row == row for line in lines) else ():
            if share == "tenth" and count_nodes("whole", settings) == FEWEST_NODES:
                continue  # It would be no smaller.
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            run_row(share, folder, settings, results)
            shutil.rmtree(folder)
