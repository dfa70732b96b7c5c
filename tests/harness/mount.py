"""`howdah mount`, for the length of a `with`."""

import contextlib
import os
import select
import signal
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tests.harness.cluster import defines
from tests.harness.programs import HOWDAH, run


def why_unavailable() -> str:
    try:
        os.close(os.open("/dev/fuse", os.O_RDWR))
    except OSError as error:
        return f"a mount needs /dev/fuse: {error.strerror}"
    return ""


def is_mounted(point: Path) -> bool:
    return f" {point} " in Path("/proc/self/mounts").read_text()


@dataclass(frozen=True)
class Mount:
    point: Path
    pid: int


def process_of(point: Path) -> int:
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            words = (process / "cmdline").read_bytes().split(b"\0")
            if words[0].endswith(b"/howdah/mount") and bytes(point) in words:
                return int(process.name)
    raise AssertionError(f"no process serves {point}")


@contextlib.contextmanager
def mounted(
    conf: Path, point: Path, folder: str = "/", settings: dict[str, str] | None = None
) -> Iterator[Mount]:
    """Leaves neither the mount nor its process behind, even if files are still open."""
    point.mkdir(exist_ok=True)
    process = None
    try:
        run(HOWDAH, "--config", conf, "mount", *defines(settings), folder, point)
        pid = process_of(point)
        process = os.pidfd_open(pid)
        yield Mount(point, pid)
    finally:
        if is_mounted(point):
            run("fusermount3", "-u", "-z", point)
        if process is not None:
            if not select.select([process], [], [], 10)[0]:
                signal.pidfd_send_signal(process, signal.SIGKILL)
            os.close(process)
