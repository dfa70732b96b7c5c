"""Rows J4 to J7: jobs on a running cluster, from the submission to the submitter's exit."""

import contextlib
import functools
import os
import shutil
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from tests.bench import jobs
from tests.bench.cluster_jobs.engines import (
    EncryptingHdfs,
    Engine,
    HadoopEngine,
    HowdahEngine,
    Job,
    SparkEngine,
    start_hdfs,
)
from tests.bench.measure import tree_memory
from tests.bench.network import keep_to_loopback
from tests.bench.results import SECONDS, Line, Results, Sample
from tests.bench.servers import Hdfs
from tests.bench.settings import Settings
from tests.bench.workloads import Workload
from tests.harness.programs import ROOT, run

MEMORY_SAMPLE_SECONDS = 0.2
COMPRESSED_FILES = 4
LINE_BYTES = 100
WORKLOADS = {workload.example: workload for _, workload in jobs.ROWS}
SMALL_EXAMPLE = ROOT / "tests/data/secondary-sort"

# Hadoop's other ways to run a job, as settings of the job.
VARIANTS = {
    "Hadoop's local runner": {"mapreduce.framework.name": "local"},
    "Hadoop, all in the AppMaster": {
        "mapreduce.job.ubertask.enable": "true",
        "mapreduce.job.ubertask.maxmaps": "1000000",
    },
}
SECURED = "Howdah with HA and TLS"
ENCRYPTING = "HDFS encrypting"
SMALL_JOB = {"mapreduce.job.reduces": "1"}
SMALL_SORT_BUFFER = {"mapreduce.task.io.sort.mb": "1"}


@dataclass(frozen=True)
class Case:
    row: str
    work: str
    workload: Workload
    targets: dict[str, str]  # By peer.
    # Howdah's input is compressed by this program. A peer's is always by gzip: Maven has no native zstd.
    compressor: str = ""
    example: str = ""  # Unless it is the workload's.
    settings: dict[str, str] = field(default_factory=dict)
    ours: str = "Howdah"  # Or SECURED.
    amount: float = 1  # Of each sample.

    def name(self, side: str) -> str:
        work = self.work if side == self.ours else self.work.replace("zstd", "gzip")
        return f"{side} {self.row} {work}"


def one_task_a_line(count: int, targets: dict[str, str]) -> Case:
    splits = {f"mapreduce.input.fileinputformat.split.{end}size": str(LINE_BYTES) for end in ("min", "max")}
    workload = Workload("terasort", "records", count)
    return Case("J7", f"{count:,} maps of one line", workload, targets, settings=SMALL_JOB | splits)


CASES = [
    *(Case("J4", name, workload, {"Hadoop": "10x", "Spark": "4x"}) for name, workload in WORKLOADS.items()),
    Case(
        "J5",
        "Streaming sort through cat",
        Workload("terasort", "records", 10_000_000),
        {"Hadoop": "5x"},
        example="streaming",
    ),
    *(
        Case("J5", f"wordcount over {program}", WORKLOADS["wordcount"], {"Hadoop": "5x"}, program)
        for program in ("gzip", "zstd")
    ),
    Case(
        "J6",
        "The 27-line example",
        Workload("secondarysort", "example", 0),
        {"Hadoop's local runner": "5x", "Hadoop": "50x"},
        settings=SMALL_JOB,
    ),
    one_task_a_line(1000, {"Hadoop, all in the AppMaster": ""}),
    one_task_a_line(50, {"Hadoop": "20x"}),
]
LINES = [
    Line(case.row, f"{case.work}; {peer}", SECONDS, case.name("Howdah"), case.name(peer), target)
    for case in CASES
    for peer, target in case.targets.items()
]


def busy_seconds() -> float:
    """Of the whole machine, since tasks come and go."""
    user, nice, system, _, _, interrupts, deferred = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + interrupts + deferred) / os.sysconf("SC_CLK_TCK")


def sample(engine: Engine, work: Callable[[], None]) -> Sample:
    os.sync()
    done = threading.Event()
    sizes: list[int] = []

    def watch_memory() -> None:
        while not done.wait(MEMORY_SAMPLE_SECONDS):
            sizes.append(sum(map(tree_memory, engine.pids())))

    watcher = threading.Thread(target=watch_memory)
    watcher.start()
    try:
        start, busy = time.perf_counter(), busy_seconds()
        work()
        return Sample(1, time.perf_counter() - start, busy_seconds() - busy, max(sizes, default=0))
    finally:
        done.set()
        watcher.join()


class Session:
    """Starts each engine when it is first needed."""

    def __init__(self, settings: Settings, stack: contextlib.ExitStack) -> None:
        self.folder = settings.folder / "cluster-jobs"
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()
        # A killed NodeManager's helper may still be deleting there.
        stack.callback(shutil.rmtree, self.folder, ignore_errors=True)
        self._settings = settings
        self._stack = stack
        self._engines: dict[str, Engine] = {}
        self.measured: set[str] = set()

    @functools.cached_property
    def _hdfs(self) -> Hdfs:
        return start_hdfs(self.folder / "hdfs", {}, self._stack)

    def engine(self, side: str) -> Engine:
        name = "Hadoop" if side in VARIANTS else side
        if name not in self._engines:
            if name in ("Howdah", SECURED):
                secured = name == SECURED
                self._engines[name] = HowdahEngine(
                    self.folder, self._settings.howdah, self._stack, secured=secured
                )
            elif name == ENCRYPTING:
                self._engines[name] = EncryptingHdfs(self.folder, self._stack)
            else:
                kind = SparkEngine if name == "Spark" else HadoopEngine
                self._engines[name] = kind(self.folder, self._hdfs, self._stack)
        return self._engines[name]


def prepare(case: Case, settings: Settings) -> tuple[Path, Path]:
    """The input, and the output that it must give."""
    if case.workload.kind == "example":
        return SMALL_EXAMPLE / "input.txt", SMALL_EXAMPLE / "expected.txt"
    return jobs.prepare_both(case.workload, settings)


def compress(source: Path, program: str, folder: Path) -> None:
    folder.mkdir()
    command = f'{program} -1 >"$FILE.{"gz" if program == "gzip" else "zst"}"'
    run("split", f"--number=l/{COMPRESSED_FILES}", f"--filter={command}", source, folder / "day", timeout=600)


def store(case: Case, side: str, source: Path, session: Session) -> None:
    local = session.folder / "compressed"
    if case.compressor:
        compress(source, case.compressor if side == case.ours else "gzip", local)
    session.engine(side).dfs("-put", local if case.compressor else source, "/input")
    shutil.rmtree(local, ignore_errors=True)


def run_once(case: Case, side: str, expected: Path, session: Session) -> Sample:
    engine = session.engine(side)
    tuning = SMALL_SORT_BUFFER if case.row in ("J6", "J7") and side != "Howdah" else {}
    own = case.settings | tuning | VARIANTS.get(side, {})
    job = Job(case.example or case.workload.example, "/input", "/job/output", own)
    engine.dfs("-mkdir", "/job")
    taken = sample(engine, lambda: engine.run(job))
    output = session.folder / "output"
    engine.dfs("-get", job.target, output)
    case.workload.check(output, expected, through_streaming=case.example == "streaming")
    shutil.rmtree(output)
    engine.dfs("-rm", "-r", "-skipTrash", "/job")
    return replace(taken, amount=case.amount)


def run_case(case: Case, settings: Settings, session: Session, results: Results) -> None:
    source, expected = prepare(case, settings)
    peers = (
        [] if settings.alone else [peer for peer in case.targets if case.name(peer) not in session.measured]
    )
    sides = [case.ours, *peers]
    owners = {session.engine(side).conf: side for side in sides}.values()
    for side in owners:
        store(case, side, source, session)
    # Hadoop starts new JVMs for every job, so only its daemons can be warmed, and any job does that.
    for side in sides if settings.warm_ups else []:
        if side in (case.ours, "Spark") or case.row == "J6":
            results.add(case.name(side), run_once(case, side, expected, session), warming_up=True)
    for run_number in range(settings.runs):
        for side in sides if run_number < settings.peer_runs else sides[:1]:
            results.add(case.name(side), run_once(case, side, expected, session))
    session.measured.update(map(case.name, sides))
    for side in owners:
        session.engine(side).dfs("-rm", "-r", "-skipTrash", "/input")


def run_rows(lines: list[Line], settings: Settings, results: Results) -> None:
    if not settings.alone:
        keep_to_loopback()
    wanted = {line.ours for line in lines}
    with contextlib.ExitStack() as stack:
        session = Session(settings, stack)
        # The small job first, which warms YARN's daemons.
        for case in sorted(CASES, key=lambda case: case.row != "J6"):
            if case.name("Howdah") in wanted:
                run_case(case, settings, session, results)
