import shutil
import uuid
from collections.abc import Iterator

import pytest

from tests.harness.cluster import Cluster
from tests.harness.programs import BUILD, DATA, ROOT, run


@pytest.fixture
def _as_it_was() -> Iterator[None]:
    """A stopped cluster is set aside, as its ports may be another test's by now."""
    cluster = Cluster(BUILD / "quickstart")
    plan, aside = cluster.folder / "cluster.json", BUILD / f"quickstart-{uuid.uuid4()}"
    if plan.exists() and len(cluster.stopped()) < len(cluster.nodes()):
        yield
        return
    if cluster.folder.exists():
        cluster.folder.rename(aside)
    yield
    if plan.exists():
        cluster.stop()
    shutil.rmtree(cluster.folder, ignore_errors=True)
    if aside.exists():
        aside.rename(cluster.folder)


@pytest.mark.usefixtures("_as_it_was")
def test_the_quickstart_prints_the_expected_result_every_time() -> None:
    for _ in range(2):
        result = run(ROOT / "scripts/quickstart", timeout=900)
        assert result.stdout == (DATA / "secondary-sort/expected.txt").read_bytes()
        assert result.counters["Data-local map tasks"] == 1
