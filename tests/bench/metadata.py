"""Rows M1 to M4: one native load generator against each kind of NameNode."""

import contextlib
import functools
import os
import shutil
import sys
import time

from tests.bench.results import MEMORY, RATE, SECONDS, Line, Results, Sample, Unit, sample
from tests.bench.servers import Hdfs, Howdah, Servers
from tests.bench.settings import Settings

CHANGES = 100_000
LOOKUPS = {"stat": 200_000, "locate": 200_000, "list": 20_000}
FILES = {"M2": 1_000_000, "M3": 10_000_000, "M4": 10_000_000}
# After each change, the kinds of name that its folders must hold; see load/main.cc.
LEFT_BY = {"mkdirs": "d", "create": "df", "rename": "dr", "delete": "d"}
CHANGES_BEFORE_THE_KILL = 10_000


def line(row: str, work: str, name: str, target: str, unit: Unit = RATE) -> Line:
    return Line(row, work, unit, f"Howdah {row} {name}", f"HDFS {row} {name}", target)


LINES = [
    line("M1", "mkdirs", "mkdirs", "3x"),
    line("M1", "create and complete", "create", "3x"),
    line("M1", "rename", "rename", "3x"),
    line("M1", "delete", "delete", "3x"),
    line("M2", "getFileInfo", "stat", "3x"),
    line("M2", "getBlockLocations", "locate", "3x"),
    line("M2", "Listings of 100", "list", "2x"),
    line("M3", "Resident memory; HDFS's live heap", "memory", "10x", MEMORY),
    line("M3", "getBlockLocations meanwhile", "locate", ""),
    line("M4", "Restart, until a block is located", "restart", "20x", SECONDS),
]


def scaled(count: int, settings: Settings) -> int:
    """In whole folders."""
    return max(round(count * settings.scale / 100), 10) * 100


def make_sides(settings: Settings, stem: str, files: int, stack: contextlib.ExitStack) -> list[Servers]:
    sides: list[Servers] = [Howdah(settings.folder / f"{stem}-howdah", settings.howdah)]
    if not settings.alone:
        sides.append(Hdfs(settings.folder / f"{stem}-hdfs", {}, files))
    for side in sides:
        if not (settings.keep and files):
            stack.callback(shutil.rmtree, side.folder)
        stack.enter_context(side)
    return sides


def run_changes(settings: Settings, results: Results) -> None:
    count = scaled(CHANGES, settings)
    with contextlib.ExitStack() as stack:
        sides = make_sides(settings, "changes", 0, stack)
        for side in sides:
            shutil.rmtree(side.folder / "name", ignore_errors=True)
            side.start_new(datanodes=0)
        for run in range(-settings.warm_ups, settings.runs):
            for side in sides:
                for change, left in LEFT_BY.items():
                    taken = sample(side, count, functools.partial(side.load, change, f"/run{run}", count))
                    side.load("expect", f"/run{run}", count, left)
                    results.add(f"{side.name} M1 {change}", taken, warming_up=run < 0)


def prepare(side: Servers, files: int) -> None:
    done = side.folder / "prepared"
    if done.exists():
        return
    print(f"{side.name}: preparing {files:,} files", file=sys.stderr)
    shutil.rmtree(side.folder / "name", ignore_errors=True)
    (side.folder / "blocks").unlink(missing_ok=True)
    side.prepare(files)
    done.touch()
    os.sync()


def run_lookups(row: str, sides: list[Servers], files: int, settings: Settings, results: Results) -> None:
    for run in range(-settings.warm_ups, settings.runs):
        for side in sides:
            for lookup in LOOKUPS if row == "M2" else ["locate"]:
                count = scaled(LOOKUPS[lookup], settings)
                seed = (settings.seed + run) % (1 << 32)
                taken = sample(side, count, functools.partial(side.load, lookup, files, count, seed))
                results.add(f"{side.name} {row} {lookup}", taken, warming_up=run < 0)
    if row == "M3":
        for side in sides:
            results.add(f"{side.name} M3 memory", Sample(side.namespace_bytes()))


def run_restarts(sides: list[Servers], files: int, settings: Settings, results: Results) -> None:
    """A NameNode is killed as soon as it has answered, so that its block reports do not slow the other."""
    count = scaled(CHANGES_BEFORE_THE_KILL, settings)
    folder = f"/before-{time.time_ns()}"
    for side in sides:
        side.load("mkdirs", folder, count)
        side.kill_namenode()
    for run in range(settings.runs):
        for side in sides:
            start = time.perf_counter()
            side.start_namenode()
            side.load("await-file", files, (settings.seed + run) % (1 << 32))
            results.add(f"{side.name} M4 restart", Sample(1, time.perf_counter() - start, side.cpu_seconds()))
            side.load("expect", folder, count, "d")
            side.kill_namenode()


def run_rows(lines: list[Line], settings: Settings, results: Results) -> None:
    rows = sorted({line.row for line in lines})
    if "M1" in rows:
        run_changes(settings, results)
    sizes = {row: scaled(FILES[row], settings) for row in rows if row in FILES}
    for files in sorted(set(sizes.values())):
        with contextlib.ExitStack() as stack:
            sides = make_sides(settings, f"namespace-{files}", files, stack)
            for side in sides:
                prepare(side, files)
                side.start_prepared(files)
                side.settle()
            for row in (row for row, size in sizes.items() if size == files):
                if row == "M4":
                    run_restarts(sides, files, settings, results)
                else:
                    run_lookups(row, sides, files, settings, results)
