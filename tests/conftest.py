"""The fixtures of all tests of real daemons. docs/testing.md describes them."""

import itertools
import os
import random
import shutil
import signal
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.harness import powercut
from tests.harness.cluster import Cluster, ClusterFactory
from tests.harness.mounts import keep_mounts_private

FOLDER_NUMBERS = itertools.count()


def reachable_folder() -> Iterator[Path]:
    """Unlike pytest's own, other users can reach it."""
    folder = Path(tempfile.mkdtemp(prefix="howdah-test-"))
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder)


scratch = pytest.fixture(reachable_folder, name="scratch")
session_scratch = pytest.fixture(reachable_folder, name="session_scratch", scope="session")


@pytest.fixture
def seed() -> int:
    chosen = int(os.environ.get("HOWDAH_TEST_SEED", random.randrange(1 << 32)))
    print(f"HOWDAH_TEST_SEED={chosen}")
    return chosen


@pytest.fixture(scope="session")
def shared_cluster(session_scratch: Path) -> Iterator[Cluster]:
    with ClusterFactory(session_scratch) as factory:
        yield factory()


@pytest.fixture
def cluster(shared_cluster: Cluster) -> Iterator[Cluster]:
    """Three DataNodes, shared by all tests: stop nothing, and stay in `folder`."""
    yield shared_cluster
    stopped = shared_cluster.stopped()
    if stopped:
        shared_cluster.show_logs()
        shared_cluster.start()
    assert not stopped, f"{stopped} died during this test"


@pytest.fixture(scope="module")
def shared_ha_cluster(session_scratch: Path) -> Iterator[Cluster]:
    with ClusterFactory(session_scratch) as factory:
        yield factory(ha=True, folder=session_scratch / f"ha-{next(FOLDER_NUMBERS)}")


@pytest.fixture
def ha_cluster(shared_ha_cluster: Cluster) -> Iterator[Cluster]:
    """Shared by a module's tests. Each finds it whole, and may leave daemons stopped."""
    shared_ha_cluster.start()
    shared_ha_cluster.await_in_sync()
    yield shared_ha_cluster
    shared_ha_cluster.show_logs()


@pytest.fixture
def folder(cluster: Cluster) -> str:
    """A new folder on the shared cluster."""
    path = f"/test-{next(FOLDER_NUMBERS)}"
    cluster.dfs("-mkdir", path)
    return path


@pytest.fixture
def new_cluster(scratch: Path) -> Iterator[ClusterFactory]:
    """Makes clusters that belong to this test."""
    with ClusterFactory(scratch) as factory:
        yield factory


@pytest.fixture
def disk(scratch: Path, new_cluster: ClusterFactory) -> Iterator[powercut.Disk]:
    """A disk that can lose power, for `new_cluster(folder=disk.folder / "cluster")`."""
    if reason := powercut.why_unavailable():
        pytest.skip(reason)
    made = powercut.Disk(scratch / "disk")
    yield made
    new_cluster.close()
    made.destroy()


@pytest.fixture
def other_user() -> str:
    """An account for the option `user=`."""
    if os.geteuid() != 0:
        pytest.skip("acting as another user needs root")
    return "nobody"


def pytest_configure() -> None:
    """A run that is told to end stops its daemons and unmounts its disks, as after Ctrl-C."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    keep_mounts_private()


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """The unit tests are one long file. Left to the end, they would run while all other workers rest."""
    if hasattr(config, "workerinput"):
        items.sort(key=lambda item: item.path.parent.name != "unit")


def pytest_unconfigure(config: pytest.Config) -> None:
    """Ends the output with one line of totals."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is not None and not hasattr(config, "workerinput"):
        passed, failed, errors, skipped = (
            len(reporter.stats.get(outcome, [])) for outcome in ("passed", "failed", "error", "skipped")
        )
        print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
