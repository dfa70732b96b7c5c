"""The systems that run a job over files of their own: Howdah, Hadoop on YARN, and Spark on HDFS."""

import abc
import contextlib
import functools
import os
from dataclasses import dataclass, field
from pathlib import Path

from tests.bench.processes import Process
from tests.bench.servers import JAVA_CLIENT_TUNING, LOG_WARNINGS, Hdfs, installed
from tests.harness.cluster import Cluster, defines
from tests.harness.ports import free_port
from tests.harness.programs import BUILD, HOWDAH, Argument, run
from tests.interop.real_hdfs import write_settings

HERE = Path(__file__).parent
CORES = len(os.sched_getaffinity(0))
TASK_MIB = 2048
JOB_TIMEOUT = 3600
JAVA_OPTIONS = (
    "-XX:+UseParallelGC -XX:+UseTransparentHugePages"
    " -Djava.net.preferIPv4Stack=true --add-opens=java.base/java.lang=ALL-UNNAMED"
)


HADOOP_TUNING = JAVA_CLIENT_TUNING | {
    "mapreduce.job.reduces": CORES,
    # Few, long maps that sort their split in one spill, and reducers that keep the shuffle in memory.
    "mapreduce.input.fileinputformat.split.minsize": 256 << 20,
    "mapreduce.task.io.sort.mb": 1000,
    "mapreduce.map.sort.spill.percent": 0.99,
    "mapreduce.task.io.sort.factor": 100,
    "mapreduce.reduce.input.buffer.percent": 0.7,
    "mapreduce.job.reduce.slowstart.completedmaps": 1,
    "mapreduce.fileoutputcommitter.algorithm.version": 2,
    **{f"mapreduce.{phase}.speculative": "false" for phase in ("map", "reduce")},
    **{f"mapreduce.{phase}.memory.mb": TASK_MIB for phase in ("map", "reduce")},
    **{f"mapreduce.{phase}.java.opts": f"-Xmx1800m {JAVA_OPTIONS}" for phase in ("map", "reduce")},
    "yarn.app.mapreduce.am.resource.mb": TASK_MIB,
    "yarn.app.mapreduce.am.command-opts": f"-Xmx1800m {JAVA_OPTIONS}",
    # By default each of these waits a second or more.
    "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": 100,
    "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms": 100,
    "yarn.client.application-client-protocol.poll-interval-ms": 50,
    "yarn.resourcemanager.connect.retry-interval.ms": 200,
    "mapreduce.client.completion.pollinterval": 100,
    "mapreduce.client.progressmonitor.pollinterval": 100,
    # The AppMaster, and a task for each core.
    "yarn.nodemanager.resource.memory-mb": TASK_MIB * (CORES + 1),
    "yarn.nodemanager.vmem-check-enabled": "false",
    "yarn.nodemanager.pmem-check-enabled": "false",
    "yarn.nodemanager.disk-health-checker.enable": "false",
    "yarn.nodemanager.aux-services": "mapreduce_shuffle",
    "yarn.scheduler.capacity.root.queues": "default",
    "yarn.scheduler.capacity.root.default.capacity": 100,
    "yarn.scheduler.capacity.maximum-am-resource-percent": 1,
}


@dataclass(frozen=True)
class Job:
    example: str  # Or "streaming", which sorts through cat and cat.
    source: str
    target: str
    settings: dict[str, str] = field(default_factory=dict)


def streaming_arguments(job: Job) -> list[Argument]:
    reducers = ["-numReduceTasks", str(CORES)]
    return ["-input", job.source, "-output", job.target, "-mapper", "cat", "-reducer", "cat", *reducers]


class Engine(abc.ABC):
    """Its processes end with the `stack` that it was made with."""

    conf: Path  # Leads Howdah's shell to the engine's file system.
    namenode: str

    @abc.abstractmethod
    def run(self, job: Job) -> None:
        """Returns once the output, with one replica, is there."""

    @abc.abstractmethod
    def pids(self) -> list[int]: ...

    def dfs(self, *arguments: Argument) -> None:
        run(HOWDAH, "--config", self.conf, "dfs", *arguments, timeout=JOB_TIMEOUT)


class HowdahEngine(Engine):
    def __init__(
        self, folder: Path, settings: dict[str, str], stack: contextlib.ExitStack, *, secured: bool = False
    ) -> None:
        self._cluster = Cluster(folder / ("secured" if secured else "howdah"))
        stack.callback(self._cluster.kill)
        self._cluster.start(
            ha=secured, settings=settings | ({"howdah.tls.enabled": "true"} if secured else {})
        )
        self.namenode = self._cluster.nodes()[self._cluster.await_in_sync() if secured else "namenode1"].rpc
        self._pids = [node.pid for node in self._cluster.nodes().values() if node.pid]
        self.conf = self._cluster.conf

    def run(self, job: Job) -> None:
        settings = defines({"dfs.replication": "1"} | job.settings)
        if job.example == "streaming":
            self._cluster.howdah("streaming", *settings, *streaming_arguments(job), timeout=JOB_TIMEOUT)
        elif job.example.startswith("keysort"):
            program = BUILD / "tests/bench_keysort"
            run(
                program,
                "--config",
                self.conf,
                *settings,
                job.example,
                job.source,
                job.target,
                timeout=JOB_TIMEOUT,
            )
        else:
            self._cluster.howdah(
                "example", job.example, *settings, job.source, job.target, timeout=JOB_TIMEOUT
            )

    def pids(self) -> list[int]:
        return self._pids


@functools.cache
def yarn_class_path() -> list[str]:
    jars = f"{installed('HOWDAH_UNSHADED_JARS')}/*"
    classes = BUILD / "tests/bench_job_classes"
    run("javac", "-proc:none", "-cp", jars, "-d", classes, *HERE.glob("*.java"))
    return [str(classes), jars]


def start_hdfs(folder: Path, settings: dict[str, str], stack: contextlib.ExitStack) -> Hdfs:
    """One DataNode is all that a replication of 1 needs, and leaves the jobs the most memory and CPU."""
    hdfs = stack.enter_context(Hdfs(folder, {"dfs.replication": "1"} | settings))
    hdfs.start_new(datanodes=1)
    return hdfs


class EncryptingHdfs(Engine):
    """Files alone, with the fastest cipher that HDFS has for their transfer."""

    def __init__(self, folder: Path, stack: contextlib.ExitStack) -> None:
        settings = {
            "dfs.block.access.token.enable": "true",
            "dfs.encrypt.data.transfer": "true",
            "dfs.encrypt.data.transfer.cipher.suites": "AES/CTR/NoPadding",
        }
        self._hdfs = start_hdfs(folder / "encrypting", settings, stack)
        self.conf = self._hdfs.conf
        self.namenode = self._hdfs.address

    def run(self, job: Job) -> None:
        raise ValueError(f"there is no YARN here to run {job.example}")

    def pids(self) -> list[int]:
        return [daemon.pid for daemon in self._hdfs.daemons()]


class HadoopEngine(Engine):
    """A ResourceManager and one NodeManager. Call `keep_to_loopback` first."""

    def __init__(self, folder: Path, hdfs: Hdfs, stack: contextlib.ExitStack) -> None:
        self._hdfs = hdfs
        self.conf = hdfs.conf
        self.namenode = hdfs.address
        own = folder / "yarn"
        own.mkdir()
        self._class_path = [str(own), str(hdfs.conf), *yarn_class_path()]
        settings = HADOOP_TUNING | {
            "mapreduce.framework.name": "yarn",
            "mapreduce.application.classpath": ",".join(self._class_path),
            "yarn.application.classpath": ",".join(self._class_path),
            "yarn.resourcemanager.hostname": "127.0.0.1",
            "yarn.nodemanager.hostname": "127.0.0.1",
            "yarn.nodemanager.local-dirs": own / "local",
            "yarn.nodemanager.log-dirs": own / "logs",
            "yarn.nodemanager.admin-env": "JAVA_HOME=/usr",
            "mapreduce.cluster.local.dir": own / "runner",
            "mapreduce.shuffle.port": free_port(),
        }
        for name in ("yarn-site.xml", "mapred-site.xml", "capacity-scheduler.xml"):
            write_settings(own / name, {key: str(value) for key, value in settings.items()})
        (own / "log4j.properties").write_text(LOG_WARNINGS)
        server = "org.apache.hadoop.yarn.server"
        self._daemons = [
            stack.enter_context(Process(self._java(f"{server}.{name.lower()}.{name}"), own / f"{name}.log"))
            for name in ("ResourceManager", "NodeManager")
        ]
        with Process(self._java("AwaitNode"), own / "await.log") as waiter:
            waiter.read_line(needs=self._daemons)

    def _java(self, *arguments: Argument) -> list[Argument]:
        return ["java", "-Xmx1800m", *JAVA_OPTIONS.split(), "-cp", ":".join(self._class_path), *arguments]

    def run(self, job: Job) -> None:
        settings = defines(job.settings)
        if job.example == "streaming":
            words = ["org.apache.hadoop.streaming.HadoopStreaming", *settings, *streaming_arguments(job)]
        else:
            words = ["Jobs", *settings, job.example, job.source, job.target]
        run(*self._java(*words), timeout=JOB_TIMEOUT)

    def pids(self) -> list[int]:
        return [daemon.pid for daemon in self._daemons + self._hdfs.daemons()]


class SparkEngine(Engine):
    """In local mode, which on one machine is its fastest."""

    def __init__(self, folder: Path, hdfs: Hdfs, stack: contextlib.ExitStack) -> None:
        self._hdfs = hdfs
        self.conf = hdfs.conf
        self.namenode = hdfs.address
        python = installed("HOWDAH_PYTHON_CLIENTS") / "bin/python"
        command: list[Argument] = [
            "env",
            f"HADOOP_CONF_DIR={hdfs.conf}",
            python,
            HERE / "spark_peer.py",
            folder / "spark",
        ]
        self._session = stack.enter_context(Process(command, folder / "spark.log"))

    def run(self, job: Job) -> None:
        self._session.ask(job.example, job.source, job.target)

    def pids(self) -> list[int]:
        return [daemon.pid for daemon in (self._session, *self._hdfs.daemons())]
