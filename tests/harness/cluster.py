"""A real cluster in a folder, run by `howdah cluster` on free loopback ports."""

import contextlib
import json
import os
import select
import shutil
import signal
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self, Unpack

from tests.harness.ports import Claims
from tests.harness.programs import HOWDAH, Argument, Result, RunOptions, clean_environment, run
from tests.harness.waiting import wait_until

# Those that keep the log of an HA cluster.
MEMBERS = ("namenode1", "namenode2", "secondarynamenode1")


@dataclass(frozen=True)
class Node:
    """One entry of `howdah cluster status --json`."""

    name: str
    role: str
    state: str
    pid: int | None
    rpc: str
    http: str | None
    dir: str | None
    log: str
    data: str | None = None  # Where a DataNode takes blocks, or a member the log.


@dataclass(frozen=True)
class Member:
    """One line of `howdah haadmin -members`."""

    role: str
    epoch: str
    applied: str
    checkpoint: str
    in_sync: str


def address_of(text: str) -> tuple[str, int]:
    host, port = text.removeprefix("hdfs://").rsplit(":", 1)
    return host, int(port)


def defines(settings: dict[str, str] | None) -> list[str]:
    return [word for key, value in (settings or {}).items() for word in ("-D", f"{key}={value}")]


class Cluster:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.conf = folder / "conf"
        # Process descriptors by name, so that `kill` works even when the cluster's disk does not.
        self._processes: dict[str, int] = {}
        self.claims = Claims()

    def start(
        self,
        *names: str,
        datanodes: int | None = None,
        ha: bool = False,
        settings: dict[str, str] | None = None,
        **options: Unpack[RunOptions],
    ) -> Result:
        """Starts the named daemons, or all that are down. `env={"HOWDAH_CRASH_AT": ...}` reaches them.

        Settings go to the shared configuration; with names, only to this run of those daemons.
        """
        size = ([] if datanodes is None else ["--datanodes", str(datanodes)]) + (["--ha"] if ha else [])
        result = self._control("start", "--port", 0, *size, *defines(settings), *names, **options)
        if result.status == 0:
            self.follow_processes()
        return result

    def stop(self, *names: str) -> None:
        self._control("stop", *names)

    def kill(self, *names: str) -> None:
        """kill -9 of the named daemons, or all, at one moment. Returns once they are gone."""
        handles = [self._processes.pop(name) for name in names or list(self._processes)]
        for handle in handles:
            with contextlib.suppress(ProcessLookupError):
                signal.pidfd_send_signal(handle, signal.SIGKILL)
        for handle in handles:
            assert select.select([handle], [], [], 60)[0], "a daemon outlived kill -9"
            os.close(handle)

    def restart(self, *names: str) -> None:
        """kill -9, then start."""
        self.kill(*names)
        self.start(*names)

    def wipe(self, name: str) -> None:
        """kill -9, and the loss of its disk."""
        self.kill(name)
        shutil.rmtree(self.folder / name)

    @contextlib.contextmanager
    def frozen(self, name: str) -> Iterator[None]:
        """SIGSTOP, for the length of a `with`."""
        pid = Path(f"/proc/self/fdinfo/{self._processes[name]}").read_text().split("Pid:")[1].split()[0]

        # Its other threads run on until one has been scheduled to take the signal.
        def has_stopped() -> bool:
            with contextlib.suppress(OSError):
                return all(") T " in stat.read_text() for stat in Path(f"/proc/{pid}/task").glob("*/stat"))
            return False

        signal.pidfd_send_signal(self._processes[name], signal.SIGSTOP)
        try:
            wait_until(has_stopped, f"{name} to stop")
            yield
        finally:
            signal.pidfd_send_signal(self._processes[name], signal.SIGCONT)

    def active(self, role: str = "namenode") -> str:
        """Waits until exactly one NameNode or ResourceManager is active, and returns its name."""

        def only_active() -> str | None:
            names = [
                node.name for node in self.nodes().values() if (node.role, node.state) == (role, "active")
            ]
            return names[0] if len(names) == 1 else None

        return wait_until(only_active, f"one {role} to be active")

    def members(self) -> dict[str, Member]:
        """By name: namenode1, namenode2, secondary."""
        rows = (line.split() for line in self.howdah("haadmin", "-members").text.splitlines()[1:])
        return {name: Member(*fields) for name, *fields in rows}

    def await_in_sync(self) -> str:
        """Waits until all members follow the active NameNode, and returns its name."""

        def leader_of_all() -> str | None:
            members = self.members()
            leaders = [name for name, member in members.items() if member.role == "active"]
            if len(leaders) != 1 or len({member.epoch for member in members.values()}) != 1:
                return None
            return leaders[0] if set(members[leaders[0]].in_sync.split(",")) == set(members) else None

        return wait_until(leader_of_all, "the members to be in sync")

    def nodes(self) -> dict[str, Node]:
        """By name: namenode1, secondarynamenode1, datanode1.., resourcemanager1, nodemanager1.."""
        status = json.loads(self._control("status", "--json").stdout)
        return {entry["name"]: Node(**entry) for entry in status["nodes"]}

    def stopped(self) -> list[str]:
        return [name for name, node in self.nodes().items() if node.pid is None]

    @property
    def uri(self) -> str:
        return str(json.loads(self._control("status", "--json").stdout)["fs"])

    def log(self, name: str) -> str:
        return Path(self.nodes()[name].log).read_text(errors="replace")

    def show_logs(self) -> None:
        """pytest shows this only for a test that failed."""
        for log in sorted(self.folder.glob("logs/*.log")):
            print(f"--- {log}", *log.read_text(errors="replace").splitlines()[-25:], sep="\n")

    def howdah(self, *arguments: Argument, **options: Unpack[RunOptions]) -> Result:
        return run(self.program(options.get("user")), "--config", self.conf, *arguments, **options)

    def dfs(self, *arguments: Argument, **options: Unpack[RunOptions]) -> Result:
        return self.howdah("dfs", *arguments, **options)

    def spawn(self, *arguments: Argument, env: dict[str, str] | None = None) -> subprocess.Popen[bytes]:
        """`howdah ARGUMENTS` in the background, with pipes. Use it in a `with`."""
        command = [str(word) for word in (HOWDAH, "--config", self.conf, *arguments)]
        pipe = subprocess.PIPE
        environment = clean_environment() | (env or {})
        return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment)

    def write(self, path: str, data: bytes, settings: dict[str, str] | None = None) -> None:
        self.dfs(*defines(settings), "-put", "-f", "-", path, stdin=data)

    def read(self, pattern: str) -> bytes:
        return self.dfs("-cat", pattern).stdout

    def exists(self, path: str) -> bool:
        result = self.dfs("-test", "-e", path, check=False)
        assert not result.stderr, result.stderr
        return result.status == 0

    def names_in(self, folder: str) -> list[str]:
        return [line.rsplit("/", 1)[-1] for line in self.dfs("-ls", "-C", folder).text.splitlines()]

    def follow_processes(self) -> None:
        """Lets `kill` reach daemons that were not started by `start`."""
        for name, node in self.nodes().items():
            for address in filter(None, (node.rpc, node.http, node.data)):
                self.claims.add(address_of(address)[1])
            if name in self._processes:
                os.close(self._processes.pop(name))
            if node.pid is not None:
                with contextlib.suppress(ProcessLookupError):
                    self._processes[name] = os.pidfd_open(node.pid)

    def _control(self, verb: str, *arguments: Argument, **options: Unpack[RunOptions]) -> Result:
        program = self.program(options.get("user"))
        return run(program, "cluster", verb, "--dir", self.folder, *arguments, **options)

    def program(self, user: str | None) -> Path:
        """Another user may not be able to reach the checkout, so they get a copy beside the cluster."""
        if user is None:
            return HOWDAH
        copy = self.folder.with_name(self.folder.name + "-programs")
        if not copy.exists():
            for part in ("bin", "libexec"):
                if (HOWDAH.parents[1] / part).exists():
                    shutil.copytree(HOWDAH.parents[1] / part, copy / part)
            run("chmod", "-R", "a+rX", copy)
        return copy / "bin/howdah"


class ClusterFactory:
    """Starts clusters, and sees to it that none outlives the `with`."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._clusters: list[Cluster] = []

    def __call__(
        self,
        datanodes: int = 3,
        settings: dict[str, str] | None = None,
        folder: Path | None = None,
        ha: bool = False,
    ) -> Cluster:
        cluster = self.unstarted(folder)
        cluster.start(datanodes=datanodes, ha=ha, settings=settings)
        return cluster

    def unstarted(self, folder: Path | None = None) -> Cluster:
        self._clusters.append(Cluster(folder or self._scratch / f"cluster{len(self._clusters) + 1}"))
        return self._clusters[-1]

    def close(self) -> None:
        with contextlib.ExitStack() as stack:
            while self._clusters:
                stack.callback(self._end, self._clusters.pop())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @staticmethod
    def _end(cluster: Cluster) -> None:
        try:
            cluster.show_logs()
            if (cluster.folder / "cluster.json").exists():
                cluster.stop()
        finally:
            cluster.kill()
            cluster.claims.retire()
