"""Keeps the benchmarks working. A run this small measures nothing."""

import os
import random
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.bench import chart
from tests.bench.servers import LOAD
from tests.bench.storage import PATTERN_BYTES
from tests.bench.workloads import Reordering, Workload, digest
from tests.harness.cluster import Cluster
from tests.harness.mount import why_unavailable
from tests.harness.programs import BUILD, ROOT, run
from tests.interop.clients import installed


def test_a_tiny_run_gives_every_local_job() -> None:
    rows = ("J1", "J2", "J3")
    table = run(sys.executable, "-m", "tests.bench", *rows, "--scale", "0.005", "--runs", 1, cwd=ROOT).text
    assert [line.split()[1] for line in table.splitlines() if line.startswith("| J")] == [*rows, "J3"]


def tiny_table(*arguments: str) -> list[list[str]]:
    """The cells of the rows that need servers."""
    environment = {name: str(installed(name)) for name in ("HOWDAH_HADOOP_JARS", "HOWDAH_UNSHADED_JARS")}
    environment["JAVA_TOOL_OPTIONS"] = "-XX:TieredStopAtLevel=1"
    command = [sys.executable, "-m", "tests.bench", "--scale=0.0001", "--runs=1", "--warm-ups=0", *arguments]
    table = run(*command, cwd=ROOT, env=environment, timeout=600).text
    return [line[2:].split(" | ") for line in table.splitlines() if re.match(r"\| [A-Z]\d", line)]


def test_every_server_row_runs_on_howdah() -> None:
    table = tiny_table("storage", "metadata", "--alone")
    assert {row for row, *_ in table} == {"S1", "S2", "S3", "S4", "S5", "M1", "M2", "M3", "M4"}
    assert all(cells[3] != "-" for cells in table)


def test_every_cluster_job_runs_on_howdah() -> None:
    table = tiny_table("J4", "J5", "J6", "J7", "--alone")
    assert {row for row, *_ in table} == {"J4", "J5", "J6", "J7"}
    assert all(cells[3] != "-" for cells in table)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root is sure to get a network namespace for YARN")
def test_a_job_runs_beside_yarn() -> None:
    assert [cells[5][-1] for cells in tiny_table("J6")] == ["x", "x"]


def test_every_failover_row_runs_on_howdah() -> None:
    table = tiny_table("ha", "--alone")
    assert {row for row, *_ in table} == {"H1", "H2", "H3"}
    assert all(cells[3] != "-" for cells in table)


def test_every_access_row_runs_on_howdah() -> None:
    table = tiny_table("access", "--alone")
    assert {row for row, *_ in table} >= {"A1", "A2", "A3"}
    assert all(cells[3] != "-" for cells in table if cells[0] != "A3" or not why_unavailable())


def test_shapes_growth_and_fleets_run_on_howdah(tmp_path: Path) -> None:
    """Side by side, since the fleets mostly wait."""
    waits = ("dfs.heartbeat.interval", "howdah.scheduler.locality.wait", "howdah.scheduler.preemption.wait")
    brisk = [f"-D{key}=100ms" for key in waits]
    saved = tmp_path / "figures.csv"
    runs = [["shapes"], ["growth", f"--save={saved}"], ["F1", *brisk], ["F2", *brisk]]
    with ThreadPoolExecutor(len(runs)) as pool:
        tables = list(pool.map(lambda words: tiny_table(*words, "--alone"), runs))
    lines = [cells for table in tables for cells in table]
    assert {row for row, *_ in lines} == {"U1", "U2", "U3", "U4", "U5", "G1", "G2", "G3", "F1", "F2"}
    assert all(cells[3] != "-" for cells in lines)
    assert [figure.row for figure in chart.load(saved) if figure.ratio] == [row for row, *_ in tables[1]]


def test_saved_figures_are_merged_and_drawn(tmp_path: Path) -> None:
    def figure(work: str, ratio: str, target: str) -> chart.Figure:
        return chart.Figure("H1", work, "s", "1", "4", ratio, target)

    file = tmp_path / "figures.csv"
    chart.save(file, [figure("a, <b>", "4", "5x"), figure("c", "1", "2 s")])
    chart.save(file, [figure("c", "4", "2 s")])
    assert [(each.work, each.ratio) for each in chart.load(file)] == [("a, <b>", "4"), ("c", "4")]
    drawing = ElementTree.parse(file.with_suffix(".svg")).getroot()
    assert "a, <b>" in drawing.itertext()
    bars = [part.get("stroke") for part in drawing if part.get("stroke-width") == "10"]
    assert bars == [chart.MISSED, chart.MET]


def test_rows_run_beside_hdfs() -> None:
    """The other rows would only start more JVMs."""
    table = tiny_table("S2", "S3", "M2", "M3", "M4")
    assert {row for row, *_ in table} == {"S2", "S3", "M2", "M3", "M4"}
    assert all(cells[5].endswith("x") for cells in table)


@pytest.mark.parametrize("first_part", ["c\t1\na\t1\n", "a\t1\n", "a\t1\nc\t2\n"])
def test_the_check_rejects_disorder_loss_and_change(tmp_path: Path, first_part: str) -> None:
    files = {"expected": "a\t1\nb\t1\nc\t1\n", "_SUCCESS": "", "part-r-00001": "b\t1\n"}
    for name, text in (files | {"part-r-00000": first_part}).items():
        (tmp_path / name).write_text(text)
    with pytest.raises(AssertionError, match="differs"):
        Workload("wordcount", "words", 0).check(tmp_path, tmp_path / "expected")


@pytest.mark.parametrize("part", ["b\t2\na\t1\n", "a\t1\n", "a\t2\nb\t1\n"])
def test_the_digest_rejects_disorder_loss_and_change(tmp_path: Path, part: str) -> None:
    for name, text in {"input": "b\t2\na\t1\n", "_SUCCESS": "", "part-r-00000": part}.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "expected").write_text(digest("any", tmp_path / "input"))
    with pytest.raises(AssertionError, match=r"out of order|lost or changed"):
        Reordering("keysort", "keyed", 0).check(tmp_path, tmp_path / "expected")


def test_the_client_driver_rejects_changed_bytes(cluster: Cluster, folder: str, tmp_path: Path) -> None:
    pattern = random.randbytes(PATTERN_BYTES)
    (tmp_path / "pattern").write_bytes(pattern)
    cluster.write(f"{folder}/file", pattern[:500] + bytes([pattern[500] ^ 1]) + pattern[501:1000])
    commands = f"connect\t{cluster.conf}\nverify\t{folder}/file\t1000\n".encode()
    result = run(BUILD / "tests/bench_client", tmp_path / "pattern", stdin=commands, check=False)
    assert (result.status, result.stderr) == (1, "bench_client: a file has wrong bytes\n")


def test_the_load_generator_rejects_a_wrong_listing(cluster: Cluster, folder: str) -> None:
    load = (LOAD, cluster.uri.removeprefix("hdfs://"))
    run(*load, "mkdirs", folder, 100)
    run(*load, "expect", folder, 100, "d")
    cluster.dfs("-mv", f"{folder}/0/d00000099", f"{folder}/0/d00000100")
    assert "got a wrong" in run(*load, "expect", folder, 100, "d", check=False).stderr
