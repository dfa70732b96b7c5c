"""Where `howdah dfs` goes beyond Hadoop's shell. tests/interop compares the rest with it."""

import getpass
import os
import random
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.harness.cluster import Cluster
from tests.harness.programs import HOWDAH, Argument, run
from tests.harness.waiting import wait_until


def refusal(cluster: Cluster, *arguments: Argument, status: int = 1) -> str:
    result = cluster.dfs(*arguments, check=False)
    assert result.status == status, result.stderr
    return result.stderr


def test_a_tree_comes_back_as_it_went(cluster: Cluster, folder: str, tmp_path: Path, seed: int) -> None:
    chance = random.Random(seed)
    tree = tmp_path / "tree"
    (tree / "empty").mkdir(parents=True)
    names = ["a b", "100%", "v[1]", "*", "{x", "back\\slash", "-f", "é" * 127, *map(str, range(60))]
    for name in names:
        file = tree / chance.choice(["", "d[1]", "d[1]/e"]) / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(b"\xef\xbb\xbf" + chance.randbytes(chance.choice([0, 700, 70_000, 1 << 20])))
    cluster.dfs("-put", "-q", 7, tree, folder)
    cluster.dfs("-get", f"{folder}/tree", "copy", cwd=tmp_path)
    run("diff", "-r", tree, tmp_path / "copy")


def test_p_keeps_times_and_permissions_both_ways(cluster: Cluster, folder: str, tmp_path: Path) -> None:
    (tmp_path / "in").mkdir()
    (tmp_path / "in/file").write_text("x")
    for name, mode in (("in/file", 0o640), ("in", 0o710)):
        (tmp_path / name).chmod(mode)
        os.utime(tmp_path / name, (1_000_000, 2_000_000))
    cluster.dfs("-put", "-p", tmp_path / "in", folder)
    cluster.dfs("-get", "-p", f"{folder}/in", tmp_path / "out")
    assert run("stat", "-c", "%a %Y", "out", "out/file", cwd=tmp_path).text == "710 2000000\n640 2000000\n"


@pytest.mark.parametrize(
    ("name", "escaped", "other"), [("log*", r"log\*", "log1"), ("v[1]", r"v\[1\]", "v1")]
)
def test_a_name_that_is_also_a_pattern_is_refused(
    cluster: Cluster, folder: str, name: str, escaped: str, other: str
) -> None:
    cluster.write(f"{folder}/{escaped}", b"named")
    assert cluster.read(f"{folder}/{name}") == b"named"
    cluster.write(f"{folder}/{other}", b"other")
    for command in (["-rm"], ["-cat"], ["-chmod", "600"]):
        assert f"'{folder}/{escaped}'" in refusal(cluster, *command, f"{folder}/{name}")
    assert cluster.read(f"{folder}/{name}{{}}").endswith(b"other")
    assert sorted(cluster.names_in(folder)) == sorted([name, other])
    cluster.dfs("-rm", f"{folder}/{escaped}")
    assert cluster.names_in(folder) == [other]


def test_an_empty_argument_or_the_root_deletes_nothing(cluster: Cluster, folder: str) -> None:
    assert "empty" in refusal(cluster, "-rm", "-r", folder, "", status=255)
    for root in ("/", f"{folder}/..", cluster.uri):
        assert "root" in refusal(cluster, "-rm", "-r", "-f", root)
    assert cluster.exists(folder)


def test_rm_moves_to_the_trash_and_replaces_nothing_there(cluster: Cluster, folder: str) -> None:
    home = f"/user/{getpass.getuser()}"
    trash = f"{home}/.Trash/Current{folder}"
    for path in ("name", "name", "name/below"):
        cluster.dfs("-mkdir", "-p", f"{folder}/{path}".rsplit("/", 1)[0])
        cluster.write(f"{folder}/{path}", path.encode())
        result = cluster.dfs("-rm", f"{folder}/{path}")
        message, place = result.stderr.strip().split(" to trash at: ")
        assert (result.text, message) == ("", f"Moved: '{cluster.uri}{folder}/{path}'")
        assert re.fullmatch(rf"{cluster.uri}{trash}/name\d*(/below)?", place)
        assert cluster.read(place) == path.encode()
    assert len(cluster.names_in(trash)) == 3
    assert "contains the trash" in refusal(cluster, "-rm", "-r", home)
    assert cluster.dfs("-rm", "-r", trash).text == f"Deleted {trash}\n"
    assert cluster.dfs("-rm", "-r", "-skipTrash", folder).text == f"Deleted {folder}\n"
    assert not cluster.exists(trash)


def test_safely_asks_first(cluster: Cluster, folder: str) -> None:
    for name in "ab":
        cluster.write(f"{folder}/{name}", b"")
    command = ["-Dhadoop.shell.delete.limit.num.files=1", "-rm", "-r", "-skipTrash", "-safely", folder]
    assert "2 files" in refusal(cluster, *command)
    cluster.dfs(*command, stdin=b"y\n")
    assert not cluster.exists(folder)


def test_a_killed_put_leaves_the_old_bytes(cluster: Cluster, folder: str) -> None:
    path = f"{folder}/file"
    cluster.write(path, b"old")
    with cluster.spawn("dfs", "-put", "-f", "-", path) as put:
        assert put.stdin is not None
        put.stdin.write(bytes(3 << 20))
        wait_until(lambda: len(cluster.names_in(folder)) == 2, "the temporary file")
        put.kill()
    assert cluster.read(path) == b"old"
    cluster.write(path, b"new")
    assert cluster.read(path) == b"new"


def test_puts_to_one_name_never_mix_or_leave_a_gap(cluster: Cluster, folder: str) -> None:
    path = f"{folder}/file"
    contents = [letter * 100_000 for letter in (b"a", b"b")]
    cluster.write(path, contents[0])
    with ThreadPoolExecutor(2) as pool:
        puts = [pool.submit(cluster.write, path, content) for content in contents * 15]
        while not all(put.done() for put in puts):
            assert cluster.dfs("-stat", "%b", path).text == "100000\n"
    for put in puts:
        put.result()
    assert cluster.read(path) in contents
    assert cluster.names_in(folder) == ["file"]


def test_pipes_are_read_and_never_replaced(cluster: Cluster, folder: str, tmp_path: Path) -> None:
    cluster.dfs("-put", "/dev/stdin", f"{folder}/file", stdin=b"piped")
    assert cluster.read(f"{folder}/file") == b"piped"
    os.mkfifo(tmp_path / "pipe")
    assert "not a regular file" in refusal(cluster, "-get", "-f", f"{folder}/file", tmp_path / "pipe")
    assert (tmp_path / "pipe").is_fifo()


def test_each_bad_entry_of_a_tree_is_named_and_the_rest_copied(
    cluster: Cluster, folder: str, tmp_path: Path
) -> None:
    (tmp_path / "good").write_text("x")
    (tmp_path / "dangling").symlink_to("nowhere")
    (tmp_path / "loop").symlink_to(".")
    os.mkfifo(tmp_path / "pipe")
    errors = refusal(cluster, "-put", tmp_path, f"{folder}/tree")
    assert [name for name in ("dangling", "loop", "pipe", "good") if f"/{name}" not in errors] == ["good"]
    assert cluster.names_in(f"{folder}/tree") == ["good"]


def test_another_user_is_held_to_the_permissions(cluster: Cluster, folder: str, other_user: str) -> None:
    path = f"{folder}/file"
    cluster.write(path, b"shared")
    assert cluster.dfs("-cat", path, user=other_user).stdout == b"shared"
    assert [
        cluster.dfs("-test", flag, path, user=other_user, check=False).status for flag in ("-r", "-w")
    ] == [0, 1]
    cluster.dfs("-chmod", "go-r", path)
    for command in (["-cat"], ["-rm"], ["-chmod", "666"], ["-put", "-f", "-"]):
        result = cluster.dfs(*command, path, user=other_user, check=False)
        assert (result.status, "Permission denied" in result.stderr) == (1, True), result.stderr


def test_a_failure_to_print_is_a_failure(cluster: Cluster, folder: str) -> None:
    cluster.write(f"{folder}/file", b"x")
    with open("/dev/full", "wb") as full:
        command = [str(HOWDAH), "--config", str(cluster.conf), "dfs", "-cat", f"{folder}/file"]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, "standard output" in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["-ls", "s3a://bucket/key"], 1, "only hdfs:// and file://"),
        (["-ls", "/[a"], 1, "without a ]"),
        (["-ls", "/" + "{a,b}" * 40], 1, "alternatives"),
        (["-mkdir", "-p", "/a" * 2000], 1, "deeper than"),
        (["-ls", "/new\nline"], 1, r"`/new\nline'"),
        (["-ls", "-e", "/"], 1, "not supported"),
        (["-mv", "/tmp", "file:///proc/missing"], 1, "target filesystem"),
        (["-D", "dfs.blocksize=big", "-put", "-", "/tmp/file"], 1, "dfs.blocksize"),
        (["-D", "novalue", "-ls"], 1, "key=value"),
        (["-put", "-t", "0", "-", "/tmp/file"], 255, "positive"),
        (["-fs"], 255, "needs a value"),
        ([], 255, "-mkdir"),
    ],
)
def test_bad_input_is_named(cluster: Cluster, arguments: list[str], status: int, cause: str) -> None:
    assert cause in refusal(cluster, *arguments, status=status)


def test_the_configuration_is_found_and_never_guessed(cluster: Cluster, folder: str, tmp_path: Path) -> None:
    homeless = {"HOME": str(tmp_path)}
    for variable in ("HOWDAH_CONF_DIR", "HADOOP_CONF_DIR"):
        run(HOWDAH, "dfs", "-test", "-d", folder, env=homeless | {variable: str(cluster.conf)})
    run(HOWDAH, "dfs", "-fs", cluster.uri, "-test", "-d", folder, env=homeless)
    assert (
        "core-site.xml"
        in run(HOWDAH, "--config", tmp_path, "dfs", "-fs", cluster.uri, "-ls", check=False).stderr
    )
    run(HOWDAH, "--local", "dfs", "-test", "-d", cluster.uri + folder)
    if Path("/etc/howdah").exists():
        pytest.skip("this machine has a configuration in /etc/howdah")
    result = run(HOWDAH, "dfs", "-ls", "/", env=homeless, check=False)
    assert (result.status, result.text, "howdah cluster start" in result.stderr) == (1, "", True)
