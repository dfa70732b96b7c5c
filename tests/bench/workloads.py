"""Inputs of the example jobs, and the check of their output against DuckDB's."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.harness.programs import BUILD, run


@dataclass(frozen=True)
class Workload:
    example: str
    kind: str  # With the two numbers, the arguments of generate.cc.
    count: int
    distinct: int = 0

    def generate(self, file: Path, seed: int, scale: float = 1) -> None:
        sizes = [str(max(1, round(size * scale))) for size in (self.count, self.distinct)]
        unfinished = file.with_name(file.name + ".unfinished")
        with unfinished.open("wb") as output:
            command = [str(BUILD / "tests/bench_generate"), self.kind, *sizes, str(seed)]
            subprocess.run(command, stdout=output, check=True)
        unfinished.rename(file)

    def duckdb_command(self, source: Path, target: Path) -> list[str | Path]:
        return [sys.executable, Path(__file__).with_name("duckdb_peer.py"), self.example, source, target]

    def check(self, output: Path, expected: Path, *, through_streaming: bool = False) -> None:
        """The parts must be `expected` byte for byte: joined if the job orders them, else merged by key."""
        parts = sorted(output.glob("part-*"))
        assert parts, f"{output} has no parts"
        assert (output / "_SUCCESS").exists(), f"{output} has no _SUCCESS"
        join = "cat" if self.example in ("sort", "terasort") else "sort --merge --key=1,1"
        joined = f'{join} "$@"'
        if through_streaming:  # Parts go by hash, and each line ends in the tab before its empty value.
            joined = 'sort --merge "$@" | tr -d "\\t"'
        script = f'set -o pipefail; LC_ALL=C {joined} | cmp - "$0"'
        result = subprocess.run(["bash", "-c", script, expected, *parts], capture_output=True, text=True)
        assert result.returncode == 0, f"{self.example} differs from DuckDB: {result.stdout}{result.stderr}"


def digest(order: str, *files: Path) -> str:
    """See digest.cc."""
    return run(BUILD / "tests/bench_digest", order, *files, timeout=3600).text


@dataclass(frozen=True)
class Reordering(Workload):
    """A job that gives its input's lines in another order. `expected` holds the input's digest."""

    order: str = "ascending"

    def check(self, output: Path, expected: Path, *, through_streaming: bool = False) -> None:
        assert (output / "_SUCCESS").exists(), f"{output} has no _SUCCESS"
        found = digest(self.order, *sorted(output.glob("part-*")))
        assert found == expected.read_text(), f"{self.example} has lost or changed lines"
