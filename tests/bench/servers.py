"""Howdah's daemons and HDFS's, started the same way: one process each, on loopback, in a folder."""

import abc
import functools
import getpass
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from tests.bench.processes import Daemons, Process
from tests.harness.cluster import defines
from tests.harness.ports import free_port
from tests.harness.programs import BUILD, HOWDAH, Argument, run
from tests.interop.real_hdfs import LOOPBACK_ONLY, write_settings

LOAD = BUILD / "tests/bench_load"
REPLICATION = 3

LOG_WARNINGS = """log4j.rootLogger=WARN,errors
log4j.appender.errors=org.apache.log4j.ConsoleAppender
log4j.appender.errors.target=System.err
log4j.appender.errors.layout=org.apache.log4j.SimpleLayout
"""

# What users of Hadoop's client would set, whichever servers it talks to.
JAVA_CLIENT_TUNING = {
    "io.file.buffer.size": "131072",
    # By default a close sleeps 400 ms if it gets to the NameNode before a DataNode's report.
    "dfs.client.block.write.locateFollowingBlock.initial.delay.ms": "2",
    "dfs.client.block.write.locateFollowingBlock.retries": "20",
}
HDFS_TUNING = {
    "io.file.buffer.size": "131072",
    "dfs.namenode.handler.count": "20",
    "dfs.namenode.accesstime.precision": "0",
    "dfs.namenode.safemode.extension": "0",
    "dfs.image.parallel.load": "true",
    "dfs.datanode.scan.period.hours": "-1",
    "ipc.client.connect.retry.interval": "100",
    "ipc.client.connect.max.retries": "300",
    # The disk is cleared sooner between runs.
    "dfs.heartbeat.interval": "1s",
    "dfs.namenode.redundancy.interval.seconds": "1s",
    "dfs.block.invalidate.limit": "100000",
}


def installed(variable: str) -> Path:
    if variable not in os.environ:
        raise SystemExit(f"{variable} is not set; run scripts/bench, which installs the peers")
    return Path(os.environ[variable])


@functools.cache
def java_class_path() -> str:
    """Hadoop's jars and the classes of tests/bench/java, which are compiled if they have changed."""
    jars = f"{installed('HOWDAH_HADOOP_JARS')}/*"
    sources = sorted(Path(__file__).with_name("java").glob("*.java"))
    classes = BUILD / "tests/bench_classes"
    made = classes / "ClientDriver.class"
    if not made.exists() or any(source.stat().st_mtime > made.stat().st_mtime for source in sources):
        run("javac", "-proc:none", "-cp", jars, "-d", classes, *sources)
    return f"{classes}:{jars}"


def java(
    *arguments: Argument, conf: Path | None = None, heap_mib: int = 1024, jars: str = ""
) -> list[Argument]:
    jars = jars or java_class_path()
    path = f"{conf}:{jars}" if conf else jars
    options = ["-XX:+UseParallelGC", f"-Xmx{heap_mib}m", "-Djava.net.preferIPv4Stack=true"]
    return ["java", *options, "-cp", path, *arguments]


class Servers(Daemons):
    """Use it in a `with`, which kills what it has started."""

    name: str

    def __init__(self, folder: Path, settings: dict[str, str]) -> None:
        self.folder = folder
        self.conf = folder / "conf"
        self.address = f"127.0.0.1:{free_port()}"
        self.namenode: Process | None = None
        self._datanodes: list[Process] = []
        self._simulator: Process | None = None
        self.conf.mkdir(parents=True, exist_ok=True)
        own = {"fs.defaultFS": f"hdfs://{self.address}", "dfs.namenode.name.dir": str(folder / "name")}
        write_settings(self.conf / "core-site.xml", own | settings)

    @abc.abstractmethod
    def daemon(self, role: str, *arguments: Argument) -> Sequence[Argument]: ...

    @abc.abstractmethod
    def prepare(self, files: int) -> None:
        """Gives a new folder a namespace of one-block files, and leaves the NameNode stopped."""

    @abc.abstractmethod
    def simulator(self, files: int) -> Sequence[Argument]:
        """The command that stands for the DataNodes of a prepared namespace."""

    @abc.abstractmethod
    def namespace_bytes(self) -> int:
        """What the NameNode needs of memory."""

    def format(self) -> None:
        run(*self.daemon("namenode", "-format"))

    def start_namenode(self) -> None:
        self.namenode = Process(self.daemon("namenode"), self.folder / "namenode.log")

    def kill_namenode(self) -> None:
        if self.namenode:
            self.namenode.kill()
        self.namenode = None

    def start_new(self, datanodes: int = REPLICATION) -> None:
        self.format()
        self.start_namenode()
        for number in range(datanodes):
            own = defines({"dfs.datanode.data.dir": str(self.folder / f"data{number}")})
            log = self.folder / f"datanode{number}.log"
            self._datanodes.append(Process(self.daemon("datanode", *own), log))
        self.load("await-nodes", datanodes)

    def start_prepared(self, files: int) -> None:
        """Returns once the simulated DataNodes have reported every block."""
        self.start_namenode()
        self._simulator = Process(self.simulator(files), self.folder / "datanodes.log")
        self.load("await-nodes", 0)
        for _ in range(REPLICATION):
            self._simulator.read_line(needs=self.daemons())

    def load(self, *arguments: Argument, timeout: float = 600) -> float:
        """Runs the load generator, and gives up if a daemon dies. Returns the seconds that its calls took."""
        with Process([LOAD, self.address, *arguments], self.folder / "load.log") as generator:
            return float(generator.read_line(timeout, needs=self.daemons()).split()[0])

    def dfs(self, *arguments: Argument) -> None:
        run(HOWDAH, "--config", self.conf, "dfs", *arguments)

    def daemons(self) -> list[Process]:
        return [self.namenode, *self._datanodes] if self.namenode else self._datanodes

    def count_replica_files(self) -> int:
        walks = (os.walk(folder) for folder in self.folder.glob("data*"))
        names = (name for walk in walks for _, _, files in walk for name in files)
        return sum(name.startswith("blk_") or name.endswith(".data") for name in names)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in [*self.daemons(), *filter(None, [self._simulator])]:
            process.kill()


class Howdah(Servers):
    name = "Howdah"

    def __init__(self, folder: Path, settings: dict[str, str]) -> None:
        super().__init__(folder, LOOPBACK_ONLY | settings)

    def daemon(self, role: str, *arguments: Argument) -> Sequence[Argument]:
        return [HOWDAH, "--config", self.conf, role, *arguments]

    def prepare(self, files: int) -> None:
        self.format()
        self.start_namenode()
        self.load("await-nodes", 0)
        self.load("prepare", self.conf, self.folder / "blocks", files, timeout=600 + files / 1000)
        self.settle()
        self.kill_namenode()

    def simulator(self, files: int) -> Sequence[Argument]:
        return [LOAD, self.address, "datanodes", self.conf, self.folder / "blocks"]

    def namespace_bytes(self) -> int:
        return self.resident_bytes()


class Hdfs(Servers):
    name = "HDFS"

    def __init__(self, folder: Path, settings: dict[str, str], files: int = 0) -> None:
        own = {
            "hadoop.tmp.dir": str(folder),
            "dfs.namenode.name.dir": (folder / "name").as_uri(),
            "dfs.datanode.hostname": "localhost",
            "dfs.block.local-path-access.user": getpass.getuser(),
        }
        super().__init__(folder, {})
        write_settings(self.conf / "hdfs-site.xml", HDFS_TUNING | own | LOOPBACK_ONLY | settings)
        self._heap_mib = 1024 + files * 600 // (1 << 20)
        # A large NameNode starts with its whole heap, or it would stop to collect each time that it grows.
        self._fixed_heap = [f"-Xms{self._heap_mib}m"] if files else []

    def _java(self, *arguments: Argument) -> list[Argument]:
        return java(f"-Djava.io.tmpdir={self.folder}", *arguments, conf=self.conf, heap_mib=self._heap_mib)

    def daemon(self, role: str, *arguments: Argument) -> Sequence[Argument]:
        main = {"namenode": "namenode.NameNode", "datanode": "datanode.DataNode"}[role]
        return self._java(*self._fixed_heap, f"org.apache.hadoop.hdfs.server.{main}", *arguments)

    def prepare(self, files: int) -> None:
        run(*self._java("org.apache.hadoop.hdfs.server.namenode.PrepareHdfs", files), timeout=1200)

    def simulator(self, files: int) -> Sequence[Argument]:
        return self._java("HdfsDataNodes", files)

    def namespace_bytes(self) -> int:
        """The live heap, after a full collection."""
        assert self.namenode
        histogram = run("jcmd", self.namenode.pid, "GC.class_histogram").text
        return int(re.findall(r"^Total +\d+ +(\d+)", histogram, re.MULTILINE)[0])
