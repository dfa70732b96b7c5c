"""A pytest plugin for scripts/sanitize: a test fails if any process writes a sanitizer's report during it."""

import shutil
from collections.abc import Iterator

import pytest

from tests.harness.programs import BUILD, run

REPORTS = BUILD / "reports"  # As built into the programs.
FAULTS = {
    "address": {"use-after-free": "heap-use-after-free", "overflow": "signed integer overflow"},
    "thread": {"race": "data race"},
}


def take_reports() -> str:
    text = ""
    for report in sorted(REPORTS.iterdir()):
        text += f"--- {report.name}\n{report.read_text(errors='replace')}"
        report.unlink()
    return text


@pytest.fixture(scope="session", autouse=True)
def working_sanitizer() -> Iterator[None]:
    """First shows that faults are reported. Ends after the shared clusters, whose exits may show leaks."""
    shutil.rmtree(REPORTS, ignore_errors=True)
    REPORTS.mkdir()
    REPORTS.chmod(0o1777)  # Tests run programs as other users too.
    for fault, words in FAULTS[BUILD.name].items():
        run(BUILD / "tests/sanitizer_faulty", fault, check=False)
        assert words in take_reports(), f"the sanitizer does not report a deliberate {fault}"
    yield
    if reports := take_reports():
        pytest.fail(reports, pytrace=False)


@pytest.fixture(autouse=True)
def no_reports() -> Iterator[None]:
    yield
    if reports := take_reports():
        pytest.fail(reports, pytrace=False)
