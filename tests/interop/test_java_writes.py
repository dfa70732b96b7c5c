"""Hadoop's client appends, truncates and mends pipelines, and every client gets the same file checksums."""

import random
from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.cluster.test_writes import MIB, AnyClient
from tests.harness.cluster import Cluster
from tests.harness.driver import Driver
from tests.harness.waiting import wait_until
from tests.interop.clients import QUICK_START, class_path, go_client
from tests.interop.real_hdfs import RealHdfs


@pytest.fixture(scope="module")
def client(shared_cluster: Cluster) -> Iterator[Driver]:
    source = Path(__file__).with_name("ClientDriver.java")
    with Driver("java", *QUICK_START, "-cp", class_path(shared_cluster.conf), source) as driver:
        yield driver


class TestJavaClient(AnyClient):
    pass


@pytest.mark.parametrize("size", [0, 1, 512, 70_001, MIB, 2 * MIB + 1, 5 * MIB])
def test_file_checksums_equal_those_of_real_hdfs(
    cluster: Cluster, folder: str, real_hdfs: RealHdfs, client: Driver, seed: int, size: int
) -> None:
    uri, real_uri = f"{cluster.uri}{folder}/f", f"{real_hdfs.uri}{folder}/checksummed"
    data = random.Random(seed).randbytes(size)
    client.create(real_uri, data)
    with Driver() as ours:
        ours.create(uri, data[: size // 3])
        ours.append(uri, data[size // 3 :] + b"to be cut")
        ours("truncate", uri, size)
        for mode in ("COMPOSITE_CRC", "MD5MD5CRC"):
            expected = client("checksum", real_uri, mode)
            assert ours("checksum", uri, mode) == expected
            assert client("checksum", uri, mode) == expected
    assert go_client(cluster, "checksum", f"{folder}/f").text.split()[0] == expected[-32:]


def test_our_client_appends_on_real_hdfs(real_hdfs: RealHdfs, client: Driver, seed: int) -> None:
    uri, data = f"{real_hdfs.uri}/appended", random.Random(seed).randbytes(2 * MIB)
    with Driver() as ours:
        ours.create(uri, data[:700])
        ours.append(uri, data[700:800], "sync")
        assert client.read(uri) == data[:800]
        ours.write(uri, data[800:], "close")
    assert client.read(uri) == data


def test_the_go_client_truncates(cluster: Cluster, folder: str) -> None:
    cluster.write(f"{folder}/f", b"kept, cut")
    go_client(cluster, "truncate", 4, f"{folder}/f")
    wait_until(lambda: cluster.read(f"{folder}/f") == b"kept", "the truncation")
