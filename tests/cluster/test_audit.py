"""The audit log, and that no secret gets into it, another log, a page or a command line."""

import base64
import contextlib
import os
import re
import shutil
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.harness.cluster import Cluster, ClusterFactory
from tests.harness.programs import run
from tests.harness.raw_rpc import RawClient, Refused
from tests.harness.tokens import issue
from tests.harness.waiting import wait_until
from tests.harness.web import Web, fetch
from tests.jobs.held_jobs import HeldJob

LINE = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3} INFO FSNamesystem\.audit: (allowed=.*)")
FIELDS = ["allowed", "ugi", "ip", "cmd", "src", "dst", "perm", "proto"]
Entry = dict[str, str]


def files_in(folder: Path) -> list[Path]:
    """The oldest first."""
    return sorted(folder.glob("*-audit.log*"), reverse=True)


def entries_in(folder: Path) -> list[Entry]:
    entries = []
    for file in files_in(folder):
        with contextlib.suppress(FileNotFoundError):
            for line in file.read_text().rpartition("\n")[0].splitlines():
                match = LINE.fullmatch(line)
                assert match, line
                pairs = [field.split("=", 1) for field in match[1].split("\t")]
                assert [name for name, _ in pairs[:8]] == FIELDS
                entries.append(dict(pairs))
    return entries


def folder_of(cluster: Cluster, name: str = "namenode1") -> Path:
    return cluster.folder / "logs/audit" / name


def await_entry(folder: Path, **wanted: str) -> Entry:
    def find() -> Entry | None:
        return next((entry for entry in entries_in(folder) if entry.items() >= wanted.items()), None)

    return wait_until(find, f"the line {wanted}")


def test_it_says_who_did_what_to_which_path(cluster: Cluster, folder: str, scratch: Path) -> None:
    log = folder_of(cluster)
    token = issue(cluster, scratch / "token", "--user", "alice")
    cluster.dfs("-mkdir", f"{folder}/a")
    cluster.dfs("-mv", f"{folder}/a", f"{folder}/b")
    cluster.dfs("-chmod", "750", f"{folder}/b")
    cluster.dfs("-rmdir", f"{folder}/b", env=token.environment, check=False)
    with RawClient(cluster.uri, user="bob") as client, pytest.raises(Refused):
        client("mkdirs", {1: f"{folder}/c", 2: {1: 0o755}, 3: 0})
    cluster.howdah("token", "revoke", token.id)
    cluster.dfs("-ls", folder, env=token.environment, check=False)

    root = {"allowed": "true", "ugi": "root (auth:SOCKET)", "ip": "/127.0.0.1", "proto": "rpc"}
    await_entry(log, **root, cmd="issueToken", src="alice")
    await_entry(log, **root, cmd="rename", src=f"{folder}/a", dst=f"{folder}/b")
    await_entry(log, **root, cmd="setPermission", src=f"{folder}/b", perm="::rwxr-x---")
    await_entry(log, allowed="false", ugi="alice (auth:TOKEN)", src=f"{folder}/b", token=token.id)
    await_entry(log, allowed="false", ugi="bob (auth:PROXY) via root (auth:SOCKET)", src=f"{folder}/c")
    await_entry(log, **root, cmd="revokeToken", src=token.id)
    reason = (
        f"the delegation token {token.id} was revoked or cancelled; get a new one with `howdah token issue`"
    )
    await_entry(log, allowed="false", cmd="login", ip="/127.0.0.1", reason=reason)


def test_webhdfs_callers_have_their_own_name_and_address(
    cluster: Cluster, folder: str, scratch: Path
) -> None:
    log, web, source = folder_of(cluster), Web.of(cluster), "127.0.0.7"
    cluster.write(f"{folder}/file", b"text")
    token = issue(cluster, scratch / "token", "--user", "alice")
    bearer = {"Authorization": f"Bearer {token.url_form}"}
    place = fetch("GET", web.url("OPEN", f"{folder}/file"), fields=bearer, source=source).fields["Location"]
    assert fetch("GET", place, source="127.0.0.8").body == b"text"
    fetch("DELETE", web.url("DELETE", f"{folder}/file"), fields=bearer, source=source)
    fetch("GET", web.url("OPEN", "/", delegation="rubbish"), source=source)

    alice = {"ugi": "alice (auth:TOKEN)", "proto": "webhdfs", "src": f"{folder}/file", "token": token.id}
    await_entry(log, **alice, allowed="true", cmd="open", ip=f"/{source}")
    await_entry(log, **alice, allowed="true", cmd="open", ip="/127.0.0.8")
    await_entry(log, **alice, allowed="false", cmd="delete", ip=f"/{source}")
    await_entry(log, allowed="false", cmd="login", ip=f"/{source}", proto="webhdfs")


def test_a_stranger_cannot_push_the_history_out(new_cluster: ClusterFactory) -> None:
    cluster = new_cluster(datanodes=1)
    web = Web.of(cluster)
    for _ in range(400):
        assert web.first_step("GET", "LISTSTATUS", "/", delegation="wrong").status == 403
    cluster.dfs("-mkdir", "/after")
    await_entry(folder_of(cluster), cmd="mkdirs", src="/after")
    commands = [entry["cmd"] for entry in entries_in(folder_of(cluster))]
    assert (commands.count("login"), commands.count("auditGap")) == (300, 1)


def test_the_resource_manager_records_submissions_and_kills(cluster: Cluster, scratch: Path) -> None:
    with HeldJob(cluster, scratch, "job") as job:
        cluster.howdah("job", "-kill", job.id)
    for command in ("submitJob", "killJob"):
        await_entry(folder_of(cluster, "resourcemanager1"), ugi="root (auth:SOCKET)", cmd=command, src=job.id)


def test_users_text_cannot_forge_a_field_or_a_line(cluster: Cluster, folder: str) -> None:
    name = "a\tcmd=delete\n\r\\t\u2028\x1b"
    with RawClient(cluster.uri, user="bob (auth:KEY)") as client:
        client("getFileInfo", {1: f"{folder}/{name}"})
        with contextlib.suppress(Refused):
            client("getFileInfo", {1: f"{folder}/".ljust(100_000, "x")})
    entry = await_entry(folder_of(cluster), src=folder + r"/a\tcmd=delete\n\r\\t\u2028\x1b")
    assert (entry["cmd"], entry["ugi"]) == (
        "getfileinfo",
        "bob+(auth:KEY) (auth:PROXY) via root (auth:SOCKET)",
    )
    await_entry(folder_of(cluster), src=f"{folder}/".ljust(8000, "x") + "\\...")


def probe(cluster: Cluster, numbers: range, width: int = 0) -> None:
    with RawClient(cluster.uri) as client:
        for number in numbers:
            client("getFileInfo", {1: f"/probe/{number}" + ("/" + "x" * 99) * (width // 100)})


def probes_in(folder: Path) -> list[int]:
    return [
        int(entry["src"].split("/")[2]) for entry in entries_in(folder) if entry["src"].startswith("/probe/")
    ]


def test_it_is_bounded_and_shows_a_crash(new_cluster: ClusterFactory) -> None:
    cluster = new_cluster(datanodes=1, settings={"howdah.audit.file.size": "16k", "howdah.audit.files": "3"})
    log = folder_of(cluster)
    probe(cluster, range(1000))
    cluster.stop()
    numbers = probes_in(log)
    assert len(numbers) > 150
    assert numbers == list(range(numbers[0], 1000))
    assert [0 < file.stat().st_size <= 16 << 10 for file in files_in(log)] == [True] * 3
    cluster.start("namenode1")
    cluster.restart("namenode1")
    notices = [entry["cmd"] for entry in entries_in(log) if entry["cmd"].startswith("audit")]
    assert notices == ["auditStop", "auditStart", "auditGap", "auditStart"]


def test_a_full_disk_stops_no_call_and_every_lost_line_is_counted(
    new_cluster: ClusterFactory, scratch: Path
) -> None:
    log = scratch / "audit"
    log.mkdir()
    if (
        os.geteuid() != 0
        or run("mount", "-t", "tmpfs", "-o", "size=64k", "tmpfs", log, check=False).status != 0
    ):
        pytest.skip("mounting a small disk needs root")
    try:
        cluster = new_cluster.unstarted()
        cluster.start(datanodes=1)
        cluster.stop()
        cluster.start("namenode1", settings={"howdah.audit.dir": str(log)})
        probe(cluster, range(100), width=1000)
        wait_until(lambda: "audit log waits in memory" in cluster.log("namenode1"), "the disk to be full")
        assert shutil.disk_usage(log).free > 0
        probe(cluster, range(100, 5000), width=7900)
        run("mount", "-o", "remount,size=100m", log)
        wait_until(lambda: b"auditGap" in files_in(log)[0].read_bytes()[-400:], "the log to catch up")
        numbers = probes_in(log)
        assert numbers == list(range(len(numbers)))
        assert await_entry(log, cmd="auditGap")["reason"].startswith(
            f"{5000 - len(numbers)} lines are missing"
        )
    finally:
        new_cluster.close()
        run("umount", log)


def test_secrets_stay_out_of_logs_pages_and_command_lines(new_cluster: ClusterFactory, scratch: Path) -> None:
    cluster = new_cluster(datanodes=1)
    web = Web.of(cluster)
    token = issue(cluster, scratch / "token")
    place = web.first_step("PUT", "CREATE", "/file", delegation=token.url_form).fields["Location"]
    shown = [fetch("PUT", place, b"text").body for _ in range(2)]
    shown.append(cluster.howdah("key", "rotate", "--copy", "true").stdout)
    with HeldJob(cluster, scratch, "job") as job:
        job.await_running(1)
        passwords = [token.password]
        for file in cluster.folder.glob("nodemanager1/**/*"):
            if file.is_file() and file.stat().st_size < 1 << 16 and file.read_bytes().startswith(b"HDTS"):
                passwords += re.findall(rb"\x12\x20(.{32})\x1a", file.read_bytes(), re.DOTALL)
        assert len(passwords) > 2
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                shown.append((process / "cmdline").read_bytes())
        for node in cluster.nodes().values():
            for page in ("/", "/metrics", "/healthz") if node.http else ():
                shown.append(fetch("GET", f"http://{node.http}{page}?delegation={token.url_form}").body)
        job.finish()
    for words in ("token list", "key list", f"token revoke {token.id}", "job -list all"):
        shown.append(cluster.howdah(*words.split()).stdout)
    shown.append(web.call("GET", "OPEN", "/file", delegation=token.url_form).body)
    shown.append(web.call("GET", "NO_SUCH_OP", "/", delegation=token.url_form + "!").body)
    cluster.stop()

    keys = re.findall(r"\b[0-9a-f]{64}\b", (cluster.folder / "cluster.key").read_text())
    texts = [*keys, token.url_form, parse_qs(urlsplit(place).query)["permit"][0]]
    secrets = [text.encode() for text in texts]
    secrets += [form for raw in passwords for form in (raw, raw.hex().encode(), base64.b64encode(raw))]
    kept = [file for name in ("logs", "conf", "namenode1") for file in (cluster.folder / name).rglob("*")]
    shown += [file.read_bytes() for file in kept if file.is_file() and file.name != "room"]
    assert not [secret for secret in secrets if any(secret in text for text in shown)]

    for name in ("cluster.key", "logs", "namenode1", "secondarynamenode1", "datanode1"):
        assert (cluster.folder / name).stat().st_mode & 0o077 == 0, name
