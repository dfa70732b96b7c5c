"""The saved figures: a CSV file, and an SVG with a bar for each ratio that has a target.

`python -m tests.bench.chart FILE.csv` draws the SVG again, and prints the table in Markdown.
"""

import csv
import dataclasses
import math
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from xml.sax.saxutils import escape

from tests.bench.results import Line, Results, quotient, shown

TITLES = ("Row", "Work", "Unit", "Howdah", "Peer", "Ratio", "Target", "Limit", "CPU ratio", "MiB", "Peer's")
FIRST_NUMBER = 3
AXIS = (0.1, 1, 10, 100, 1000)
ROW_START, WORK_START, RATIO_END, AXIS_START, DECADE, LINE_HEIGHT = 8, 36, 450, 470, 100, 16
MET, MISSED = "#2166ac", "#d6604d"


def cell(number: str, suffix: str = "") -> str:
    return shown(float(number), suffix) if number else ""


@dataclass(frozen=True)
class Figure:
    """A line of the file. A figure that was not measured is empty."""

    row: str
    work: str
    unit: str
    howdah: str
    peer: str
    ratio: str
    target: str
    limit: str = ""
    cpu_ratio: str = ""
    peak_mib: str = ""
    peer_peak_mib: str = ""
    scale: str = "1"

    @classmethod
    def of(cls, line: Line, results: Results, limit: float | None, scale: float) -> Self:
        def text(number: float | None) -> str:
            return f"{float(f'{number:.4g}'):.12g}" if number else ""  # Four digits, and no exponent.

        sides = (line.ours, line.theirs)
        ours, theirs = (results.figure(name, line.unit) for name in sides)
        our_cpu, their_cpu = (results.cpu(name, line.unit) for name in sides)
        our_peak, their_peak = map(results.peak_mib, sides)
        return cls(
            line.row,
            line.work,
            line.unit.name,
            howdah=text(ours),
            peer=text(theirs),
            ratio=text(line.unit.advantage(ours, theirs)),
            target=line.target,
            limit=text(limit),
            cpu_ratio=text(quotient(their_cpu, our_cpu)),
            peak_mib=text(our_peak),
            peer_peak_mib=text(their_peak),
            scale=f"{scale:g}",
        )

    def title(self) -> str:
        return self.work if self.scale == "1" else f"{self.work} (scale {self.scale})"

    def cells(self) -> list[str]:
        return [
            *(self.row, self.title(), self.unit),
            *(cell(self.howdah), cell(self.peer), cell(self.ratio, "x"), self.target, cell(self.limit)),
            *(cell(self.cpu_ratio, "x"), cell(self.peak_mib), cell(self.peer_peak_mib)),
        ]

    def target_ratio(self) -> float:
        """A target is a ratio, such as "3x", or a time, such as "1 s"."""
        if self.target.endswith("x"):
            return float(self.target[:-1])
        return float(self.peer) / float(self.target.split()[0])


def load(file: Path) -> list[Figure]:
    with file.open(newline="", encoding="utf-8-sig") as text:
        return [Figure(**cells) for cells in csv.DictReader(text)]


def save(file: Path, figures: list[Figure]) -> None:
    """Each takes the place of an earlier figure for the same work. The others stay."""
    merged = {(each.row, each.work): each for each in (load(file) if file.exists() else []) + figures}
    with file.open("w", newline="", encoding="utf-8") as text:
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(field.name for field in dataclasses.fields(Figure))
        writer.writerows(map(dataclasses.astuple, merged.values()))
    draw(file)


def place_of(ratio: float) -> float:
    return round(AXIS_START + DECADE * math.log10(min(max(ratio, AXIS[0]), AXIS[-1]) / AXIS[0]), 1)


def labels(figure: Figure, y: int) -> str:
    return (
        f'<text x="{ROW_START}" y="{y}">{figure.row}</text>'
        f'<text x="{WORK_START}" y="{y}">{escape(figure.title().replace("`", ""))}</text>'
        f'<text x="{RATIO_END}" y="{y}" text-anchor="end">{cell(figure.ratio, "x")}</text>'
    )


def bar(figure: Figure, y: int) -> str:
    ratio, target = float(figure.ratio), figure.target_ratio()
    colour = MET if ratio >= target else MISSED
    return (
        f'<path d="M{place_of(1)} {y - 4}H{place_of(ratio)}" stroke="{colour}" stroke-width="10"/>'
        f'<path d="M{place_of(target)} {y - 11}v14" stroke="#000" stroke-width="2"/>'
    )


def draw(file: Path) -> None:
    figures = [figure for figure in load(file) if figure.ratio and figure.target]
    bottom = LINE_HEIGHT * (len(figures) + 1) + 6
    width, height = round(place_of(AXIS[-1])) + 30, bottom + LINE_HEIGHT + 6
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}"'
        ' font-family="sans-serif" font-size="11">',
        "<title>Howdah beside its peers</title>",
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
    ]
    for ratio in AXIS:
        parts.append(f'<path d="M{place_of(ratio)} {LINE_HEIGHT + 4}V{bottom}" stroke="#ccc"/>')
        parts.append(f'<text x="{place_of(ratio)}" y="{LINE_HEIGHT}" text-anchor="middle">{ratio:,g}x</text>')
    for number, figure in enumerate(figures, start=2):
        parts.append(labels(figure, number * LINE_HEIGHT) + bar(figure, number * LINE_HEIGHT))
    legend = "Over 1x favours Howdah. The mark is the target: blue bars meet it, and red ones miss it."
    parts += [f'<text x="{ROW_START}" y="{height - 8}">{legend}</text>', "</svg>"]
    file.with_suffix(".svg").write_text("\n".join(parts) + "\n", encoding="utf-8")


def markdown(figures: list[Figure]) -> str:
    rules = ["---"] * FIRST_NUMBER + ["--:"] * (len(TITLES) - FIRST_NUMBER)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (TITLES, rules, *map(Figure.cells, figures)))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    draw(Path(sys.argv[1]))
    print(markdown(load(Path(sys.argv[1]))))
