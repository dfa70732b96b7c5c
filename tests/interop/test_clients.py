"""Hadoop's FsShell, the Go client and our shell read what each of them wrote."""

import random
from pathlib import Path

from tests.harness.cluster import ClusterFactory
from tests.harness.programs import run
from tests.interop.clients import fs_shell, go_client

BLOCK = 1 << 20
SIZES = {
    "a-empty": 0,
    "b-small": 27,
    "c-chunk": 512,
    "d-packets": 200_001,
    "e-block": BLOCK,
    "f-é": 3 * BLOCK + 5,
}


def test_put_list_and_cat_crosswise(new_cluster: ClusterFactory, scratch: Path, seed: int) -> None:
    # The Go client takes its block size from the NameNode.
    cluster = new_cluster(settings={"dfs.blocksize": str(BLOCK)})
    source = scratch / "source"
    source.mkdir()
    contents = {name: random.Random(seed + size).randbytes(size) for name, size in SIZES.items()}
    for name, content in contents.items():
        (source / name).write_bytes(content)

    cluster.dfs("-mkdir", "/by")
    fs_shell(cluster, "-put", source, "/by/java")
    go_client(cluster, "put", source, "/by/go")
    cluster.dfs("-put", source, "/by/howdah")

    folders = ["/by/go", "/by/howdah", "/by/java"]
    paths = [f"{folder}/{name}" for folder in folders for name in SIZES]
    assert cluster.dfs("-stat", "%b %o %r", *paths).text.splitlines() == [
        f"{size} {BLOCK} 3" for _ in folders for size in SIZES.values()
    ]
    assert fs_shell(cluster, "-ls", "-C", *folders).text.split() == paths
    for folder in folders:
        assert go_client(cluster, "ls", folder).text.split() == list(SIZES)

    everything = b"".join(contents.values()) * len(folders)
    assert cluster.dfs("-cat", *paths).stdout == everything
    assert fs_shell(cluster, "-cat", *paths).stdout == everything
    assert go_client(cluster, "cat", *paths).stdout == everything

    go_client(cluster, "get", "/by/java", scratch / "copy")
    run("diff", "-r", source, scratch / "copy")


def test_stock_clients_read_on_without_two_datanodes(new_cluster: ClusterFactory, seed: int) -> None:
    cluster = new_cluster(settings={"dfs.blocksize": str(BLOCK)})
    content = random.Random(seed).randbytes(4 * BLOCK)
    fs_shell(cluster, "-put", "-", "/file", stdin=content)
    cluster.kill("datanode1", "datanode3")
    assert fs_shell(cluster, "-cat", "/file").stdout == content
    assert go_client(cluster, "cat", "/file").stdout == content
