"""Spark, pyarrow and hdfs-native. The programs in python/ check what they see, and these what is left."""

import os
import random
import shutil
from pathlib import Path

import pytest

from tests.harness.cluster import Cluster, ClusterFactory
from tests.interop.clients import QUICK_START, installed, python_client

BLOCK = 1 << 20


def test_spark_writes_and_reads_partitioned_parquet(cluster: Cluster, folder: str, scratch: Path) -> None:
    cluster.dfs("-mkdir", f"{folder}/events")
    environment = {"SPARK_LOCAL_IP": "127.0.0.1", "JAVA_TOOL_OPTIONS": " ".join(QUICK_START)}
    python_client(cluster, "spark_parquet.py", cluster.uri + folder, scratch, env=environment)
    assert cluster.names_in(f"{folder}/table") == ["_SUCCESS", "day=0", "day=1", "day=2", "day=3"]
    assert cluster.read(f"{folder}/table/day=3/part-00000-*").startswith(b"PAR1")
    assert cluster.read(f"{folder}/events/*/events_*")


@pytest.mark.skipif(
    "ARROW_LIBHDFS_DIR" not in os.environ,
    reason="pyarrow needs libhdfs.so, which Debian, PyPI and Maven Central lack; "
    "set ARROW_LIBHDFS_DIR to lib/native of a Hadoop release",
)
def test_pyarrow_writes_and_reads_a_dataset(cluster: Cluster, folder: str) -> None:
    # libhdfs itself calls commons-lang3, which the client jars hold only under another name.
    jars = [
        *installed("HOWDAH_HADOOP_JARS").glob("*.jar"),
        *installed("HOWDAH_CONTRACT_JARS").glob("commons-lang3*"),
    ]
    environment = {
        "CLASSPATH": ":".join(map(str, [cluster.conf, *jars])),
        "JAVA_HOME": str(Path(shutil.which("java") or "").resolve().parents[1]),
        "LIBHDFS_OPTS": " ".join(QUICK_START),
    }
    python_client(cluster, "arrow_dataset.py", folder, env=environment)
    assert cluster.names_in(folder) == ["moved"]
    assert cluster.read(f"{folder}/moved") == b"written, appended"


@pytest.mark.parametrize("size", [0, 27, BLOCK, 2 * BLOCK + 5])
def test_hdfs_native_writes_and_reads(
    cluster: Cluster, folder: str, scratch: Path, seed: int, size: int
) -> None:
    content = random.Random(seed).randbytes(size)
    (scratch / "local").write_bytes(content)
    python_client(cluster, "native_client.py", "put", f"{folder}/theirs", scratch / "local")
    assert cluster.read(f"{folder}/theirs") == content
    cluster.write(f"{folder}/ours", content, {"dfs.blocksize": str(BLOCK)})
    python_client(cluster, "native_client.py", "compare", f"{folder}/ours", scratch / "local")


def test_hdfs_native_appends(cluster: Cluster, folder: str, scratch: Path, seed: int) -> None:
    chance = random.Random(seed)
    content = b""
    cluster.write(f"{folder}/file", content, {"dfs.blocksize": str(BLOCK)})
    # To an empty file, within a chunk, to a chunk's end, to a block's end, after it, and across one.
    for size in (27, 100, 385, BLOCK - 512, 1, BLOCK + 5):
        content += (more := chance.randbytes(size))
        (scratch / "more").write_bytes(more)
        python_client(cluster, "native_client.py", "append", f"{folder}/file", scratch / "more")
        assert cluster.read(f"{folder}/file") == content


@pytest.mark.parametrize("victim", ["datanode1", "datanode2", "datanode3"])
def test_hdfs_native_writes_on_when_a_datanode_dies(
    new_cluster: ClusterFactory, scratch: Path, seed: int, victim: str
) -> None:
    cluster = new_cluster()
    content = random.Random(seed).randbytes(2 * BLOCK + 5)
    (scratch / "local").write_bytes(content)
    pid = str(cluster.nodes()[victim].pid)
    python_client(cluster, "native_client.py", "put_and_kill", "/file", scratch / "local", pid)
    assert cluster.read("/file") == content


def test_hdfs_native_manages_files(cluster: Cluster, folder: str) -> None:
    python_client(cluster, "native_client.py", "manage", folder)
    assert (
        cluster.dfs("-stat", "%n %b %a %r %Y %X", f"{folder}/a/*").text == "moved 5 640 2 1000000 2000000\n"
    )
