"""Example jobs in local mode beside DuckDB, on the same files and cores."""

import dataclasses
import shutil
import statistics
from pathlib import Path

from tests.bench.measure import Cost, measure
from tests.bench.results import SECONDS, Line, Results, Sample
from tests.bench.settings import Settings
from tests.bench.workloads import Reordering, Workload, digest
from tests.harness.programs import HOWDAH

ROWS = [
    ("J1", Workload("terasort", "records", 20_000_000)),
    ("J2", Workload("wordcount", "words", 1_000_000_000, 1_000_000)),
    ("J3", Workload("secondarysort", "pairs", 50_000_000, 1_000_000)),
    ("J3", Workload("sort", "integers", 50_000_000)),
]

LINES = [
    Line(row, f"{name}, local; DuckDB", SECONDS, f"Howdah {name}", f"DuckDB {name}", "2x")
    for row, name in ((row, workload.example) for row, workload in ROWS)
]

HEADER = """\
| Row | Job | Howdah s | CPU s | MiB | DuckDB s | CPU s | MiB | Speed-up |
|---|---|--:|--:|--:|--:|--:|--:|--:|"""


def run_duckdb(workload: Workload, source: Path, expected: Path) -> Cost:
    expected.unlink(missing_ok=True)
    unfinished = expected.with_name("duckdb.unfinished")
    unfinished.unlink(missing_ok=True)
    cost, printed = measure(workload.duckdb_command(source, unfinished))
    unfinished.rename(expected)
    wall, cpu = map(float, printed.split())
    return dataclasses.replace(cost, wall_seconds=wall, cpu_seconds=cpu)


def run_howdah(workload: Workload, source: Path, expected: Path, settings: Settings) -> Cost:
    output = settings.folder / "output"
    shutil.rmtree(output, ignore_errors=True)
    defines = [word for define in settings.defines for word in ("-D", define)]
    cost, _ = measure([HOWDAH, "--local", "example", workload.example, *defines, source, output])
    workload.check(output, expected)
    shutil.rmtree(output)
    return cost


def median_wall(costs: list[Cost]) -> float:
    return statistics.median(cost.wall_seconds for cost in costs)


def cells(costs: list[Cost]) -> str:
    if not costs:
        return "- | - | -"
    cpu = statistics.median(cost.cpu_seconds for cost in costs)
    memory = statistics.median(cost.peak_bytes for cost in costs) / (1 << 20)
    return f"{median_wall(costs):.2f} | {cpu:.2f} | {memory:.0f}"


def prepare_input(workload: Workload, settings: Settings) -> tuple[Path, Path]:
    """Returns the input, and the place for DuckDB's output."""
    source = settings.folder / f"{workload.kind}-{workload.count}-{settings.scale:g}-{settings.seed}.txt"
    if not source.exists():
        workload.generate(source, settings.seed, settings.scale)
    return source, source.with_suffix(".digest" if isinstance(workload, Reordering) else ".expected")


def prepare_both(workload: Workload, settings: Settings) -> tuple[Path, Path]:
    """The input, and what its output is checked against."""
    source, expected = prepare_input(workload, settings)
    if not expected.exists():
        if isinstance(workload, Reordering):
            expected.write_text(digest("any", source))
        else:
            run_duckdb(workload, source, expected)
    return source, expected


def run_row(line: Line, workload: Workload, settings: Settings, results: Results) -> str:
    """Returns the row's line of the table."""
    source, expected = prepare_input(workload, settings)
    with source.open("rb", buffering=0) as file:  # Both sides find the input in the page cache.
        while file.read(1 << 20):
            pass

    ours: list[Cost] = []
    theirs: list[Cost] = []
    for _ in range(settings.runs):
        if not settings.alone or not expected.exists():
            theirs.append(run_duckdb(workload, source, expected))
            results.add(line.theirs, Sample(1, *dataclasses.astuple(theirs[-1])))
        ours.append(run_howdah(workload, source, expected, settings))
        results.add(line.ours, Sample(1, *dataclasses.astuple(ours[-1])))
    if not settings.keep:
        source.unlink()
        expected.unlink()
    ratio = f"{median_wall(theirs) / median_wall(ours):.2f}x" if theirs else "-"
    return f"| {line.row} | {workload.example} | {cells(ours)} | {cells(theirs)} | {ratio} |"
