"""Time and memory of one command, with every process that it starts."""

import os
import re
import select
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

SAMPLE_SECONDS = 0.025
# Pages of mapped files are left out: they are the page cache, which a program that calls read() uses too.
MEMORY_LINE = re.compile(r"^Rss(?:Anon|Shmem):\s+(\d+) kB", re.MULTILINE)


@dataclass(frozen=True)
class Cost:
    wall_seconds: float
    cpu_seconds: float
    peak_bytes: int


def tree_memory(pid: int) -> int:
    """Resident bytes of a process and its descendants. A page that two of them share counts twice."""
    try:
        own = sum(int(size) << 10 for size in MEMORY_LINE.findall(Path(f"/proc/{pid}/status").read_text()))
        lists = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")]
    except (FileNotFoundError, ProcessLookupError):
        return 0
    return own + sum(tree_memory(int(child)) for child in " ".join(lists).split())


def measure(command: Sequence[str | Path]) -> tuple[Cost, str]:
    """Runs the command, which must succeed and wait for its children. Also returns what it printed."""
    os.sync()  # So that no run pays for the writes of the one before.
    with tempfile.TemporaryFile("w+", errors="replace") as printed:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=printed, stderr=printed)
        ended = os.pidfd_open(process.pid)
        peak = 0
        while not select.select([ended], [], [], SAMPLE_SECONDS)[0]:
            peak = max(peak, tree_memory(process.pid))
        wall = time.perf_counter() - start
        os.close(ended)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        printed.seek(0)
        text = printed.read()
    if process.returncode != 0:
        raise SystemExit(f"{' '.join(map(str, command))} exited with {process.returncode}:\n{text}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, peak), text
