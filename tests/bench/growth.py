"""Rows G1 to G3: ten times the usual size, beside a tenth of that in the peer's place."""

import contextlib
import dataclasses
import functools
import shutil

from tests.bench import jobs, metadata
from tests.bench.cluster_jobs import rows as cluster_jobs
from tests.bench.cluster_jobs.engines import CORES
from tests.bench.measure import measure
from tests.bench.results import LATENCY, MEGABYTES, Line, Results, Sample, Unit, sample
from tests.bench.settings import Settings
from tests.bench.workloads import Reordering
from tests.harness.cluster import defines
from tests.harness.programs import HOWDAH

SORTED_RECORDS = 200_000_000
TASK_MEMORY_MIB = 1024  # Of all tasks together.
FILES = 10_000_000
TASKS = 10_000
SHARES = {"tenth": 0.1, "whole": 1}
CALLS = {
    "stat": "getFileInfo",
    "locate": "getBlockLocations",
    "list": "listings of 100",
    "create": "creations",
}


def line(row: str, work: str, unit: Unit, name: str) -> Line:
    """The time for each unit may grow by half."""
    return Line(row, f"{work}; a tenth", unit, f"Howdah {name} whole", f"Howdah {name} tenth", "0.67x")


LINES = [
    line("G1", "A sort of 20 GB in 1 GiB", MEGABYTES, "G1"),
    *(line("G2", f"Ten million files: {work}", LATENCY, f"G2 {call}") for call, work in CALLS.items()),
    line("G3", "A job of 10,000 maps, for each", LATENCY, "J7"),
]


def run_sort(share: str, settings: Settings, results: Results) -> None:
    workload = Reordering("terasort", "records", round(SORTED_RECORDS * SHARES[share]), order="across")
    size = workload.count * settings.scale * cluster_jobs.LINE_BYTES
    if (free := shutil.disk_usage(settings.folder).free) < 3.1 * size:
        raise SystemExit(
            f"G1 needs {3.1 * size / 1e9:.0f} GB, and {settings.folder} has "
            f"{free / 1e9:.0f}; free some, set TMPDIR, or lower --scale"
        )
    source, expected = jobs.prepare_both(workload, settings)
    output = settings.folder / "output"
    # Local mode runs a task on each core.
    memory = {f"mapreduce.{phase}.memory.mb": str(TASK_MEMORY_MIB // CORES) for phase in ("map", "reduce")}
    for _ in range(settings.runs):
        shutil.rmtree(output, ignore_errors=True)
        cost, _printed = measure(
            [HOWDAH, "--local", "example", "terasort", *defines(memory | settings.howdah), source, output]
        )
        workload.check(output, expected)
        results.add(f"Howdah G1 {share}", Sample(source.stat().st_size, *dataclasses.astuple(cost)))
    shutil.rmtree(output)
    source.unlink()  # Even with --keep, or no other row would find room.


def run_calls(share: str, settings: Settings, results: Results) -> None:
    files = metadata.scaled(round(FILES * SHARES[share]), settings)
    with contextlib.ExitStack() as stack:
        alone = dataclasses.replace(settings, alone=True)
        (side,) = metadata.make_sides(alone, f"namespace-{files}", files, stack)
        metadata.prepare(side, files)
        side.start_prepared(files)
        side.settle()
        for run in range(-settings.warm_ups, settings.runs):
            for call in CALLS:
                count = metadata.scaled(metadata.LOOKUPS.get(call, metadata.CHANGES), settings)
                seed = (settings.seed + run) % (1 << 32)
                arguments = ("/new", count) if call == "create" else (files, count, seed)
                taken = sample(side, count, functools.partial(side.load, call, *arguments))
                results.add(f"Howdah G2 {call} {share}", taken, warming_up=run < 0)
            side.load("expect", "/new", count, "f")
            side.dfs("-rm", "-r", "-skipTrash", "/new")
            side.settle()


def run_tasks(share: str, settings: Settings, results: Results) -> None:
    count = round(TASKS * SHARES[share])
    case = cluster_jobs.one_task_a_line(count, {})
    case = dataclasses.replace(case, work=share, amount=max(1, round(count * settings.scale)))
    with contextlib.ExitStack() as stack:
        cluster_jobs.run_case(case, settings, cluster_jobs.Session(settings, stack), results)


def run_rows(lines: list[Line], settings: Settings, results: Results) -> None:
    for row, run_row in {"G1": run_sort, "G2": run_calls, "G3": run_tasks}.items():
        for share in SHARES if any(line.row == row for line in lines) else ():
            run_row(share, settings, results)
