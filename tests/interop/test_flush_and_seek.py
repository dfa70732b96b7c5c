"""Java's client reads each byte as soon as it has flushed it, and then at random places."""

import random
from pathlib import Path

import pytest

from tests.harness.cluster import Cluster
from tests.interop.clients import java


@pytest.mark.parametrize("checksum", ["CRC32C", "CRC32", "NULL"])
def test_flush_and_seek(cluster: Cluster, folder: str, seed: int, checksum: str) -> None:
    data = random.Random(seed).randbytes(2_500_000)
    java(cluster, Path(__file__).with_name("FlushAndSeek.java"), f"{folder}/f", checksum, seed, stdin=data)
    assert cluster.read(f"{folder}/f") == data
