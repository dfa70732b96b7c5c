"""Where the programs under test are, and how tests run them."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests/data"
BUILD = ROOT / "build"
HOWDAH = BUILD / "bin/howdah"

Argument = str | int | Path


@dataclass(frozen=True)
class Result:
    status: int
    stdout: bytes
    stderr: str

    @property
    def text(self) -> str:
        return self.stdout.decode(errors="surrogateescape")


def clean_environment() -> dict[str, str]:
    """This process's environment, less whatever could lead a program to the user's own cluster."""
    return {key: value for key, value in os.environ.items() if not key.startswith(("HADOOP_", "HOWDAH_"))}


def run(
    *command: Argument,
    stdin: bytes = b"",
    check: bool = True,
    timeout: float = 120,
    env: dict[str, str] | None = None,
    cwd: Path | None = None,
) -> Result:
    """Runs a program to its end. With `check`, any status but 0 fails the test and shows standard error."""
    words = [str(word) for word in command]
    done = subprocess.run(
        words,
        input=stdin,
        capture_output=True,
        timeout=timeout,
        env=clean_environment() | (env or {}),
        cwd=cwd,
    )
    result = Result(done.returncode, done.stdout, done.stderr.decode(errors="replace"))
    assert not check or result.status == 0, f"{' '.join(words)} exited with {result.status}:\n{result.stderr}"
    return result
