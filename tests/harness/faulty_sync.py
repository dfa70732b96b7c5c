"""Makes the syncs of chosen files fail or do nothing, through tests/faults/faulty_sync.cc."""

from pathlib import Path

from tests.harness.programs import BUILD


class FaultySync:
    """Affects the daemons that were started with `environment`. In a pattern, * matches slashes too."""

    def __init__(self, scratch: Path) -> None:
        self._order = scratch / "faulty-sync"
        library = BUILD / "tests/libfaulty_sync.so"
        assert library.exists(), f"{library} has not been built"
        self.environment = {"LD_PRELOAD": str(library), "FAULTY_SYNC": str(self._order)}

    def skip(self, pattern: str) -> None:
        self._order.write_text(f"skip {pattern}")

    def fail(self, pattern: str) -> None:
        self._order.write_text(f"fail {pattern}")

    def fail_for_space(self, pattern: str) -> None:
        self._order.write_text(f"full {pattern}")

    def mend(self) -> None:
        self._order.unlink()
