"""Where the programs under test are, and how tests run them."""

import os
import pwd
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict, Unpack

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests/data"
BUILD = ROOT / os.environ.get("HOWDAH_TEST_BUILD", "build")
HOWDAH = BUILD / "bin/howdah"

Argument = str | int | Path


class RunOptions(TypedDict, total=False):
    stdin: bytes
    check: bool  # Unless False, any status but 0 fails the test and shows standard error.
    timeout: float  # Default: 120 s.
    env: dict[str, str]  # Added to the environment.
    cwd: Path
    user: str  # An account of the operating system; needs root.
    group: int  # A group id to run with, in place of ours; needs root.


@dataclass(frozen=True)
class Result:
    status: int
    stdout: bytes
    stderr: str

    @property
    def text(self) -> str:
        return self.stdout.decode(errors="surrogateescape")

    @property
    def counters(self) -> dict[str, int]:
        """What a job printed at its end."""
        pairs = (line.strip().rpartition("=") for line in self.stderr.splitlines())
        return {name: int(value) for name, _, value in pairs if name and value.isdigit()}


def clean_environment() -> dict[str, str]:
    """This process's environment, less whatever could lead a program to the user's own cluster."""
    return {key: value for key, value in os.environ.items() if not key.startswith(("HADOOP_", "HOWDAH_"))}


def run(*command: Argument, **options: Unpack[RunOptions]) -> Result:
    words = [str(word) for word in command]
    account = pwd.getpwnam(options["user"]) if "user" in options else None
    done = subprocess.run(
        words,
        input=options.get("stdin", b""),
        capture_output=True,
        timeout=options.get("timeout", 120),
        env=clean_environment() | options.get("env", {}),
        cwd=options.get("cwd", "/" if account else None),
        user=account.pw_uid if account else None,
        group=account.pw_gid if account else options.get("group"),
        extra_groups=[] if account else None,
    )
    result = Result(done.returncode, done.stdout, done.stderr.decode(errors="replace"))
    if options.get("check", True):
        assert result.status == 0, f"{' '.join(words)} exited with {result.status}:\n{result.stderr}"
    return result
