"""Usage: native_client.py ACTION ARGUMENT... Uses hdfs-native, the Rust client."""

import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from hdfs_native import Client, WriteOptions

BLOCK = 1 << 20
client = Client()


def put(path: str, source: str) -> None:
    with client.create(path, WriteOptions(block_size=BLOCK)) as file:
        file.write(Path(source).read_bytes())


def put_and_kill(path: str, source: str, datanode_pid: str) -> None:
    content = Path(source).read_bytes()
    with client.create(path, WriteOptions(block_size=BLOCK)) as file:
        file.write(content[: BLOCK // 2])
        file.hsync()
        os.kill(int(datanode_pid), signal.SIGKILL)
        file.write(content[BLOCK // 2 :])


def append(path: str, source: str) -> None:
    with client.append(path) as file:
        file.write(Path(source).read_bytes())


def compare(path: str, source: str) -> None:
    expected = Path(source).read_bytes()
    with client.read(path) as file:
        assert file.read() == expected
        if len(expected) > BLOCK + 800:
            assert file.read_range(BLOCK - 700, 1500) == expected[BLOCK - 700 : BLOCK + 800]


def fails(error: type[Exception], call: Callable[[], object]) -> bool:
    try:
        call()
    except error:
        return True
    return False


def manage(folder: str) -> None:
    """Leaves FOLDER/a/moved."""
    client.mkdirs(f"{folder}/a/b", create_parent=True)
    with client.create(f"{folder}/a/b/file") as file:
        file.write(b"12345")
        file.hsync()
    assert fails(FileExistsError, lambda: client.create(f"{folder}/a/b/file"))
    assert fails(FileNotFoundError, lambda: client.get_file_info(f"{folder}/missing"))
    listed = [entry.path for entry in client.list_status(folder, recursive=True)]
    assert sorted(listed) == [f"{folder}/a", f"{folder}/a/b", f"{folder}/a/b/file"], listed

    moved = f"{folder}/a/moved"
    client.rename(f"{folder}/a/b/file", moved)
    client.set_times(moved, mtime=1_000_000, atime=2_000_000)
    client.set_permission(moved, 0o640)
    assert client.set_replication(moved, 2)
    assert client.get_acl_status(moved).entries == []
    summary = client.get_content_summary(folder)
    assert (summary.directory_count, summary.file_count, summary.length, summary.space_consumed) == (
        3,
        1,
        5,
        10,
    )
    assert client.delete(f"{folder}/a/b")
    assert not client.delete(f"{folder}/a/b")


globals()[sys.argv[1]](*sys.argv[2:])
