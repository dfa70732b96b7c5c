"""Our shell gives FsShell's standard output and exit status, on the same cluster."""

import shlex
from pathlib import Path

from tests.harness.cluster import Cluster
from tests.interop.clients import fs_shell, fs_shell_batch

# @ is the test's folder on the cluster.
READS = """
-ls @
-ls @/
-ls -R @
-ls -d @ @/small
-ls -C @ @/sub
-ls -h @
-ls -S @
-ls -S -r @
-ls -t @
-ls -t -r @
-ls -r @
-ls -u @
-ls -q @/sub
-ls @/empty-folder
-ls @/missing @/small
-ls @/s*
-ls @/{small,sub/*}
-ls @/[a-m]?*
-ls @/[^s]*
-ls @/no*
-ls @/./sub/..//small
-ls {uri}@/sub
-ls hdfs://@/sub
-ls -R relative
-ls ./relative/../relative/*
-ls ../..@/sub
-ls -z
-stat @/small
-stat '%a %A %b %F %g %n %o %r %u %x %X %y %Y %% %z %' @ @/* /tmp
-stat %n
-stat %n @/missing
-cat @/small @/missing @/sub/*
-cat @/sub
-cat
-test -e @/small
-test -e @/missing
-test -d @/sub
-test -d @/small
-test -f @/small
-test -f @/s*
-test -s @/small
-test -z @/small
-test -z @/sub
-test -r @/small
-test -w @/small
-test -w @/missing
-test @/small
-test -e -d @
-test -e @ @
-nonsense
ls
"""

CHANGES = """
-mkdir @/a/b
-mkdir -p @/a/b @/c
-mkdir @/a
-mkdir -p @/a
-mkdir @/z*
-put {local}/file @
-put {local}/file @
-put -f {local}/file @/file
-put {local}/file @/missing/file
-put {local}/file @/missing/
-put {local}/file {local}/tree @/file
-put {local}/file {local}/tree @/c
-put {local}/missing @
-put {local}/tree @/tree
-put {local}/tree @/tree
-put {local}/tree @/file
-put -d {local}/file @/direct
-put -p {local}/file @/kept
-stat '%a %u %g %Y' @/kept
-put {local}/file @/*
-mkdir @/file/below
-mkdir -p @/file
-mv @/direct @/file
-mv @/direct @/a
-mv @/missing @/other
-mv @/a @/a/b
-mv @/file @/missing/file
-mv @/file @/kept @/missing
-mv @/c/* @/a/b
-mv @/tree @/renamed
-chmod 640 @/file
-chmod u+x,g=rw @/file
-chmod -w @/kept
-chmod 1777 @/c
-chmod -R go-rx @/a
-chmod -R a+X @/a
-chmod +t @/renamed
-chmod 999 @/file
-chmod 644 @/missing
-rm @/a
-rm @/missing
-rm -f @/missing @/no*
-rm @/a/direct
-rm -r -skipTrash @/renamed/t*
-rm -r ''
-stat '%n %a %b %F %r' @/* @/*/* @/*/*/*
-ls -R -C @
"""


def parse(script: str, names: dict[str, str]) -> list[list[str]]:
    for name, value in names.items():
        script = script.replace(name, value)
    return [shlex.split(line) for line in script.strip().splitlines()]


def assert_same(cluster: Cluster, commands: list[list[str]], expected: list[tuple[str, int]]) -> None:
    differences = []
    for command, (text, status) in zip(commands, expected, strict=True):
        ours = cluster.dfs(*command, check=False)
        if (ours.text, ours.status) != (text, status):
            differences += [shlex.join(command), f"FsShell: {status}", text]
            differences += [f"Howdah: {ours.status}", ours.text + ours.stderr]
    assert not differences, "\n".join(differences)


def test_commands_that_read(cluster: Cluster, folder: str) -> None:
    cluster.dfs("-mkdir", "-p", f"{folder}/sub", f"{folder}/empty-folder", "relative/folder")
    sizes = {
        "small": 3,
        "kilo": 1024,
        "half": 1280,
        "nearly-mega": (1 << 20) - 1,
        "sub/x é": 5,
        "sub/t\x01b": 0,
    }
    for name, size in sizes.items():
        cluster.write(f"{folder}/{name}", b"x" * size)
    cluster.dfs("-chmod", "1750", f"{folder}/sub")
    commands = parse(READS, {"@": folder, "{uri}": cluster.uri})
    assert_same(cluster, commands, fs_shell_batch(cluster, commands))


def test_commands_that_change(cluster: Cluster, folder: str, tmp_path: Path) -> None:
    (tmp_path / "tree/inner").mkdir(parents=True)
    for name in ("file", "tree/one", "tree/inner/two"):
        (tmp_path / name).write_text(name)
    commands = parse(CHANGES, {"@": folder, "{local}": str(tmp_path)})
    expected = fs_shell_batch(cluster, commands)
    cluster.dfs("-rm", "-r", f"{folder}/*")
    assert_same(cluster, commands, expected)


def test_both_shells_fill_the_trash_alike(cluster: Cluster, folder: str) -> None:
    for name in ("ours", "theirs"):
        cluster.dfs("-mkdir", "-p", f"{folder}/{name}/inner")
    ours = cluster.dfs("-rm", "-r", f"{folder}/ours/inner")
    theirs = fs_shell(cluster, "-rm", "-r", f"{folder}/theirs/inner")
    trash = f".Trash/Current{folder}"
    assert cluster.dfs("-stat", "%n %a", f"{trash}/*", f"{trash}/*/*").text.splitlines() == [
        "ours 700",
        "theirs 700",
        "inner 755",
        "inner 755",
    ]
    assert ours.text == theirs.text
