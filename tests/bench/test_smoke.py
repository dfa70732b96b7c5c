"""Keeps the benchmarks working. A run this small measures nothing."""

import sys
from pathlib import Path

import pytest

from tests.bench.workloads import Workload
from tests.harness.programs import ROOT, run


def test_a_tiny_run_gives_every_row() -> None:
    table = run(sys.executable, "-m", "tests.bench", "jobs", "--scale", "0.005", "--runs", 1, cwd=ROOT).text
    assert [line.split()[1] for line in table.splitlines() if line.startswith("| J")] == [
        "J1",
        "J2",
        "J3",
        "J3",
    ]


@pytest.mark.parametrize("first_part", ["c\t1\na\t1\n", "a\t1\n", "a\t1\nc\t2\n"])
def test_the_check_rejects_disorder_loss_and_change(tmp_path: Path, first_part: str) -> None:
    files = {"expected": "a\t1\nb\t1\nc\t1\n", "_SUCCESS": "", "part-r-00001": "b\t1\n"}
    for name, text in (files | {"part-r-00000": first_part}).items():
        (tmp_path / name).write_text(text)
    with pytest.raises(AssertionError, match="differs"):
        Workload("wordcount", "words", 0).check(tmp_path, tmp_path / "expected")
