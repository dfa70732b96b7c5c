"""What a cluster holds when it is at rest, and the judge of whether that grows."""

import contextlib
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tests.harness.cluster import Cluster, Node
from tests.harness.web import fetch

KIB, MIB = 1 << 10, 1 << 20
MOST_JOBS = 10
# Budgets and retention times are small, so that each is reached early and growth after that is a leak.
BUDGETS = {
    "howdah.namenode.memory": "16m",
    "howdah.namenode.log.segment.size": "64k",
    "dfs.namenode.checkpoint.period": "30s",
    "dfs.namenode.delegation.token.max-lifetime": "5m",  # The record of a job's token stays this long.
    "howdah.log.file.size": "32k",
    "howdah.log.files": "2",
    "howdah.audit.file.size": "64k",
    "howdah.audit.files": "2",
    "yarn.resourcemanager.max-completed-applications": str(MOST_JOBS),
    "yarn.nodemanager.localizer.cache.target-size-mb": "24",
}
# What fills a budget may never be more than this.
CEILINGS = {
    "store's memory": 16 * MIB,
    "index's memory": 48 * MIB,
    "text log": 2 * (32 + 8) * KIB,
    "audit log": 2 * (64 + 8) * KIB,
    "checkpoints": 5,  # Two, two more that were read in the last minute, and one that is unfinished.
    "index": 128 * MIB,
    "cache": 25 * MIB,
}
# All else may rise by only this much: over the life of a process, and over the whole run.
RISES_IN_A_LIFE = {
    "heap": 256 * KIB,
    "anonymous": 4 * MIB,
    "mappings": 16,
    "descriptors": 8,  # RocksDB's files come and go.
    "threads": 5,  # A DataNode keeps as many as it has ever needed at once for orders.
    "children": 0,
}
# The active NameNode's heap holds its cache of hot folders, which takes most of a run to fill once.
HOT_CACHE_BYTES = MIB
RISES_IN_A_RUN = {"edit log": 512 * KIB, "store": 512 * KIB, "files": 20, "names": 10}


@dataclass(frozen=True)
class Reading:
    role: str
    pid: int
    values: dict[str, int]


Sample = dict[str, Reading]  # By the daemon's name.


def sizes_under(folder: Path, pattern: str = "**/*") -> list[int]:
    sizes = []
    with contextlib.suppress(FileNotFoundError):
        for path in folder.glob(pattern):
            with contextlib.suppress(FileNotFoundError):
                sizes += [path.stat().st_size] if path.is_file() else []
    return sizes


def metrics_of(node: Node) -> dict[str, int]:
    """Without their labels."""
    text = fetch("GET", f"http://{node.http}/metrics").body.decode()
    pairs = re.findall(r"(?m)^howdah_(process_\w+|datanode_replicas)\b.* (\S+)$", text)
    return {name: int(float(value)) for name, value in pairs}


def measure_process(pid: int) -> dict[str, int]:
    process = Path(f"/proc/{pid}")
    status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
    children = 0
    for listing in process.glob("task/*/children"):
        with contextlib.suppress(OSError):
            children += len(listing.read_text().split())
    return {
        "anonymous": int(status["RssAnon"].split()[0]) * KIB,
        "mappings": (process / "maps").read_text().count("\n"),
        "descriptors": len(list((process / "fd").iterdir())),
        "threads": int(status["Threads"]),
        "children": children,
    }


def measure_daemon(cluster: Cluster, node: Node) -> Reading:
    assert node.pid is not None, f"{node.name} has died by itself"
    values, metrics = measure_process(node.pid), metrics_of(node)
    stores = metrics["process_store_memory_bytes"]
    values["anonymous"] -= stores
    if "process_heap_bytes" in metrics:  # A sanitizer's allocator does not tell.
        values["heap"] = metrics["process_heap_bytes"] - stores
    logs, own = cluster.folder / "logs", cluster.folder / node.name
    values["text log"] = sum(sizes_under(logs, f"{node.name}.log*"))
    values["audit log"] = sum(sizes_under(logs / "audit" / node.name))
    counted_apart = sizes_under(own / "replicas") + sizes_under(own / "checkpoints")
    values["files"] = len(sizes_under(own)) - len(counted_apart)
    if node.role.endswith("namenode"):
        values["edit log"] = sum(sizes_under(own / "log"))
        values["store's memory"] = stores
        values["store"] = sum(sizes_under(own / "store"))
        values["checkpoints"] = len(list(own.glob("checkpoints/*")))
    if node.role == "datanode":
        values["index's memory"] = stores
        values["index"] = sum(sizes_under(own / "index"))
    if node.role == "nodemanager":
        values["cache"] = sum(sizes_under(own / "cache"))
    return Reading(node.role, node.pid, values)


def stray_processes(cluster: Cluster, temporary: Path, lasting: set[int | None]) -> Iterator[str]:
    """A job's work in a NodeManager's folder. All others, such as janitors, have inherited our TMPDIR."""
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            is_ours = f"TMPDIR={temporary}\0".encode() in (process / "environ").read_bytes()
            is_ours |= cluster.folder in (process / "cwd").readlink().parents
            if is_ours and int(process.name) not in lasting:
                yield f"process {process.name}, {(process / 'cmdline').read_text().split(chr(0))[:3]}"


def leftovers(cluster: Cluster, nodes: list[Node], temporary: Path, client: int) -> set[str]:
    """All that should be gone, or mended, soon after the clients and jobs have ended."""
    found = set(stray_processes(cluster, temporary, {client, *(node.pid for node in nodes)}))
    found |= {str(path) for path in [*cluster.folder.glob("*/applications/*"), *temporary.iterdir()]}
    report = cluster.howdah("fsck", "/", "-files", "-blocks", "-openforwrite", check=False).text
    paths = re.findall(r"(?m)^(/\S*) ", report)
    found |= {path for path in paths if "/.staging/" in path}
    found |= set(re.findall(r"(?m)^(/\S*) .*OPENFORWRITE", report))
    for what, pattern in [("records", r"/application_[\d_]+$"), ("logs", r"/logs/job_[\d_]+$")]:
        if (count := sum(bool(re.search(pattern, path)) for path in paths)) > MOST_JOBS:
            found.add(f"the {what} of {count} jobs")
    blocks = dict(re.findall(r"blk_(\d+)_\d+ len=\d+ \w+_repl=(\d+)", report))
    found |= {str(path) for path in cluster.folder.glob("*/replicas/*/*") if path.stem not in blocks}
    found |= {f"block {block} with {count} replicas" for block, count in blocks.items() if count != "3"}
    held = sum(metrics_of(node)["datanode_replicas"] for node in nodes if node.role == "datanode")
    if extra := held - sum(map(int, blocks.values())):
        found.add(f"{extra} replicas more than the NameNode counts")
    return found


@dataclass(frozen=True)
class Verdict:
    """The floors of the middle and the last third of a series, whose first third is for warming up.

    A leak lifts the floor. Work that is under way, and a log that is trimmed now and then, do not.
    """

    name: str
    role: str
    measure: str
    before: int
    after: int
    peak: int

    @staticmethod
    def of(name: str, measure: str, readings: list[Reading]) -> "Verdict":
        series = [reading.values[measure] for reading in readings]
        third = max(len(series) // 3, 1)
        before, after = min(series[-2 * third : -third] or series), min(series[-third:])
        return Verdict(name, readings[0].role, measure, before, after, max(series))

    @property
    def fault(self) -> str | None:
        if self.measure in CEILINGS:
            if self.peak > CEILINGS[self.measure]:
                return f"over its budget: {self.name}, {self.measure} at {self.peak}"
        elif self.after - self.before > self._allowance():
            return f"growing: {self.name}, {self.measure} from {self.before} to {self.after}"
        return None

    def _allowance(self) -> int:
        cache = HOT_CACHE_BYTES if (self.role, self.measure) == ("namenode", "heap") else 0
        return (RISES_IN_A_LIFE | RISES_IN_A_RUN)[self.measure] + cache


def judge(samples: list[Sample]) -> list[Verdict]:
    """A process is judged only if it has lived through half of the samples. Its folder always is."""
    verdicts = []
    for name in samples[0]:
        readings = [sample[name] for sample in samples]
        life = max((list(life) for _, life in itertools.groupby(readings, lambda each: each.pid)), key=len)
        for measure in readings[0].values:
            if measure not in RISES_IN_A_LIFE:
                verdicts.append(Verdict.of(name, measure, readings))
            elif 2 * len(life) >= len(readings):
                verdicts.append(Verdict.of(name, measure, life))
    return verdicts


def faults_in(verdicts: list[Verdict]) -> list[str]:
    judged = {verdict.role for verdict in verdicts if verdict.measure in RISES_IN_A_LIFE}
    unjudged = sorted({verdict.role for verdict in verdicts} - judged)
    faults = [verdict.fault for verdict in verdicts if verdict.fault]
    return faults + [f"no {role} has lived long enough to show a leak" for role in unjudged]
