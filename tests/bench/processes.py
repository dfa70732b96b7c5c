"""Long-lived processes, and what they have used."""

import abc
import os
import re
import select
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from tests.harness.programs import Argument, clean_environment

QUIET_SAMPLE_SECONDS = 0.1
QUIET_SHARE_OF_A_CORE = 0.2
QUIET_TIMEOUT = 30


class Meter:
    def __init__(self, pid: int) -> None:
        self.pid = pid

    def cpu_seconds(self) -> float:
        # What clock_getcpuclockid(3) gives. /proc counts in steps of 10 ms.
        return time.clock_gettime(~self.pid << 3 | 2)

    def memory(self, field: str) -> int:
        """In bytes: VmRSS is what is resident now, and VmHWM the most since `forget_peak`."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(rf"^{field}:\s+(\d+) kB", status, re.MULTILINE)[0]) << 10

    def forget_peak(self) -> None:
        Path(f"/proc/{self.pid}/clear_refs").write_text("5")


class Daemons(abc.ABC):
    """Processes that are measured together."""

    @abc.abstractmethod
    def daemons(self) -> Sequence[Meter]: ...

    def cpu_seconds(self) -> float:
        return sum(daemon.cpu_seconds() for daemon in self.daemons())

    def resident_bytes(self) -> int:
        return sum(daemon.memory("VmRSS") for daemon in self.daemons())

    def settle(
        self,
        timeout: float = QUIET_TIMEOUT,
        seconds: float = QUIET_SAMPLE_SECONDS,
        share_of_a_core: float = QUIET_SHARE_OF_A_CORE,
    ) -> None:
        """Waits for work in the background to end: compaction, garbage collection, the JIT compiler."""
        deadline = time.monotonic() + timeout
        while time.monotonic() < deadline:
            before = self.cpu_seconds()
            time.sleep(seconds)
            if self.cpu_seconds() - before < seconds * share_of_a_core:
                return


class Process(Meter):
    """Takes lines on standard input and answers in lines. Standard error goes to `log`."""

    def __init__(self, command: Sequence[Argument], log: Path) -> None:
        self._words = [str(word) for word in command]
        self._log = log
        pipe = subprocess.PIPE
        with log.open("wb") as errors:
            self._child = subprocess.Popen(
                self._words, bufsize=0, stdin=pipe, stdout=pipe, stderr=errors, env=clean_environment()
            )
        super().__init__(self._child.pid)
        self._ended = os.pidfd_open(self.pid)

    def ask(self, *words: Argument, timeout: float = 600) -> str:
        assert self._child.stdin
        self._child.stdin.write("\t".join(map(str, words)).encode() + b"\n")
        return self.read_line(timeout)

    def read_line(self, timeout: float = 600, needs: Sequence["Process"] = ()) -> str:
        """Fails with the end of the log if this process, or one that it needs, ends first."""
        assert self._child.stdout
        output = self._child.stdout.fileno()
        ready = select.select([output, *(other._ended for other in needs)], [], [], timeout)[0]
        if output in ready and (line := self._child.stdout.readline()):
            return line.decode()
        culprit = next((other for other in needs if other._ended in ready), self)
        what = "ended" if ready else f"gave no answer in {timeout:g} s"
        raise culprit._failure(what)

    def require_running(self) -> None:
        if self._child.poll() is not None:
            raise self._failure("ended")

    def _failure(self, what: str) -> SystemExit:
        tail = "\n".join(self._log.read_text(errors="replace").splitlines()[-30:])
        return SystemExit(f"{' '.join(self._words)} {what}:\n{tail}")

    def kill(self) -> None:
        with self._child:
            self._child.kill()
        os.close(self._ended)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
