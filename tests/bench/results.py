"""Samples of the rows that need servers, and the table that sets ours beside the peer's."""

import collections
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass

from tests.bench.processes import Daemons

MIB = 1 << 20
HEADER = """\
| Row | Work | Unit | Howdah | Peer | Ratio | Target | CPU | Peer's | Ratio | Peak MiB | Peer's | To plain |
|---|---|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|"""


@dataclass(frozen=True)
class Unit:
    name: str
    of: Callable[[float, float], float]  # The figure, from the amount of work and the seconds.
    more_is_better: bool
    cpu_name: str = ""
    cpu_factor: float = 0  # From CPU seconds for one of the amount to `cpu_name`.

    def advantage(self, ours: float | None, other: float | None) -> float | None:
        return quotient(ours, other) if self.more_is_better else quotient(other, ours)


MEGABYTES = Unit("MB/s", lambda size, seconds: size / seconds / 1e6, True, "s/GB", 1e9)
RATE = Unit("a second", lambda count, seconds: count / seconds, True, "µs", 1e6)
LATENCY = Unit("µs", lambda count, seconds: seconds / count * 1e6, False, "µs", 1e6)
SECONDS = Unit("s", lambda _, seconds: seconds, False, "s", 1)
MILLISECONDS = Unit("ms", lambda _, seconds: seconds * 1e3, False)
MEMORY = Unit("MiB", lambda size, _: size / MIB, False)


@dataclass(frozen=True)
class Sample:
    amount: float
    seconds: float = 0
    cpu_seconds: float = 0
    peak_bytes: int = 0


@dataclass(frozen=True)
class Line:
    """Compares the samples that have been recorded under two names."""

    row: str
    work: str
    unit: Unit
    ours: str
    theirs: str
    target: str = ""
    plain: str = ""  # Our own samples on the plainest work of this kind.


def sample(servers: Daemons, amount: float, work: Callable[[], float]) -> Sample:
    """`work` returns its seconds. The servers' CPU time includes what they put off until afterwards."""
    for daemon in servers.daemons():
        daemon.forget_peak()
    before = servers.cpu_seconds()
    seconds = work()
    servers.settle()
    peak = sum(daemon.memory("VmHWM") for daemon in servers.daemons())
    return Sample(amount, seconds, servers.cpu_seconds() - before, peak)


def shown(number: float | None, suffix: str = "") -> str:
    if number is None:
        return "-"
    rounded = float(f"{number:.3g}")
    return (f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:g}") + suffix


def quotient(above: float | None, below: float | None) -> float | None:
    return above / below if above and below else None


class Results:
    def __init__(self) -> None:
        self._samples: dict[str, list[Sample]] = collections.defaultdict(list)

    def add(self, name: str, taken: Sample, *, warming_up: bool = False) -> None:
        print(f"{name}{' (warm-up)' if warming_up else ''}: {taken}", file=sys.stderr)
        if not warming_up:
            self._samples[name].append(taken)

    def _median(self, name: str, figure: Callable[[Sample], float]) -> float | None:
        samples = self._samples[name]
        return statistics.median(map(figure, samples)) or None if samples else None

    def figure(self, name: str, unit: Unit) -> float | None:
        return self._median(name, lambda taken: unit.of(taken.amount, taken.seconds))

    def cpu(self, name: str, unit: Unit) -> float | None:
        return self._median(name, lambda taken: taken.cpu_seconds / taken.amount * unit.cpu_factor)

    def peak_mib(self, name: str) -> float | None:
        return self._median(name, lambda taken: taken.peak_bytes / MIB)

    def format(self, line: Line) -> str:
        unit = line.unit
        sides = (line.ours, line.theirs)
        ours, theirs, plain = (self.figure(name, unit) for name in (line.ours, line.theirs, line.plain))
        cpu = [self.cpu(name, unit) for name in sides]
        cells = [
            *(line.row, line.work, unit.name, shown(ours), shown(theirs)),
            shown(unit.advantage(ours, theirs), "x"),
            line.target,
            *(shown(each, f" {unit.cpu_name}") for each in cpu),
            shown(quotient(cpu[1], cpu[0]), "x"),
            *(shown(self.peak_mib(name)) for name in sides),
            shown(unit.advantage(ours, plain), "x"),
        ]
        return f"| {' | '.join(cells)} |"
