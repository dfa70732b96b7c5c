"""Runs files and jobs under random kills for a long time, checks each result, and looks for growth."""

import argparse
import contextlib
import dataclasses
import json
import os
import random
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

from tests.faults import soak_growth as growth
from tests.faults import soak_load as load
from tests.harness.cluster import Cluster, ClusterFactory
from tests.harness.driver import DRIVER, Driver
from tests.harness.web import Web
from tests.jobs.faulty import processes_under, send

SETTINGS = growth.BUDGETS | {
    "dfs.blocksize": "1m",
    "dfs.heartbeat.interval": "500ms",
    "dfs.namenode.lease-hard-limit-sec": "20s",
    "howdah.namenode.lease.soft.limit": "10s",
}
JOB_PROCESSES = ["task", "worker", "appmaster"]
KILLS_IN_A_ROUND = 3
ROUND_SECONDS = 9


def note(*words: object) -> None:
    print(time.strftime("%T", time.gmtime()), *words, flush=True)


class Soak:
    """Plays rounds. In each, the load runs under kills, is verified, and comes to rest to be measured."""

    def __init__(self, cluster: Cluster, driver: Driver, folder: Path, seed: int) -> None:
        self.cluster = cluster
        self.folder = folder
        self.temporary = Path(os.environ["TMPDIR"])
        self.samples: list[growth.Sample] = []
        self.faults: list[str] = []  # A wrong result is not listed here: it ends the run at once.
        self.kills: Counter[str] = Counter()
        self.shell = load.ShellWriter(cluster, f"{load.ROOT}/shell", seed + 1)
        self.web = load.WebWriter(cluster, f"{load.ROOT}/web", seed + 2)
        self.lasting = load.LastingClient(cluster, driver, seed + 3)
        self.quitters = load.Quitters(cluster, seed + 4)
        self.jobs = load.Jobs(cluster, folder / "jobs", seed + 5)
        self._appends: Counter[str] = Counter()
        self._chance = random.Random(seed)
        self._roles = {name: node.role for name, node in cluster.nodes().items()}
        self._kinds = load.endless_shuffle(self._chance, [*sorted(set(self._roles.values())), *JOB_PROCESSES])
        self._known_leftovers: set[str] = set()
        cluster.dfs("-mkdir", self.shell.folder, self.web.folder)

    def masters(self) -> set[str]:
        return {self.cluster.active(), self.cluster.active("resourcemanager"), "secondarynamenode1"}

    def play_round(self, seconds: float, spared: set[str]) -> None:
        self.web.web = self.quitters.web = Web.of(self.cluster, self.cluster.active())
        appender = load.PacedAppender(self.cluster, f"{load.ROOT}/appended", self._chance.getrandbits(32))
        stop = threading.Event()
        clients = (self.shell, self.web, self.lasting, self.quitters, self.jobs)
        with appender, ThreadPoolExecutor(len(clients)) as pool:
            runs = [pool.submit(client.run, stop) for client in clients]
            try:
                for _ in range(KILLS_IN_A_ROUND):
                    self._strike(seconds / KILLS_IN_A_ROUND, spared | {"datanode1", "nodemanager1"})
            finally:
                stop.set()
            failure = appender.error
        for run in runs:
            run.result()
        assert not failure or load.is_turned_away(failure), failure
        appender.verify(keeps_flushed=True)
        self._appends += appender.calls
        self.verify()
        # A killed writer's draft is for its user to delete.
        self.cluster.dfs("-rm", "-f", "-skipTrash", f"{load.ROOT}/appended", f"{load.ROOT}/*/*._COPYING_")
        self.come_to_rest()
        self.measure()

    def verify(self) -> None:
        for client in (self.shell, self.web, self.quitters):
            client.verify()

    def come_to_rest(self, patience: float = 90) -> None:
        if "zookeeper" in self._roles.values():
            self.cluster.await_in_sync()
        nodes, client = list(self.cluster.nodes().values()), self.lasting.driver.process.pid
        deadline = time.monotonic() + patience
        while left := growth.leftovers(self.cluster, nodes, self.temporary, client) - self._known_leftovers:
            if time.monotonic() >= deadline:
                note("left behind:", *sorted(left))
                self.faults += [f"left behind: {name}" for name in sorted(left)]
                self._known_leftovers |= left
                return
            time.sleep(0.4)

    def measure(self) -> None:
        nodes = [node for node in self.cluster.nodes().values() if node.role != "zookeeper"]
        sample = {node.name: growth.measure_daemon(self.cluster, node) for node in nodes}
        pid = self.lasting.driver.process.pid
        names = sum(map(int, self.lasting.driver("summary", self.cluster.uri + "/").split()[:2]))
        sample["client"] = growth.Reading("client", pid, growth.measure_process(pid) | {"names": names})
        self.samples.append(sample)
        with (self.folder / "samples.json").open("a") as lines:
            print(json.dumps({name: dataclasses.asdict(each) for name, each in sample.items()}), file=lines)
        note("round", len(self.samples), "is over")

    def totals(self) -> dict[str, int]:
        return {
            "rounds": len(self.samples),
            "changes by the shell": self.shell.steps,
            "by WebHDFS": self.web.steps,
            "by one lasting client": self.lasting.steps,
            "flushed writes": self._appends["write"],
            "clients killed": self.quitters.steps,
            **{f"jobs {outcome}": count for outcome, count in sorted(self.jobs.outcomes.items())},
        }

    def _strike(self, seconds: float, spared: set[str]) -> None:
        """Kills the next kind that has a victim. Nothing depends on how long the pauses really take."""
        before = self._chance.uniform(0, seconds)
        time.sleep(before)
        for kind in self._kinds:
            if kind in JOB_PROCESSES:
                self._kill_in_a_job(kind, seconds)
                return
            if names := [name for name, role in self._roles.items() if role == kind and name not in spared]:
                name = self._chance.choice(names)
                note("killing", name)
                self.cluster.kill(name)
                self.kills[kind] += 1
                time.sleep(seconds - before)
                self.cluster.start(name)
                return

    def _kill_in_a_job(self, kind: str, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not (victims := processes_under(self.cluster.folder, f"--howdah-{kind}")):
            if time.monotonic() > deadline:
                return
            time.sleep(0.2)
        note("killing one", kind)
        send(random.choice(victims), signal.SIGKILL)
        self.kills[kind] += 1


@contextlib.contextmanager
def soaking(folder: Path, seed: int, ha: bool) -> Iterator[Soak]:
    (folder / "tmp").mkdir()
    # What jemalloc keeps for each thread would count as allocated, and blur the heap by megabytes.
    environment = {"TMPDIR": str(folder / "tmp"), "MALLOC_CONF": "tcache:false"}
    with mock.patch.dict(os.environ, environment), ClusterFactory(folder) as factory:
        cluster = factory(4, SETTINGS, ha=ha)
        with Driver(DRIVER, cluster.conf) as driver:
            yield Soak(cluster, driver, folder, seed)


def play(soak: Soak, seconds: float) -> None:
    """A process that is killed often cannot show a leak, so the masters are spared for most of the run."""
    start = time.monotonic()
    for end, spares_masters in [(0.15, False), (0.85, True), (1, False)]:
        spared = soak.masters() if spares_masters else set()
        while time.monotonic() < start + end * seconds:
            soak.play_round(ROUND_SECONDS, spared)


def show(verdicts: list[growth.Verdict]) -> None:
    print(f"{'':20} {'':18} {'floor before':>14} {'floor after':>14} {'peak':>14}")
    for each in verdicts:
        if each.peak:
            print(f"{each.name:20} {each.measure:18} {each.before:14,} {each.after:14,} {each.peak:14,}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--seed", type=int, default=random.randrange(1 << 32))
    parser.add_argument("--ha", action="store_true", help="two NameNodes and two ResourceManagers")
    parser.add_argument("--keep", action="store_true", help="keep the folder of a run that passes, too")
    options = parser.parse_args()
    if not options.minutes >= 1:
        parser.error("it needs at least a minute")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = Path(tempfile.mkdtemp(prefix="howdah-soak-"))
    print(f"Seed {options.seed} runs in {folder}", file=sys.stderr)
    with (
        (folder / "soak.log").open("w") as log,
        contextlib.redirect_stdout(log),
        soaking(folder, options.seed, options.ha) as soak,
    ):
        play(soak, 60 * options.minutes)
    verdicts = growth.judge(soak.samples)
    show(verdicts)
    print("Killed:", ", ".join(f"{count} {kind}" for kind, count in sorted(soak.kills.items())))
    print("Done:", ", ".join(f"{count} {what}" for what, count in soak.totals().items()), flush=True)
    if faults := soak.faults + growth.faults_in(verdicts):
        sys.exit("\n".join(faults))
    if not options.keep:
        shutil.rmtree(folder)
    print("Every result was right, nothing was left behind, and nothing grew.")


if __name__ == "__main__":
    main()
