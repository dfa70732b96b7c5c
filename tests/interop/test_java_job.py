"""A Java MapReduce job, on Hadoop's local runner with hdfs:// paths, gives what our example gives."""

import random
from pathlib import Path

import pytest

from tests.harness.cluster import Cluster, defines
from tests.harness.programs import DATA
from tests.interop.clients import class_path, java, javac


@pytest.fixture(scope="module")
def classes(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("classes")
    javac(folder, class_path(folder), Path(__file__).with_name("SecondarySort.java"))
    return folder


def run_both(cluster: Cluster, folder: str, classes: Path, reducers: int) -> None:
    """From `in` to `java` and `ours`."""
    place = cluster.uri + folder
    both = defines({"mapreduce.job.reduces": str(reducers)})
    local_runner = defines(
        {
            "hadoop.tmp.dir": str(classes / "tmp"),
            "mapreduce.jobtracker.staging.root.dir": str(classes / "staging"),
            "mapreduce.framework.name": "local",
            "mapreduce.client.completion.pollinterval": "50",
        }
    )
    java(cluster, "SecondarySort", *both, *local_runner, f"{place}/in", f"{place}/java", classes=classes)
    cluster.howdah("example", "secondarysort", *both, f"{place}/in", f"{place}/ours")
    assert cluster.names_in(f"{folder}/java") == cluster.names_in(f"{folder}/ours")


def test_one_reducer_writes_the_same_bytes(cluster: Cluster, folder: str, classes: Path) -> None:
    cluster.dfs("-put", DATA / "secondary-sort/input.txt", f"{folder}/in")
    run_both(cluster, folder, classes, reducers=1)
    expected = (DATA / "secondary-sort/expected.txt").read_bytes()
    assert cluster.read(f"{folder}/java/part-r-00000") == expected
    assert cluster.read(f"{folder}/ours/part-r-00000") == expected


def test_many_blocks_and_reducers_give_the_same_lines(
    cluster: Cluster, folder: str, classes: Path, seed: int
) -> None:
    chance = random.Random(seed)
    text = "".join(
        f"é{chance.randrange(500)} {chance.randrange(-(1 << 63), 1 << 63)}\n" for _ in range(100_000)
    )
    cluster.write(f"{folder}/in", text.encode(), {"dfs.blocksize": "1m"})
    run_both(cluster, folder, classes, reducers=3)
    # The two hash keys differently, so a line may be in another part.
    lines = sorted(cluster.read(f"{folder}/java/part-*").splitlines())
    assert len(lines) == 500
    assert lines == sorted(cluster.read(f"{folder}/ours/part-*").splitlines())
