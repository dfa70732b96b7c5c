"""A small cluster folder as a version of Howdah wrote it. scripts/sample-cluster runs this to make one.

A sample's files stay as they were made, so change what is said here of their content only for a new sample.
"""

import json
import lzma
import sys
import tarfile
import time
from pathlib import Path

from tests.harness.cluster import Cluster, ClusterFactory
from tests.harness.driver import Driver
from tests.harness.ports import free_port
from tests.harness.programs import DATA, run
from tests.harness.tokens import issue
from tests.harness.waiting import wait_until

SAMPLES = DATA / "clusters"
KEY = f"howdah-keys-1 only-for-tests\nkey 1 active 0 {'not-a-secret----' * 4}\nend\n"
MIB = 1 << 20
SETTINGS = {"howdah.namenode.log.segment.size": "64k"}


def pattern(size: int) -> bytes:
    """It packs well, yet no two neighbouring chunks or blocks are alike."""
    return (bytes(range(251)) * (size // 251 + 1))[:size]


CONTENT = {
    "/early/empty": b"",
    "/early/small é": b"one two two\n",
    "/early/large": pattern(2 * MIB + 1000),
    "/early/appended": pattern(300_000),
    "/late/small": b"after the checkpoint\n",
    "/late/renamed": b"moved\n",
    "/late/open": pattern(1500),
}


def fill(cluster: Cluster, driver: Driver, work: Path) -> dict[str, object]:
    """Returns what a test cannot know beforehand."""
    uri = cluster.uri
    cluster.dfs("-mkdir", "/early", "/late")
    for path in ("/early/empty", "/early/small é", "/early/large"):
        cluster.write(path, CONTENT[path], {"dfs.blocksize": "1m"})
    cluster.write("/early/appended", CONTENT["/early/appended"][:700])
    cluster.write("/early/renamed", CONTENT["/late/renamed"])
    cluster.write("/early/deleted", b"gone")
    cluster.dfs("-chown", "owner:group", "/early/large")
    cluster.dfs("-chmod", "640", "/early/large")
    cluster.dfs("-setfattr", "-n", "user.early", "-v", "1", "/early/large")
    cluster.howdah("dfsadmin", "-setQuota", 100, "/early")
    kept = issue(cluster, work / "kept", "--user", "owner")
    revoked = issue(cluster, work / "revoked", "--user", "owner")
    # With more attempts than the ResourceManager keeps, so that there is a history file too.
    cluster.howdah("example", "wordcount", "-D", "mapreduce.job.reduces=70", "/early/small é", "/counted")
    job = next(word for word in cluster.howdah("job", "-list", "all").text.split() if word.startswith("job_"))
    cluster.dfs("-rm", "-r", "-skipTrash", "/user/*/.howdah-cache")
    cluster.howdah("dfsadmin", "-saveNamespace")

    cluster.dfs("-appendToFile", "-", "/early/appended", stdin=CONTENT["/early/appended"][700:])
    cluster.write("/late/small", CONTENT["/late/small"])
    cluster.dfs("-mv", "/early/renamed", "/late")
    cluster.dfs("-rm", "-skipTrash", "/early/deleted")
    cluster.dfs("-setfattr", "-n", "user.late", "-v", "2", "/early/large")
    cluster.howdah("dfsadmin", "-setSpaceQuota", "1g", "/late")
    cluster.howdah("token", "revoke", revoked.id)
    driver.create(f"{uri}/late/open", CONTENT["/late/open"], then="sync")

    def holds_only_our_blocks() -> bool:
        return sum(file.stat().st_size for file in cluster.folder.rglob("*.data")) < 3 * MIB

    wait_until(holds_only_our_blocks, "the job's program to be deleted")
    return {
        "made": int(time.time()),
        "token": kept.url_form,
        "revoked_token": revoked.url_form,
        "job": job,
        "history": json.loads(cluster.howdah("job", "-history", job, "-format", "json").text),
        "listing": cluster.dfs("-ls", "-R", "/early", "/counted", env={"TZ": "UTC"}).text,
    }


def make(work: Path) -> None:
    key = work / "cluster.key"
    key.touch(0o600)
    key.write_text(KEY)
    with ClusterFactory(work) as factory, Driver() as driver:
        cluster = factory(datanodes=1, settings=SETTINGS | {"howdah.cluster.key.file": str(key)})
        facts = fill(cluster, driver, work)
        cluster.kill()  # So that the last edits are in the log alone.
        (work / "facts.json").write_text(json.dumps(facts, indent=1))
        version = cluster.howdah("--version").text.split()[-1]
        SAMPLES.mkdir(exist_ok=True)
        with tarfile.open(SAMPLES / f"{version}.tar.xz", "x:xz", preset=lzma.PRESET_EXTREME | 6) as archive:
            archive.add(work / "facts.json", "facts.json")
            archive.add(key, "cluster/cluster.key")
            for name in ("HOWDAH", "cluster.json", "namenode1", "secondarynamenode1", "datanode1"):
                archive.add(cluster.folder / name, f"cluster/{name}")


def unpack(archive: Path, into: Path) -> Path:
    """Returns the cluster's folder, with ports that are free now."""
    run("tar", "--no-same-owner", "-xf", archive, "-C", into)
    file = into / "cluster/cluster.json"
    plan = json.loads(file.read_text())
    ports = [(node, key) for node in plan["nodes"] for key in node if key.endswith("_port") and node[key]]
    for node, key in ports:
        node[key] = free_port()
    file.write_text(json.dumps(plan))
    return file.parent


if __name__ == "__main__":
    make(Path(sys.argv[1]))
