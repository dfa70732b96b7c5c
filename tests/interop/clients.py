"""Other people's HDFS clients, configured by nothing but a cluster's DIR/conf."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import pytest

from tests.harness.programs import Argument, Result, run

UTF_8 = {"LC_ALL": "C.UTF-8"}
QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Djava.net.preferIPv4Stack=true")


class Servers(Protocol):
    """A Cluster, or real HDFS."""

    @property
    def conf(self) -> Path: ...


def installed(variable: str) -> Path:
    """The folder that scripts/test names in this environment variable."""
    if variable not in os.environ:
        pytest.skip(f"{variable} is not set; `scripts/test interop` installs what this test needs")
    return Path(os.environ[variable])


def class_path(conf: Path) -> str:
    return f"{conf}:{installed('HOWDAH_HADOOP_JARS')}/*"


def java(
    cluster: Servers,
    *arguments: Argument,
    stdin: bytes = b"",
    timeout: float = 300,
    classes: Path | None = None,
) -> Result:
    path = class_path(cluster.conf) + (f":{classes}" if classes else "")
    return run("java", *QUICK_START, "-cp", path, *arguments, stdin=stdin, env=UTF_8, timeout=timeout)


def javac(classes: Path, path: str, *sources: Path) -> None:
    run(
        "javac",
        *(f"-J{option}" for option in QUICK_START),
        "-proc:none",
        "-cp",
        path,
        "-d",
        classes,
        *sources,
    )


def python_client(
    cluster: Servers, name: str, *arguments: Argument, env: dict[str, str] | None = None
) -> Result:
    """Runs a program of python/ where Spark, pyarrow and hdfs-native are installed."""
    python = installed("HOWDAH_PYTHON_CLIENTS") / "bin/python"
    environment = {
        "HADOOP_CONF_DIR": str(cluster.conf),
        "AWS_EC2_METADATA_DISABLED": "true",  # Or pyarrow may look for a cloud's metadata server.
    }
    program = Path(__file__).with_name("python") / name
    return run(python, program, *arguments, env=UTF_8 | environment | (env or {}), timeout=600)


def fs_shell(cluster: Servers, *arguments: Argument, stdin: bytes = b"") -> Result:
    return java(cluster, "org.apache.hadoop.fs.FsShell", *arguments, stdin=stdin)


def fs_shell_batch(cluster: Servers, commands: Sequence[Sequence[str]]) -> list[tuple[str, int]]:
    """The standard output and the status of each command."""
    lines = "".join("\t".join(command) + "\n" for command in commands)
    result = java(cluster, Path(__file__).with_name("ShellBatch.java"), stdin=lines.encode())
    return [(text, int(status)) for text, status in re.findall(r"([^\0]*)\0(\d+)\n", result.text)]


def go_client(cluster: Servers, *arguments: Argument, check: bool = True) -> Result:
    # By its full name: Hadoop's own program is called hdfs too.
    return run("/usr/bin/hdfs", *arguments, env={"HADOOP_CONF_DIR": str(cluster.conf)}, check=check)
