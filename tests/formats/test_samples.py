"""Folders that earlier versions wrote still open, and one from a later version is refused untouched."""

import hashlib
import json
import re
import shutil
import struct
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from tests.formats.sample import CONTENT, SAMPLES, SETTINGS, unpack
from tests.harness.cluster import Cluster, ClusterFactory
from tests.harness.driver import Driver
from tests.harness.lone_namenode import LoneNameNode
from tests.harness.programs import BUILD, RunOptions, run
from tests.harness.web import Web, fetch

ARCHIVES = sorted(SAMPLES.glob("*.tar.xz"))


class Sample:
    """Unpacked, with the clock of every program that the test starts set to when it was made."""

    def __init__(self, archive: Path, scratch: Path, monkeypatch: pytest.MonkeyPatch) -> None:
        self.folder = unpack(archive, scratch)
        self.facts: dict[str, Any] = json.loads((scratch / "facts.json").read_text())
        shifts = scratch / "shifts"
        shifts.write_bytes(struct.pack("=3q", self.facts["made"] + 2 - int(time.time()), 0, 0))
        monkeypatch.setenv("SHIFTED_CLOCKS", str(shifts))
        monkeypatch.setenv("LD_PRELOAD", str(shutil.copy(BUILD / "tests/libshifted_clocks.so", scratch)))
        monkeypatch.setenv("TZ", "UTC")


@pytest.fixture
def sample(scratch: Path, monkeypatch: pytest.MonkeyPatch) -> Sample:
    return Sample(ARCHIVES[-1], scratch, monkeypatch)


@pytest.mark.parametrize("is_another_account", [False, True], ids=["own-account", "another-account"])
@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda archive: archive.name)
def test_everything_in_a_sample_is_still_read(
    archive: Path,
    is_another_account: bool,
    scratch: Path,
    new_cluster: ClusterFactory,
    monkeypatch: pytest.MonkeyPatch,
    request: pytest.FixtureRequest,
) -> None:
    sample = Sample(archive, scratch, monkeypatch)
    cluster = new_cluster.unstarted(sample.folder)
    who: RunOptions = {"user": request.getfixturevalue("other_user")} if is_another_account else {}
    if is_another_account:
        run("chown", "-R", who["user"], sample.folder)

    for member in ("namenode1", "secondarynamenode1"):
        newest = max((sample.folder / member / "checkpoints").iterdir())
        records = run(cluster.program(None), "dump", "store", newest).text
        assert '"name":"deleted"' in records
        assert '"name":"open"' not in records

    cluster.start(settings=SETTINGS, **who)

    def howdah(*arguments: str) -> str:
        return cluster.howdah(*arguments, **who).text

    for path, content in CONTENT.items():
        assert cluster.dfs("-cat", path, **who).stdout == content, path
    assert sorted(howdah("dfs", "-cat", "/counted/part-*").splitlines()) == ["one\t1", "two\t2"]
    assert howdah("dfs", "-ls", "-R", "/early", "/counted") == sample.facts["listing"]
    assert howdah("dfs", "-stat", "%u %g %a %o", "/early/large") == "owner group 640 1048576\n"
    assert howdah("dfs", "-getfattr", "-d", "/early/large").split()[-2:] == [
        'user.early="1"',
        'user.late="2"',
    ]
    quotas = [line.split()[:3] for line in howdah("dfs", "-count", "-q", "/early", "/late").splitlines()]
    assert quotas == [["100", "95", "none"], ["none", "inf", str(1 << 30)]]
    assert re.search("/late/open 1500 bytes.*OPENFORWRITE", howdah("fsck", "/late", "-openforwrite"))
    assert (
        json.loads(howdah("job", "-history", sample.facts["job"], "-format", "json"))
        == sample.facts["history"]
    )

    def ask_with(token: str) -> Any:
        return fetch("GET", Web.of(cluster).url("GETHOMEDIRECTORY", "/", delegation=sample.facts[token]))

    assert ask_with("token").json == {"Path": "/user/owner"}
    assert ask_with("revoked_token").failure == (403, "InvalidToken")

    (scratch / "more").write_bytes(b"more")
    howdah("dfs", "-appendToFile", str(scratch / "more"), "/early/large")
    assert cluster.dfs("-cat", "/early/large", **who).stdout == CONTENT["/early/large"] + b"more"
    howdah("dfsadmin", "-saveNamespace")
    if not is_another_account:
        with Driver() as driver:
            driver("recover", f"{cluster.uri}/late/open")
        assert "OPENFORWRITE" not in howdah("fsck", "/late", "-openforwrite")
        assert cluster.read("/late/open") == CONTENT["/late/open"]
    assert not cluster.stopped()


def crc32c(data: bytes, crc: int = 0) -> int:
    crc ^= 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return crc ^ 0xFFFFFFFF


def replacing(old: bytes, new: bytes) -> Callable[[bytes], bytes]:
    return lambda content: content.replace(old, new, 1)


def newer_segment(content: bytes) -> bytes:
    header = content[:12] + struct.pack(">I", 2) + content[16:36]
    return header + struct.pack(">I", crc32c(header)) + content[40:]


def newer_edit(content: bytes) -> bytes:
    """Adds a frame with one."""
    (index,), (salt,), end = struct.unpack(">Q", content[16:24]), struct.unpack(">I", content[32:36]), 40
    epoch = 0
    while any(content[end : end + 32]):
        _, epoch, count, length = struct.unpack_from(">QQII", content, end)
        index += count
        end += (32 + length + 7) // 8 * 8
    payload = struct.pack(">IB", 1, 2)
    header = struct.pack(">QQIII", index, epoch, 1, len(payload), crc32c(payload))
    frame = header + struct.pack(">I", crc32c(header, (salt + end) % (1 << 32))) + payload
    return content[:end] + frame + content[end + len(frame) :]


def newer_checkpoint(content: bytes) -> bytes:
    listing = content[32:] + b"\x08\x02"  # Of a field that is given twice, the last counts.
    return hashlib.sha256(listing).digest() + listing


def bytes_in(folder: Path) -> dict[Path, bytes | None]:
    return {path: path.read_bytes() if path.is_file() else None for path in folder.rglob("*")}


MARKER = replacing(b"version=1", b"version=2")
LAYOUT = replacing(b"layout=1", b"layout=2")
OF_A_MEMBER = {
    "marker": ("HOWDAH", MARKER),
    "layout": ("HOWDAH", LAYOUT),
    "member": ("log/member", replacing(b"MEMBER 1", b"MEMBER 2")),
    "segment": ("log/*.log", newer_segment),
    "edit": ("log/*.log", newer_edit),
    "checkpoint": ("checkpoints/*/CHECKPOINT", newer_checkpoint),
}
# The daemon, the file (the last that matches), and its change.
NEWER = {
    "cluster-marker": ("", "HOWDAH", MARKER),
    "cluster-plan": ("", "cluster.json", replacing(b'"version": 1', b'"version": 2')),
    "datanode-marker": ("datanode1", "HOWDAH", MARKER),
    "datanode-layout": ("datanode1", "HOWDAH", LAYOUT),
    "key": ("namenode1", "../cluster.key", replacing(b"keys-1", b"keys-2")),
} | {
    f"{member}-{name}": (member, *change)
    for member in ("namenode1", "secondarynamenode1")
    for name, change in OF_A_MEMBER.items()
}


@pytest.mark.parametrize("case", NEWER)
def test_a_folder_from_a_newer_version_is_refused_untouched(
    case: str, sample: Sample, new_cluster: ClusterFactory
) -> None:
    daemon, pattern, change = NEWER[case]
    folder = sample.folder / daemon
    file = max(folder.glob(pattern))
    original = file.read_bytes()
    file.write_bytes(change(original))
    before = bytes_in(folder)

    result = new_cluster.unstarted(sample.folder).start(*daemon.split(), check=False)

    after = bytes_in(folder)
    file.write_bytes(original)
    assert result.status != 0
    assert "version" in result.stderr
    assert [path for path in before | after if before.get(path, 0) != after.get(path, 0)] == []


@pytest.mark.parametrize("change", [newer_segment, newer_edit])
def test_a_newer_segment_is_refused_untouched_even_if_it_is_not_the_last(
    change: Callable[[bytes], bytes], scratch: Path
) -> None:
    with LoneNameNode(scratch) as namenode:
        namenode.settings["howdah.namenode.log.segment.size"] = "64k"
        namenode.format()
        namenode.start()
        # Into a second segment, but not so far that the store is flushed.
        for round_number in range(100):
            if len(list(namenode.data.glob("log/*.log"))) > 1:
                break
            namenode.dfs("-mkdir", *(f"/{round_number}-{n}-{'x' * 200}" for n in range(10)))
        namenode.kill()
        first, _ = sorted(namenode.data.glob("log/*.log"))
        first.write_bytes(change(first.read_bytes()))
        before = bytes_in(namenode.data)
        assert "newer version" in namenode.refusal()
        assert bytes_in(namenode.data) == before


def stored_state(cluster: Cluster) -> str:
    listing = cluster.dfs("-ls", "-R", "/system/resourcemanager").text
    return listing + cluster.dfs("-getfattr", "-R", "-d", "-e", "hex", "/system/resourcemanager").text


def test_job_records_from_a_newer_version_are_refused_and_kept(
    sample: Sample, new_cluster: ClusterFactory
) -> None:
    cluster = new_cluster.unstarted(sample.folder)
    cluster.start(settings=SETTINGS)
    job = sample.facts["job"]
    history = cluster.dfs("-ls", "-C", f"/user/*/.howdah/logs/{job}/history-*").text.strip()
    newer = b"\x02\x08\x02"
    cluster.write(history, newer)
    result = cluster.howdah("job", "-history", job, check=False)
    assert result.status != 0
    assert "not of format 1" in result.stderr
    assert cluster.read(history) == newer

    cluster.stop("resourcemanager1")
    cluster.dfs(
        "-setfattr", "-n", "user.howdah.record", "-v", "0x0802", "/system/resourcemanager/*/application_*"
    )
    # A record whose writer died, which a ResourceManager that takes over deletes.
    (folder,) = cluster.names_in("/system/resourcemanager")
    cluster.dfs("-touchz", f"/system/resourcemanager/{folder}/application_0")
    before = stored_state(cluster)
    assert "user.howdah.record=0x0802" in before
    result = cluster.start("resourcemanager1", check=False)
    assert (result.status != 0, "newer version" in result.stderr) == (True, True), result.stderr
    assert stored_state(cluster) == before
