"""Two NameNodes that fail over by themselves, with three DataNodes and a ZooKeeper server, on loopback."""

import abc
import contextlib
import os
import signal
import socket
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree

from tests.bench.processes import Daemons, Meter, Process
from tests.bench.servers import HDFS_TUNING, LOAD, LOG_WARNINGS, REPLICATION, installed, java
from tests.harness.cluster import Cluster, address_of, defines
from tests.harness.ports import free_port
from tests.harness.programs import Argument, run
from tests.harness.waiting import wait_until
from tests.interop.real_hdfs import LOOPBACK_ONLY, write_settings

HDFS = "org.apache.hadoop.hdfs"
PROXY_PROVIDER = f"{HDFS}.server.namenode.ha.ConfiguredFailoverProxyProvider"
NAMENODES = ("namenode1", "namenode2")


class Pair(Daemons):
    """Its processes end with the `stack` that it was made with. `daemons` keep the namespace."""

    name: str
    conf: Path
    addresses: dict[str, str]

    @abc.abstractmethod
    def await_ready(self) -> str:
        """Waits until the standby could take over, and returns the active's name."""

    @abc.abstractmethod
    def killed(self, name: str) -> contextlib.AbstractContextManager[None]:
        """The NameNode's process is dead for the length of a `with`."""

    @abc.abstractmethod
    def frozen(self, name: str) -> contextlib.AbstractContextManager[None]:
        """As if its machine had stopped."""

    def load(self, active: str, *arguments: Argument) -> tuple[float, float]:
        """The seconds that the calls took, and the 99th percentile of their latency."""
        seconds, latency = run(LOAD, self.addresses[active], *arguments, timeout=600).text.split()
        return float(seconds), float(latency)


class HowdahPair(Pair):
    name = "Howdah"

    def __init__(self, folder: Path, settings: dict[str, str], stack: contextlib.ExitStack) -> None:
        self.cluster = Cluster(folder)
        stack.callback(self.cluster.kill)
        self.cluster.start(ha=True, settings=settings)
        self.conf = self.cluster.conf
        self.addresses = {name: self.cluster.nodes()[name].rpc for name in NAMENODES}
        self._members: list[Meter] = []

    def client_settings(self) -> dict[str, str]:
        """What `cluster start` has chosen for stock clients."""
        entries = (
            entry for file in self.conf.glob("*-site.xml") for entry in ElementTree.parse(file).getroot()
        )
        settings = {entry.findtext("name", ""): entry.findtext("value", "") for entry in entries}
        return {key: value for key, value in settings.items() if key.startswith(("dfs.client.", "ipc."))}

    def await_ready(self) -> str:
        nodes = self.cluster.nodes().values()
        self._members = [Meter(node.pid) for node in nodes if node.pid and node.role.endswith("namenode")]
        return self.cluster.await_in_sync()

    def daemons(self) -> Sequence[Meter]:
        return self._members

    @contextlib.contextmanager
    def killed(self, name: str) -> Iterator[None]:
        self.cluster.kill(name)
        yield
        self.cluster.start(name)

    def frozen(self, name: str) -> contextlib.AbstractContextManager[None]:
        return self.cluster.frozen(name)


class HdfsPair(Pair):
    """With three JournalNodes, and a failover controller beside each NameNode."""

    name = "HDFS"

    def __init__(self, folder: Path, client_settings: dict[str, str], stack: contextlib.ExitStack) -> None:
        self._folder = folder
        self.conf = folder / "conf"
        for pages in ("hdfs", "datanode", "journal", "static"):  # The jars lack them, and each daemon looks.
            (self.conf / "webapps" / pages).mkdir(parents=True)
        self.addresses = {name: f"127.0.0.1:{free_port()}" for name in NAMENODES}
        self._processes: dict[str, Process] = {}
        stack.callback(self._kill_all)
        zookeeper, *journals = (f"127.0.0.1:{free_port()}" for _ in range(4))
        self._write_settings(zookeeper, journals, client_settings)
        (self.conf / "log4j.properties").write_text(LOG_WARNINGS)

        self._start_zookeeper(zookeeper)
        for number, address in enumerate(journals):
            own = {"dfs.journalnode.rpc-address": address, "dfs.journalnode.edits.dir": f"{folder}/j{number}"}
            self._start(f"journal{number}", f"{HDFS}.qjournal.server.JournalNode", *defines(own))
        for address in (zookeeper, *journals):
            self._await_port(address)
        run(*self._java(*self._namenode(NAMENODES[0]), "-format"))
        run(*self._java(*self._controller(NAMENODES[0]), "-formatZK"))
        run("cp", "-a", folder / NAMENODES[0], folder / NAMENODES[1])
        for name in NAMENODES:
            self._start(name, *self._namenode(name))
            self._start(f"{name}-controller", *self._controller(name))
        for number in range(REPLICATION):
            own = {"dfs.datanode.data.dir": f"{folder}/data{number}"}
            self._start(f"datanode{number}", f"{HDFS}.server.datanode.DataNode", *defines(own))
        run(LOAD, self.addresses[self.await_ready()], "await-nodes", REPLICATION)

    def _require_running(self) -> None:
        for process in self._processes.values():
            process.require_running()

    def _await_port(self, address: str) -> None:
        def is_open() -> bool:
            self._require_running()
            with socket.socket() as probe:
                return probe.connect_ex(address_of(address)) == 0

        wait_until(is_open, f"a server on {address}")

    def _kill_all(self) -> None:
        for process in self._processes.values():
            process.kill()

    def _write_settings(self, zookeeper: str, journals: list[str], client_settings: dict[str, str]) -> None:
        settings = {
            "hadoop.tmp.dir": str(self._folder),
            "dfs.datanode.hostname": "localhost",
            "dfs.nameservices": "pair",
            "dfs.ha.namenodes.pair": ",".join(NAMENODES),
            **{f"dfs.namenode.rpc-address.pair.{name}": address for name, address in self.addresses.items()},
            **{f"dfs.namenode.http-address.pair.{name}": f"127.0.0.1:{free_port()}" for name in NAMENODES},
            **{f"dfs.ha.zkfc.port.pair.{name}": str(free_port()) for name in NAMENODES},
            "dfs.namenode.shared.edits.dir": f"qjournal://{';'.join(journals)}/pair",
            "dfs.journalnode.http-address": "127.0.0.1:0",
            "dfs.ha.automatic-failover.enabled": "true",
            "dfs.ha.fencing.methods": "shell(true)",
            "dfs.client.failover.proxy.provider.pair": PROXY_PROVIDER,
            "ha.zookeeper.quorum": zookeeper,
        }
        # A controller must not wait long for a NameNode that is dead.
        tuning = {
            key: value for key, value in HDFS_TUNING.items() if not key.startswith("ipc.client.connect")
        }
        write_settings(self.conf / "core-site.xml", {"fs.defaultFS": "hdfs://pair"})
        write_settings(self.conf / "hdfs-site.xml", tuning | LOOPBACK_ONLY | client_settings | settings)

    def _start_zookeeper(self, address: str) -> None:
        settings = self._folder / "zoo.cfg"
        host, port = address_of(address)
        settings.write_text(
            f"dataDir={self._folder}/zookeeper\nclientPortAddress={host}\nclientPort={port}\n"
            "tickTime=2000\nadmin.enableServer=false\n"
        )
        server = ["/usr/share/java/zookeeper.jar", "org.apache.zookeeper.server.ZooKeeperServerMain"]
        self._processes["zookeeper"] = Process(["java", "-cp", *server, settings], self._folder / "zk.log")

    def _java(self, *arguments: Argument) -> list[Argument]:
        jars = f"{installed('HOWDAH_UNSHADED_JARS')}/*"
        return java(f"-Djava.io.tmpdir={self._folder}", *arguments, conf=self.conf, heap_mib=2048, jars=jars)

    def _start(self, name: str, *arguments: Argument) -> None:
        self._processes[name] = Process(self._java(*arguments), self._folder / f"{name}.log")

    def _namenode(self, name: str) -> list[str]:
        own = {"dfs.ha.namenode.id": name, "dfs.namenode.name.dir": (self._folder / name).as_uri()}
        return [f"{HDFS}.server.namenode.NameNode", *defines(own)]

    def _controller(self, name: str) -> list[str]:
        return [f"{HDFS}.tools.DFSZKFailoverController", *defines({"dfs.ha.namenode.id": name})]

    def await_ready(self) -> str:
        def active_beside_standby() -> str | None:
            self._require_running()
            report = run(*self._java(f"{HDFS}.tools.DFSHAAdmin", "-getAllServiceState"), check=False).text
            states = [line.split()[-1] for line in report.splitlines()]
            return NAMENODES[states.index("active")] if sorted(states) == ["active", "standby"] else None

        active = wait_until(active_beside_standby, "an active and a standby NameNode", timeout=180)
        run(*self._java(f"{HDFS}.tools.DFSAdmin", "-safemode", "wait"), timeout=180)
        return active

    def daemons(self) -> Sequence[Meter]:
        return [each for name, each in self._processes.items() if name in NAMENODES or "journal" in name]

    @contextlib.contextmanager
    def killed(self, name: str) -> Iterator[None]:
        self._processes.pop(name).kill()
        yield
        self._start(name, *self._namenode(name))

    @contextlib.contextmanager
    def frozen(self, name: str) -> Iterator[None]:
        names = (name, f"{name}-controller")
        for each in names:
            os.kill(self._processes[each].pid, signal.SIGSTOP)
        yield
        # Woken, it would find that it has been fenced, and exit.
        for each in names:
            self._processes.pop(each).kill()
        self._start(name, *self._namenode(name))
        self._start(names[1], *self._controller(name))
