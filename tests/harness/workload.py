"""The one workload of the fault tests, which records what was acknowledged, and its verifier."""

import random
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Self

from tests.harness.cluster import Cluster, defines
from tests.harness.powercut import Disk
from tests.harness.waiting import wait_until

BLOCK_BYTES = 1 << 20
# Both sides of each boundary: a checksum's chunk, a replica kept in the index, a block.
SIZES = [0, 1, 511, 512, 4097, 65_536, 65_537, 300_000, BLOCK_BYTES, 2 * BLOCK_BYTES + 12_345]
MOST_STEPS = 2000
# A writer gives up at the first failure, and does not wait for the cluster to come back.
SETTINGS = {"dfs.blocksize": str(BLOCK_BYTES), "howdah.client.retry.time": "0"}


@dataclass(frozen=True)
class Content:
    seed: int
    size: int

    def to_bytes(self) -> bytes:
        return random.Random(self.seed).randbytes(self.size)


Files = dict[str, Content]


class Writer:
    """Changes one folder, a step at a time, until a step fails. That step may or may not have happened."""

    most_files = sys.maxsize

    def __init__(self, cluster: Cluster, folder: str, seed: int) -> None:
        self.cluster = cluster
        self.folder = folder
        self.random = random.Random(seed)
        self.steps = 0
        self.acknowledged: Files = {}
        self.attempted: Files = {}
        self.error = ""

    def run(self, stop: threading.Event) -> None:
        self.error = ""
        for _ in range(MOST_STEPS):
            if stop.is_set():
                return
            self.attempted = dict(self.acknowledged)
            self.error = self._perform(*self._choose(self.attempted))
            if self.error:
                return
            self.acknowledged = self.attempted
            self.steps += 1

    def _perform(self, command: list[str], stdin: bytes) -> str:
        """Returns the error, if there is one."""
        result = self.cluster.dfs(*defines(SETTINGS), *command, stdin=stdin, check=False)
        return f"status {result.status}: {result.stderr}" if result.status != 0 else ""

    def _choose(self, files: Files) -> tuple[list[str], bytes]:
        """Picks a step and applies it to `files`."""
        new = f"f{self.random.getrandbits(48):x}"
        old = self.random.choice(sorted(files)) if files else new
        kind = self.random.choice(["create"] * 4 + ["replace", "move", "delete"]) if files else "create"
        if kind == "delete" or len(files) >= self.most_files:
            del files[old]
            return ["-rm", "-skipTrash", f"{self.folder}/{old}"], b""
        if kind == "move":
            files[new] = files.pop(old)
            return ["-mv", f"{self.folder}/{old}", f"{self.folder}/{new}"], b""
        name = new if kind == "create" else old
        files[name] = Content(self.random.getrandbits(64), self.random.choice(SIZES))
        return ["-put", "-f", "-", f"{self.folder}/{name}"], files[name].to_bytes()

    def verify(self) -> None:
        names = [name for name in self.cluster.names_in(self.folder) if not name.endswith("._COPYING_")]
        found = {name: self.cluster.read(f"{self.folder}/{name}") for name in names}

        def differences(files: Files) -> list[str]:
            expected = {name: content.to_bytes() for name, content in files.items()}
            return sorted(name for name in expected.keys() | found if expected.get(name) != found.get(name))

        if not differences(self.attempted):
            self.acknowledged = self.attempted
        wrong = differences(self.acknowledged)
        assert not wrong, f"lost, changed or back from the dead in {self.folder}: {wrong}"


class Workload:
    """Concurrent writers, which run for the length of a `with`. After `verify` they may run again."""

    def __init__(self, cluster: Cluster, seed: int, writers: int = 3) -> None:
        self.writers = [Writer(cluster, f"/workload-{seed}/{n}", seed + n) for n in range(writers)]
        cluster.dfs("-mkdir", "-p", *(writer.folder for writer in self.writers))
        self._stop = threading.Event()
        self._runs: list[Future[None]] = []

    def __enter__(self) -> Self:
        self._stop.clear()
        pool = ThreadPoolExecutor(len(self.writers))
        self._runs = [pool.submit(writer.run, self._stop) for writer in self.writers]
        pool.shutdown(wait=False)
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        for writer_run in self._runs:
            writer_run.result()

    def advance(self, steps: int) -> None:
        """Waits until this many more steps are acknowledged, with no writer failing."""
        goal = self._steps() + steps
        wait_until(lambda: self._steps() >= goal or any(run.done() for run in self._runs), f"{steps} steps")
        assert self._steps() >= goal, [writer.error for writer in self.writers]

    def verify(self) -> None:
        """Every acknowledged step holds, byte for byte, and a step in doubt holds wholly or not at all."""
        for writer in self.writers:
            writer.verify()

    def _steps(self) -> int:
        return sum(writer.steps for writer in self.writers)


def outlive_power_cut(workload: Workload, cluster: Cluster, disk: Disk) -> None:
    """Cuts the power in the middle of the workload, restarts the cluster, and verifies."""
    with workload:
        workload.advance(60)
        disk.cut()
        cluster.kill()
    disk.restore()
    cluster.start()
    workload.verify()
