"""Measures Howdah beside its peers, and checks every output. Prints a table of medians."""

import argparse
import importlib.metadata
import os
import random
import tempfile
from pathlib import Path

from tests.bench import jobs


def parse_arguments() -> argparse.Namespace:
    names = ["jobs", *dict(jobs.ROWS), *(workload.example for _, workload in jobs.ROWS)]
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", default=["jobs"], metavar="NAME", help=f"any of {', '.join(names)}; default: all")
    add("--scale", type=float, default=1, help="multiplies the size of the inputs")
    add("--runs", type=int, default=3, help="runs of each side; default: 3")
    add("--seed", type=int, help="of the inputs; default: a new one, or that of --keep's folder")
    add("--keep", type=Path, metavar="DIR", help="keep inputs and expected outputs here, for the next time")
    add("--alone", action="store_true", help="run the peer only if its output is needed for the check")
    add("-D", dest="defines", action="append", default=[], metavar="KEY=VALUE", help="a setting for Howdah")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(names):
        parser.error(f"no benchmark is called {', '.join(sorted(unknown))}; choose from {', '.join(names)}")
    if arguments.runs < 1 or arguments.scale <= 0:
        parser.error("--runs and --scale must be positive")
    return arguments


def seed_of(folder: Path) -> int:
    file = folder / "seed"
    if not file.exists():
        file.write_text(str(random.randrange(1 << 32)))
    return int(file.read_text())


def main() -> None:
    arguments = parse_arguments()
    # /tmp may be in memory, where a sync costs nothing.
    with tempfile.TemporaryDirectory(prefix="howdah-bench-", dir=os.getenv("TMPDIR", "/var/tmp")) as scratch:
        folder = (arguments.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        settings = jobs.Settings(
            folder=folder,
            seed=seed_of(folder) if arguments.seed is None else arguments.seed,
            scale=arguments.scale,
            runs=arguments.runs,
            alone=arguments.alone,
            keep=arguments.keep is not None,
            defines=arguments.defines,
        )
        lines = [
            jobs.run_row(row, workload, settings)
            for row, workload in jobs.ROWS
            if {"jobs", row, workload.example} & set(arguments.names)
        ]
    print(jobs.HEADER, *lines, sep="\n")
    print(
        f"\nMedians of {settings.runs} runs on {len(os.sched_getaffinity(0))} cores,",
        f"scale {settings.scale:g}, seed {settings.seed},",
        f"{' '.join(settings.defines) or 'default settings'}.",
        f"Howdah syncs its output; DuckDB {importlib.metadata.version('duckdb')} does not.",
    )


main()
