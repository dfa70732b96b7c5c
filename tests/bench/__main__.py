"""Measures Howdah beside its peers, and checks every output. Prints a table of medians."""

import argparse
import importlib.metadata
import os
import random
import signal
import tempfile
from pathlib import Path

from tests.bench import chart, growth, jobs, limits, metadata, mount, results, shapes, shell, storage, webhdfs
from tests.bench.cluster_jobs import rows as cluster_jobs
from tests.bench.failover import rows as failover
from tests.bench.fleet import rows as fleet
from tests.bench.settings import Settings

# The rows that need servers: the name of their group, their lines of the table, and what runs them.
SUITES = [
    ("jobs", cluster_jobs.LINES, cluster_jobs.run_rows),
    ("storage", storage.LINES, storage.run_rows),
    ("metadata", metadata.LINES, metadata.run_rows),
    ("ha", failover.LINES, failover.run_rows),
    ("access", shell.LINES, shell.run_rows),
    ("access", mount.LINES, mount.run_rows),
    ("access", webhdfs.LINES, webhdfs.run_rows),
    ("shapes", shapes.LINES, shapes.run_rows),
    ("growth", growth.LINES, growth.run_rows),
    ("fleet", fleet.LINES, fleet.run_rows),
]
GROUPS = list({group: None for group, _, _ in SUITES})
USUAL_GROUPS = [group for group in GROUPS if group not in ("shapes", "growth", "fleet")]


def parse_arguments() -> argparse.Namespace:
    rows = {line.row: None for _, lines, _ in SUITES for line in lines}
    names = [*GROUPS, *dict(jobs.ROWS), *rows, *(workload.example for _, workload in jobs.ROWS)]
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    add = parser.add_argument
    add(
        "names",
        nargs="*",
        default=USUAL_GROUPS,
        metavar="NAME",
        help=f"any of {', '.join(names)}; default: {' '.join(USUAL_GROUPS)}",
    )
    add("--scale", type=float, default=1, help="multiplies the size of the inputs")
    add("--runs", type=int, default=3, help="runs of each side; default: 3")
    add("--peer-runs", type=int, metavar="N", help="fewer runs of Hadoop's and Spark's jobs, which are slow")
    add("--warm-ups", type=int, default=3, help="unrecorded runs that warm the JVMs; default: 3")
    add("--seed", type=int, help="of the inputs; default: a new one, or that of --keep's folder")
    add("--keep", type=Path, metavar="DIR", help="keep inputs, expected outputs and prepared namespaces here")
    add("--alone", action="store_true", help="run the peer only if its output is needed for the check")
    add(
        "--save",
        type=Path,
        metavar="CSV",
        help="merge the figures into this file, and draw its SVG beside it",
    )
    add("-D", dest="defines", action="append", default=[], metavar="KEY=VALUE", help="a setting for Howdah")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(names):
        parser.error(f"no benchmark is called {', '.join(sorted(unknown))}; choose from {', '.join(names)}")
    if arguments.runs < 1 or arguments.scale <= 0 or arguments.warm_ups < 0:
        parser.error("--runs and --scale must be positive, and --warm-ups not negative")
    return arguments


def seed_of(folder: Path) -> int:
    file = folder / "seed"
    if not file.exists():
        file.write_text(str(random.randrange(1 << 32)))
    return int(file.read_text())


def describe(settings: Settings) -> str:
    peers = f" ({settings.peer_runs} of Hadoop and Spark)" if settings.peer_runs < settings.runs else ""
    return (
        f"Medians of {settings.runs} runs{peers} on {len(os.sched_getaffinity(0))} cores, "
        f"scale {settings.scale:g}, seed {settings.seed}, {' '.join(settings.defines) or 'default settings'}."
    )


def run_jobs(names: set[str], settings: Settings, samples: results.Results) -> list[results.Line]:
    chosen = {
        line: workload
        for line, (row, workload) in zip(jobs.LINES, jobs.ROWS, strict=True)
        if {"jobs", row, workload.example} & names
    }
    if table := [jobs.run_row(line, workload, settings, samples) for line, workload in chosen.items()]:
        note = f"Howdah syncs its output; DuckDB {importlib.metadata.version('duckdb')} does not."
        print(jobs.HEADER, *table, f"\n{describe(settings)} {note}\n", sep="\n")
    return list(chosen)


def run_servers(names: set[str], settings: Settings, samples: results.Results) -> list[results.Line]:
    chosen: list[results.Line] = []
    for group, all_lines, run_rows in SUITES:
        if lines := [line for line in all_lines if {group, line.row} & names]:
            run_rows(lines, settings, samples)
            chosen += lines
    if table := [samples.format(line) for line in chosen]:
        print(results.HEADER, *table, f"\n{describe(settings)} A ratio above 1 favours Howdah.", sep="\n")
    return chosen


def save(file: Path, lines: list[results.Line], settings: Settings, samples: results.Results) -> None:
    figures = [
        chart.Figure.of(line, samples, limits.limit_of(line, settings), settings.scale) for line in lines
    ]
    chart.save(file, figures)


def main() -> None:
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the servers are stopped.
    # /tmp may be in memory, where a sync costs nothing.
    with tempfile.TemporaryDirectory(prefix="howdah-bench-", dir=os.getenv("TMPDIR", "/var/tmp")) as scratch:
        folder = (arguments.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        settings = Settings(
            folder=folder,
            seed=seed_of(folder) if arguments.seed is None else arguments.seed,
            scale=arguments.scale,
            runs=arguments.runs,
            peer_runs=arguments.peer_runs or arguments.runs,
            alone=arguments.alone,
            keep=arguments.keep is not None,
            defines=arguments.defines,
            warm_ups=arguments.warm_ups,
        )
        names, samples = set(arguments.names), results.Results()
        lines = run_jobs(names, settings, samples) + run_servers(names, settings, samples)
        if arguments.save:
            save(arguments.save, lines, settings, samples)


main()
