"""A NameNode without the launcher or DataNodes, for tests that need its exit status or a disk to itself."""

import re
import subprocess
from pathlib import Path
from typing import Self, Unpack

from tests.harness.cluster import defines
from tests.harness.ports import free_port
from tests.harness.programs import HOWDAH, Argument, Result, RunOptions, clean_environment, run
from tests.harness.waiting import wait_until

CRASH_POINT_STATUS = 86


class LoneNameNode:
    """Use it in a `with`."""

    def __init__(self, scratch: Path, data: Path | None = None) -> None:
        self.conf = scratch / "conf"
        self.data = data or scratch / "name"
        self.log = scratch / "namenode.log"
        self.settings = {
            "fs.defaultFS": f"hdfs://127.0.0.1:{free_port()}",
            "dfs.namenode.name.dir": str(self.data),
            "howdah.client.retry.time": "0",
        }
        self.conf.mkdir()
        (self.conf / "core-site.xml").write_text("<configuration/>")
        self._process: subprocess.Popen[bytes] | None = None

    def command(self, name: str, *arguments: Argument) -> list[str]:
        return [
            str(word) for word in (HOWDAH, "--config", self.conf, name, *defines(self.settings), *arguments)
        ]

    def format(self, *flags: str, **options: Unpack[RunOptions]) -> Result:
        return run(*self.command("namenode", "-format", *flags), **options)

    def dfs(self, *arguments: Argument, **options: Unpack[RunOptions]) -> Result:
        return run(*self.command("dfs", *arguments), **options)

    def names_in(self, folder: str) -> set[str]:
        return set(self.dfs("-ls", "-C", folder).text.splitlines())

    def start(self, crash_at: str = "") -> None:
        environment = clean_environment() | {"HOWDAH_CRASH_AT": crash_at}
        with self.log.open("wb") as log:
            process = self._process = subprocess.Popen(self.command("namenode"), stderr=log, env=environment)
        wait_until(lambda: self._address() or process.poll() is not None, "the NameNode to start")
        assert self._address(), self.log.read_text()

    def refusal(self) -> str:
        """What a start that must fail prints."""
        result = run(*self.command("namenode"), check=False, timeout=30)
        assert result.status == 1, result.stderr
        return result.stderr

    def wait(self) -> int:
        assert self._process is not None
        return self._process.wait(60)

    def stop(self) -> int:
        assert self._process is not None
        self._process.terminate()
        return self.wait()

    def kill(self) -> None:
        if self._process is not None:
            self._process.kill()
            self.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        if self.log.exists():
            print(*self.log.read_text().splitlines()[-25:], sep="\n")

    def _address(self) -> str | None:
        found = re.search(r"serves on (\S+),", self.log.read_text())
        return found[1] if found else None
