"""Other people's HDFS clients, configured by nothing but a cluster's DIR/conf."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import pytest

from tests.harness.cluster import Cluster
from tests.harness.programs import Argument, Result, run

UTF_8 = {"LC_ALL": "C.UTF-8"}


def java(cluster: Cluster, *arguments: Argument, stdin: bytes = b"") -> Result:
    jars = os.environ.get("HOWDAH_HADOOP_JARS")
    if jars is None:
        pytest.skip("Hadoop's jars are installed by `scripts/test interop`")
    quick_start = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
    return run("java", *quick_start, "-cp", f"{cluster.conf}:{jars}/*", *arguments, stdin=stdin, env=UTF_8)


def fs_shell(cluster: Cluster, *arguments: Argument, stdin: bytes = b"") -> Result:
    return java(cluster, "org.apache.hadoop.fs.FsShell", *arguments, stdin=stdin)


def fs_shell_batch(cluster: Cluster, commands: Sequence[Sequence[str]]) -> list[tuple[str, int]]:
    """The standard output and the status of each command."""
    lines = "".join("\t".join(command) + "\n" for command in commands)
    result = java(cluster, Path(__file__).with_name("ShellBatch.java"), stdin=lines.encode())
    return [(text, int(status)) for text, status in re.findall(r"([^\0]*)\0(\d+)\n", result.text)]


def go_client(cluster: Cluster, *arguments: Argument) -> Result:
    # By its full name: Hadoop's own program is called hdfs too.
    return run("/usr/bin/hdfs", *arguments, env={"HADOOP_CONF_DIR": str(cluster.conf)})
