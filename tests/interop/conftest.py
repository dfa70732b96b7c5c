"""The fixtures of the tests with other people's programs."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.interop.real_hdfs import RealHdfs, run_real_hdfs


@pytest.fixture(scope="session")
def real_hdfs(session_scratch: Path) -> Iterator[RealHdfs]:
    """Hadoop's NameNode and three DataNodes, shared by all tests."""
    with run_real_hdfs(session_scratch / "real-hdfs") as servers:
        yield servers
