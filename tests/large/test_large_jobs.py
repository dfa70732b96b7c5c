"""2 GB in many blocks, with 128 MiB for each task, against DuckDB."""

import shutil
from pathlib import Path

import pytest

from tests.bench.workloads import Workload
from tests.harness.cluster import ClusterFactory, defines
from tests.harness.programs import run

TASK_MEGABYTES = 128
PATIENCE = 1800

WORKLOADS = [
    Workload("secondarysort", "pairs", 104_000_000, 1_000_000),
    Workload("secondarysort", "skewed-pairs", 135_000_000, 1_000_000),
    Workload("sort", "integers", 99_000_000),
]


@pytest.mark.parametrize("workload", WORKLOADS, ids=lambda workload: workload.kind)
def test_any_number_of_reducers_gives_the_reference_output(
    workload: Workload, new_cluster: ClusterFactory, scratch: Path, seed: int
) -> None:
    source, expected, output = scratch / "input", scratch / "expected", scratch / "output"
    workload.generate(source, seed)
    assert source.stat().st_size > 2_000_000_000
    run(*workload.duckdb_command(source, expected), timeout=PATIENCE)
    cluster = new_cluster(settings={"dfs.blocksize": "64m", "dfs.replication": "2"})
    cluster.dfs("-put", source, "/input", timeout=PATIENCE)

    for reducers in (1, 3, 16):
        settings = {
            "mapreduce.job.reduces": str(reducers),
            "mapreduce.map.memory.mb": str(TASK_MEGABYTES),
            "mapreduce.reduce.memory.mb": str(TASK_MEGABYTES),
        }
        job = cluster.howdah(
            "example", workload.example, *defines(settings), "/input", "/output", timeout=PATIENCE
        )
        print(job.stderr)
        for counter in ("Peak map memory bytes", "Peak reduce memory bytes"):
            assert 0 < job.counters[counter] <= TASK_MEGABYTES << 20
        cluster.dfs("-get", "/output", output, timeout=PATIENCE)
        assert len(list(output.glob("part-r-*"))) == reducers
        workload.check(output, expected)
        shutil.rmtree(output)
        cluster.dfs("-rm", "-r", "-skipTrash", "/output")
