from tests.harness.cluster import Cluster
from tests.harness.programs import BUILD, DATA, ROOT, run


def test_the_quickstart_prints_the_expected_result_every_time() -> None:
    cluster = Cluster(BUILD / "quickstart")
    was_running = (cluster.folder / "cluster.json").exists() and not cluster.stopped()
    try:
        for _ in range(2):
            result = run(ROOT / "scripts/quickstart", timeout=900)
            assert result.stdout == (DATA / "secondary-sort/expected.txt").read_bytes()
            assert result.counters["Data-local map tasks"] == 1
    finally:
        if not was_running:
            cluster.stop()
