"""The saved figures: a CSV file, and an SVG of the same table with a bar for each ratio.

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

from tests.bench.results import Line, Results, shown

TITLES = ("Row", "Work", "Unit", "Howdah", "Peer", "Ratio", "Target", "Limit")
# Where each column's text starts or, from "Howdah" on, ends.
COLUMNS = (8, 40, 440, 570, 635, 690, 745, 805)
FIRST_NUMBER = 3
AXIS = (0.1, 1, 10, 100, 1000)
AXIS_START, DECADE, LINE_HEIGHT = 835, 70, 18
MET, MISSED, NO_TARGET = "#2166ac", "#d6604d", "#999"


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
    limit: str
    scale: str

    @classmethod
    def of(cls, line: Line, results: Results, limit: float | None, scale: float) -> Self:
        ours, theirs = (results.figure(name, line.unit) for name in (line.ours, line.theirs))
        numbers = (ours, theirs, line.unit.advantage(ours, theirs), limit)
        howdah, peer, ratio, most = (f"{number:.4g}" if number else "" for number in numbers)
        return cls(line.row, line.work, line.unit.name, howdah, peer, ratio, line.target, most, f"{scale:g}")

    def cells(self) -> list[str]:
        def number(text: str, suffix: str = "") -> str:
            return shown(float(text), suffix) if text else ""

        work = self.work if self.scale == "1" else f"{self.work} (scale {self.scale})"
        sides = [number(self.howdah), number(self.peer), number(self.ratio, "x")]
        return [self.row, work, self.unit, *sides, self.target, number(self.limit)]

    def target_ratio(self) -> float | None:
        """A target is a ratio, such as "3x", or a time, such as "1 s"."""
        if self.target.endswith("x"):
            return float(self.target[:-1])
        return float(self.peer) / float(self.target.split()[0]) if self.target and self.peer else None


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


def texts(cells: list[str], y: int) -> str:
    anchors = ["start"] * FIRST_NUMBER + ["end"] * (len(COLUMNS) - FIRST_NUMBER)
    return "".join(
        f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(cell)}</text>'
        for x, anchor, cell in zip(COLUMNS, anchors, cells, strict=True)
        if cell
    )


def bar(figure: Figure, y: int) -> str:
    if not figure.ratio:
        return ""
    ratio, target = float(figure.ratio), figure.target_ratio()
    colour = NO_TARGET if target is None else MET if ratio >= target else MISSED
    shape = f'<path d="M{place_of(1)} {y - 4}H{place_of(ratio)}" stroke="{colour}" stroke-width="10"/>'
    if target is not None:
        shape += f'<path d="M{place_of(target)} {y - 12}v16" stroke="#000" stroke-width="2"/>'
    return shape


def draw(file: Path) -> None:
    figures = load(file)
    bottom = LINE_HEIGHT * (len(figures) + 1) + 6
    width, height = round(place_of(AXIS[-1])) + 30, bottom + LINE_HEIGHT + 6
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}"'
        ' font-family="sans-serif" font-size="11">',
        "<title>Howdah beside its peers</title>",
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        f'<g font-weight="bold">{texts(list(TITLES), LINE_HEIGHT)}</g>',
    ]
    for ratio in AXIS:
        parts.append(f'<path d="M{place_of(ratio)} {LINE_HEIGHT + 4}V{bottom}" stroke="#ccc"/>')
        parts.append(f'<text x="{place_of(ratio)}" y="{LINE_HEIGHT}" text-anchor="middle">{ratio:,g}x</text>')
    for number, figure in enumerate(figures, start=2):
        parts.append(texts(figure.cells(), number * LINE_HEIGHT) + bar(figure, number * LINE_HEIGHT))
    legend = "Over 1x favours Howdah. The mark is the target: blue bars meet it, and red ones miss it."
    parts += [f'<text x="{COLUMNS[0]}" y="{height - 8}">{legend}</text>', "</svg>"]
    file.with_suffix(".svg").write_text("\n".join(parts) + "\n", encoding="utf-8")


def markdown(figures: list[Figure]) -> str:
    rules = ["---"] * FIRST_NUMBER + ["--:"] * (len(TITLES) - FIRST_NUMBER)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (TITLES, rules, *map(Figure.cells, figures)))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    draw(Path(sys.argv[1]))
    print(markdown(load(Path(sys.argv[1]))))
