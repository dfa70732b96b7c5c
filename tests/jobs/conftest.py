from pathlib import Path

import pytest

from tests.jobs.places import Place


@pytest.fixture(params=["local", "cluster"])
def place(request: pytest.FixtureRequest, scratch: Path) -> Place:
    if request.param == "cluster":
        return Place(request.getfixturevalue("folder"), request.getfixturevalue("cluster"))
    (scratch / "files").mkdir()
    return Place(scratch / "files")
