"""The commands of Debian's hdfs-cli, which is built on the Go client."""

import random
from pathlib import Path

from tests.harness.cluster import Cluster
from tests.harness.waiting import wait_until
from tests.interop.clients import fs_shell, go_client
from tests.interop.real_hdfs import RealHdfs

BLOCK = 1 << 20


def test_names_and_attributes(cluster: Cluster, folder: str) -> None:
    go_client(cluster, "mkdir", "-p", f"{folder}/a/b")
    go_client(cluster, "touch", f"{folder}/a/b/empty")
    cluster.write(f"{folder}/a/b/old", b"old")
    cluster.write(f"{folder}/new", b"newer")
    assert go_client(cluster, "mv", "-n", f"{folder}/new", f"{folder}/a/b/old", check=False).status != 0
    assert cluster.read(f"{folder}/a/b/old") == b"old"
    go_client(cluster, "mv", f"{folder}/new", f"{folder}/a/b/old")
    go_client(cluster, "chmod", "-R", "750", f"{folder}/a")
    go_client(cluster, "chown", "-R", "ann:staff", f"{folder}/a")
    stats = cluster.dfs("-stat", "%n %b %a %u %g", f"{folder}/a/b/*").text
    assert stats == "empty 0 750 ann staff\nold 5 750 ann staff\n"
    listing = go_client(cluster, "ls", "-l", f"{folder}/a/b/old").text
    assert listing.split()[:4] == ["-rwxr-x---", "ann", "staff", "5"]

    assert go_client(cluster, "rm", f"{folder}/a", check=False).status != 0
    go_client(cluster, "rm", "-r", f"{folder}/a")
    assert cluster.names_in(folder) == []
    assert "does not exist" in go_client(cluster, "cat", f"{folder}/a", check=False).stderr


def test_parts_of_files(cluster: Cluster, folder: str, scratch: Path, seed: int) -> None:
    content = random.Random(seed).randbytes(BLOCK + 300)
    cluster.write(f"{folder}/1", content, {"dfs.blocksize": str(BLOCK)})
    cluster.write(f"{folder}/2", b"a\nb\nc\n")
    assert go_client(cluster, "head", "-c", 700, f"{folder}/1").stdout == content[:700]
    assert go_client(cluster, "tail", "-c", 700, f"{folder}/1").stdout == content[-700:]
    assert go_client(cluster, "tail", "-n", 2, f"{folder}/2").stdout == b"b\nc\n"
    go_client(cluster, "getmerge", folder, scratch / "merged")
    assert (scratch / "merged").read_bytes() == content + b"a\nb\nc\n"


def test_space(cluster: Cluster, folder: str) -> None:
    cluster.dfs("-mkdir", f"{folder}/sub")
    cluster.write(f"{folder}/sub/1", bytes(1000))
    cluster.write(f"{folder}/2", bytes(234))
    assert go_client(cluster, "du", "-s", folder).text.split() == ["1234", folder]
    size, used, available = map(int, go_client(cluster, "df").text.split()[-4:-1])
    assert 0 < available <= size - used


def test_checksum_equals_that_of_real_hdfs(
    cluster: Cluster, real_hdfs: RealHdfs, folder: str, seed: int
) -> None:
    content = random.Random(seed).randbytes(2 * BLOCK + 700)
    cluster.write(f"{folder}/file", content, {"dfs.blocksize": str(BLOCK)})
    fs_shell(real_hdfs, f"-Ddfs.blocksize={BLOCK}", "-put", "-", "/summed", stdin=content)
    digest = go_client(real_hdfs, "checksum", "/summed").text.split()[0]
    assert go_client(cluster, "checksum", f"{folder}/file").text.split() == [digest, f"{folder}/file"]


def test_truncate(cluster: Cluster, folder: str) -> None:
    cluster.write(f"{folder}/file", b"0123456789")
    go_client(cluster, "truncate", 4, f"{folder}/file")
    wait_until(lambda: go_client(cluster, "cat", f"{folder}/file", check=False).stdout == b"0123", "the cut")
