"""Rows U1 to U5: work of unusual shapes, beside Hadoop and beside our own plainest work of that kind."""

import contextlib
import dataclasses
import itertools
import random
from collections.abc import Callable, Iterator

from tests.bench.cluster_jobs.engines import CORES, Engine
from tests.bench.cluster_jobs.rows import ENCRYPTING, SECURED, Case, Session, run_case, sample
from tests.bench.metadata import scaled
from tests.bench.network import keep_to_loopback
from tests.bench.processes import Process
from tests.bench.results import MEGABYTES, RATE, SECONDS, Line, Results, Sample, Unit
from tests.bench.servers import JAVA_CLIENT_TUNING, LOAD, java
from tests.bench.settings import Settings
from tests.bench.storage import OUR_ROUTES, PATTERN_BYTES
from tests.bench.workloads import Reordering
from tests.harness.programs import BUILD, Argument, run

LINES_OF_TEXT = 2_560_000
FILE_BYTES = 128_000_000
LISTINGS = 40  # Of each folder. One pass is over too soon to be timed.
READERS = 64
NAMES = 50_000
DEPTHS = {"3 levels": 3, "64 levels": 64}

PLAIN = Reordering("keysort", "keyed", LINES_OF_TEXT)
DESCENDING = Reordering("keysort_descending", "keyed", LINES_OF_TEXT, order="descending")
INPUTS = {
    "Random keys": PLAIN,
    "Long keys with a shared prefix": Reordering("keysort", "prefixed", LINES_OF_TEXT),
    "Ten distinct keys": Reordering("keysort", "few-keys", LINES_OF_TEXT),
    "Sorted input": Reordering("keysort", "sorted", LINES_OF_TEXT),
    "Values of 100 KB": Reordering("keysort", "large-values", LINES_OF_TEXT // 1000),
}
# A map for each block, and a reducer for each core.
JOB = {"mapreduce.input.fileinputformat.split.minsize": "1", "mapreduce.job.reduces": str(CORES)}
REVERSED = {
    "mapreduce.job.output.key.comparator.class": "org.apache.hadoop.mapred.lib.KeyFieldBasedComparator",
    "mapreduce.partition.keycomparator.options": "-k1,1r",
}
PEER = {"Hadoop": "1x"}

CASES = [
    *(Case("U1", work, lines, PEER, settings=JOB) for work, lines in INPUTS.items()),
    Case("U1", "A custom comparator", DESCENDING, PEER, settings=JOB),
    Case("U1", "200 reducers", PLAIN, PEER, settings=JOB | {"mapreduce.job.reduces": "200"}),
    Case("U1", "Input in gzip", PLAIN, PEER, compressor="gzip", settings=JOB),
    *(Case("U2", work, lines, PEER, example="streaming", settings=JOB) for work, lines in INPUTS.items()),
    Case("U2", "A custom comparator", DESCENDING, PEER, example="streaming", settings=JOB | REVERSED),
]
SECURED_CASE = dataclasses.replace(CASES[0], ours=SECURED)


def job_line(case: Case) -> Line:
    plain = next(other for other in CASES if other.row == case.row)
    work = f"Streaming: {case.work}" if case.example else case.work
    return Line(case.row, work, SECONDS, case.name("Howdah"), case.name("Hadoop"), "1x", plain.name("Howdah"))


def line(row: str, work: str, unit: Unit, plain: str) -> Line:
    return Line(row, work, unit, f"Howdah {work}", f"Hadoop {work}", "1x", f"Howdah {plain}")


def secured_line(work: str, unit: Unit, name: str, peer: str, target: str = "") -> Line:
    return Line(
        "U5", f"HA and TLS: {work}", unit, f"{SECURED} {name}", f"{peer} {name}", target, f"Howdah {name}"
    )


def secured_transfers(work: str) -> Iterator[Line]:
    yield secured_line(f"{work}; {ENCRYPTING}", MEGABYTES, work, ENCRYPTING, "1x")
    yield secured_line(f"{work}; HDFS in plain text", MEGABYTES, work, "Hadoop")


LINES = [
    *map(job_line, CASES),
    *(
        line("U3", f"{work} at {depth}", RATE, f"{work} at 3 levels")
        for work, depth in itertools.product(("Creations", "Listings"), DEPTHS)
    ),
    line("U4", "One reader", MEGABYTES, "One reader"),
    line("U4", "64 readers", MEGABYTES, "One reader"),
    secured_line("Random keys", SECONDS, "U1 Random keys", "Hadoop", "1x"),
    *(each for work in ("One writer", "One reader", "64 readers") for each in secured_transfers(work)),
]


def timed(engine: Engine, amount: int, work: Callable[[], str], passes: int = 1) -> Sample:
    """`work` answers with its own seconds, which leave out the start of a process."""
    answers: list[str] = []
    taken = sample(engine, lambda: answers.extend(work() for _ in range(passes)))
    seconds = sum(float(answer.split()[0]) for answer in answers)
    return dataclasses.replace(taken, amount=amount * passes, seconds=seconds)


def deep_paths(engine: Engine, settings: Settings) -> Iterator[tuple[str, Sample]]:
    count = scaled(NAMES, settings)

    def load(amount: int, *arguments: Argument, passes: int = 1) -> Sample:
        return timed(engine, amount, lambda: run(LOAD, engine.namenode, *arguments, timeout=600).text, passes)

    for depth, levels in DEPTHS.items():
        folder = "/deep" + "/level" * (levels - 3)  # The generator adds a folder and the name.
        yield f"Creations at {depth}", load(count, "create", folder, count)
        yield f"Listings at {depth}", load(count // 100, "expect", folder, count, "f", passes=LISTINGS)
        engine.dfs("-rm", "-r", "-skipTrash", "/deep")


def transfers(engine: Engine, client: Process, settings: Settings) -> Iterator[tuple[str, Sample]]:
    size = max(int(FILE_BYTES * settings.scale), 1 << 16)

    def ask(amount: int, *arguments: Argument) -> Sample:
        return timed(engine, amount, lambda: client.ask(*arguments))

    # Each client passes over the other's settings.
    own = OUR_ROUTES["TCP"] | JAVA_CLIENT_TUNING | {"dfs.replication": "1"}
    client.ask("connect", engine.conf, *(f"{key}={value}" for key, value in own.items()))
    yield "One writer", ask(size, "write", "/file", size)
    client.ask("verify", "/file", size)
    yield "One reader", ask(size * READERS // 4, "read-often", "/file", size, READERS // 4, 1)
    yield "64 readers", ask(size * READERS, "read-often", "/file", size, READERS, READERS)
    client.ask("delete", "/file")


def run_rows(lines: list[Line], settings: Settings, results: Results) -> None:
    rows = {line.row for line in lines}
    sides = ["Howdah"] if settings.alone else ["Howdah", "Hadoop"]
    if not settings.alone:
        keep_to_loopback()

    def in_turn(sides: list[str], work: Callable[[str], Iterator[tuple[str, Sample]]]) -> None:
        for number, side in itertools.product(range(-settings.warm_ups, settings.runs), sides):
            for name, taken in work(side):
                results.add(f"{side} {name}", taken, warming_up=number < 0)

    with contextlib.ExitStack() as stack:
        session = Session(settings, stack)
        if "U3" in rows:
            in_turn(sides, lambda side: deep_paths(session.engine(side), settings))
        for case in CASES:
            if case.row in rows or (case is CASES[0] and "U5" in rows):
                run_case(case, settings, session, results)
        if "U5" in rows:
            run_case(SECURED_CASE, settings, session, results)
            sides += [SECURED] if settings.alone else [SECURED, ENCRYPTING]
        if rows & {"U4", "U5"}:
            pattern = session.folder / "pattern"
            pattern.write_bytes(random.Random(settings.seed).randbytes(PATTERN_BYTES))
            clients = {}
            for number, side in enumerate(sides):
                is_ours = side in ("Howdah", SECURED)
                command = [BUILD / "tests/bench_client"] if is_ours else java("ClientDriver")
                log = session.folder / f"client{number}.log"
                clients[side] = stack.enter_context(Process([*command, pattern], log))
            in_turn(sides, lambda side: transfers(session.engine(side), clients[side], settings))
