"""What the bare machine does, for the rows that a disk or a copy of memory bounds."""

import functools
import os
import time
from pathlib import Path

from tests.bench.results import Line
from tests.bench.servers import REPLICATION
from tests.bench.settings import Settings
from tests.harness.programs import run

MIB_MOVED = 2000
RUNS = 3


@functools.cache
def measure_rates(folder: Path, mib: int) -> dict[str, float]:
    """In MB/s, the best of a few runs of dd."""
    file = folder / "limit"
    routes = {
        "write": ["if=/dev/zero", f"of={file}", "oflag=direct", "conv=fsync,notrunc"],
        "read": [f"if={file}", "of=/dev/null", "iflag=direct"],
        "cached read": [f"if={file}", "of=/dev/null"],
    }

    def rate(route: str) -> float:
        start = time.perf_counter()
        run(
            "dd",
            *routes[route],
            "bs=1M" if route == "cached read" else "bs=4M",
            "iflag=count_bytes",
            f"count={mib}M",
            timeout=600,
        )
        return (mib << 20) / (time.perf_counter() - start) / 1e6

    os.sync()
    rates = {route: max(rate(route) for _ in range(RUNS)) for route in routes}
    file.unlink()
    return rates


# By the name of a row's samples: what bounds it, and how many times each byte takes that way.
BOUNDS = {
    "Howdah write": ("write", REPLICATION),
    "Java on Howdah write": ("write", REPLICATION),
    "Howdah first read": ("read", 1),
    "Howdah local read": ("cached read", 1),
}


def limit_of(line: Line, settings: Settings) -> float | None:
    if line.ours not in BOUNDS:
        return None
    route, times = BOUNDS[line.ours]
    return measure_rates(settings.folder, max(round(MIB_MOVED * settings.scale), 4))[route] / times
