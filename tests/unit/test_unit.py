"""Runs each Catch2 test case of the programs build/tests/unit_* in a process of its own."""

import re
from pathlib import Path

import pytest

from tests.harness.programs import BUILD, run


def cases() -> list[tuple[Path, str]]:
    parts = sorted({source.parent.name for source in Path(__file__).parent.glob("*/*.cc")})
    programs = [BUILD / f"tests/unit_{part}" for part in parts]
    # Catch2's status here is the number of names.
    listings = {program: run(program, "--list-test-names-only", check=False).text for program in programs}
    assert all(listings.values()), f"a program lists no tests: {listings}"
    return [(program, name) for program, listing in listings.items() for name in listing.splitlines()]


@pytest.mark.parametrize(("program", "name"), cases(), ids=lambda value: getattr(value, "name", value))
def test_case(program: Path, name: str) -> None:
    result = run(
        program, "--warn", "NoTests", re.sub(r'[][,*~"\\]', r"\\\g<0>", name), check=False, timeout=600
    )
    assert result.status == 0, result.text + result.stderr
