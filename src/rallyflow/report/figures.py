"""Lay out the charts that compare event detectors, for the template chart.html to draw as SVG.

Across, positions are per cent of the chart's width, so that it fits any screen and its text keeps its size. Down, they
are pixels.
"""

import math
import textwrap
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

from rallyflow.report.results import Table

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#7b3294")
"""The detectors' colours in the report's charts: mostly Okabe and Ito's, which colour-blind readers can tell apart."""
MAX_CAMERAS = 8
"""The most cameras that get a row each in the F1 chart. More would crowd it; the tables still hold them all."""
F1_TICKS = (0, 0.2, 0.4, 0.6, 0.8, 1)
OFFSET_TICK_STEPS_MS = (20, 50, 100, 200, 500, 1000)
"""The tick steps in milliseconds for the chart of timing errors. The least that spans all errors in two is used."""
OFFSET_BIN_MS = 10
"""The bin width in milliseconds of the chart of timing errors, so that clips of different frame rates share dots."""

ROW_PX = 36
"""The least height in pixels of a chart's row: two lines of its label."""
SYSTEM_PX = 11
"""The height in pixels that each detector takes in a row of the F1 chart."""
SWEEP_PX = 180
DOT_RADIUS_PX = 4
FULL_SHARE_RADIUS_PX = 15
"""The radius in pixels of a dot that stands for all of a detector's events, in the chart of timing errors."""
LABEL_CHARACTERS = 15
"""The most characters in one line of a chart row's label."""


@dataclass(frozen=True)
class Line:
    x1: float
    y1: float
    x2: float
    y2: float
    colour: str


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    radius: float
    colour: str
    title: str


@dataclass
class Chart:
    caption: str
    x_title: str
    height: float
    x_ticks: dict[float, str]
    y_ticks: dict[float, list[str]]
    """The labels of a chart's vertical axis: the lines of text at each height in pixels."""
    has_rows: bool = True
    """Whether the labels on a chart's vertical axis name rows, as opposed to marking a numeric scale."""
    lines: list[Line] = field(default_factory=list)
    dots: list[Dot] = field(default_factory=list)


def system_colours(scores: Table) -> dict[str, str]:
    """A chart colour for each event detector, in the order of the table of scores."""
    return {system: COLOURS[index % len(COLOURS)] for index, system in enumerate(_distinct(scores, "system"))}


def comparison_charts(scores: Table, sweep: Table, offsets: Table) -> list[Chart]:
    """The charts of F1, the tolerance sweep and the timing errors, each for bounces and then for hits."""
    colours = system_colours(scores)
    if not (scores := [row for row in scores if not math.isnan(row["f1"])]) or not sweep:
        return []
    cameras = _distinct(_where(scores, group_by="camera"), "group")
    pooled = _where(scores, group_by="all")
    if 1 < len(cameras) <= MAX_CAMERAS:
        pooled += _where(scores, group_by="camera")
    return [
        lay_out(f"{label.capitalize()}s", _where(table, label=label), colours)
        for lay_out, table in ((_f1_chart, pooled), (_sweep_chart, sweep), (_offset_chart, offsets))
        for label in ("bounce", "hit")
    ]


def _f1_chart(subject: str, scores: Table, colours: dict[str, str]) -> Chart:
    groups = list(dict.fromkeys((row["group_by"], row["group"]) for row in scores))
    row_px = max(ROW_PX, SYSTEM_PX * (len(colours) + 1))
    x_ticks = {100.0 * tick: f"{tick:g}" for tick in F1_TICKS}
    y_ticks = _row_labels((name for _, name in groups), row_px)
    intervals = ", with 95% intervals" * any(not math.isnan(row["f1_low"]) for row in scores)
    chart = Chart(f"{subject}: F1{intervals}", "F1", row_px * len(groups), x_ticks, y_ticks)
    for row in scores:
        colour = colours[row["system"]]
        from_middle = list(colours).index(row["system"]) - (len(colours) - 1) / 2
        y = row_px * (groups.index((row["group_by"], row["group"])) + 0.5) + SYSTEM_PX * from_middle
        if not math.isnan(row["f1_low"]):
            chart.lines.append(Line(100 * row["f1_low"], y, 100 * row["f1_high"], y, colour))
        chart.dots.append(Dot(100 * row["f1"], y, DOT_RADIUS_PX, colour, f"{row['system']}: {row['f1']:.3f}"))
    return chart


def _sweep_chart(subject: str, sweep: Table, colours: dict[str, str]) -> Chart:
    widest = max(row["tolerance_s"] for row in sweep)
    x_ticks = {100.0 * share: f"{share * widest:.2g}" for share in F1_TICKS}
    y_ticks = {SWEEP_PX * (1.0 - tick): [f"{tick:g}"] for tick in F1_TICKS}
    caption = f"{subject}: F1 as the tolerance widens"
    chart = Chart(caption, "tolerance (s)", SWEEP_PX, x_ticks, y_ticks, has_rows=False)
    for system, colour in colours.items():
        rows = _where(sweep, system=system)
        points = [(100 * row["tolerance_s"] / widest, SWEEP_PX * (1 - row["f1"])) for row in rows]
        chart.lines += [Line(*start, *end, colour) for start, end in pairwise(points)]
    return chart


def _offset_chart(subject: str, offsets: Table, colours: dict[str, str]) -> Chart:
    largest_ms = max((1000 * abs(row["offset_s"]) for row in offsets), default=0)
    step_ms = next((step for step in OFFSET_TICK_STEPS_MS if 2 * step >= largest_ms), OFFSET_TICK_STEPS_MS[-1])
    percent_per_ms = 20 / step_ms
    x_ticks = {50 + percent_per_ms * steps * step_ms: f"{steps * step_ms}" for steps in range(-2, 3)}
    caption = f"{subject}: timing error of those found"
    x_title = "ms late (area: share of events)"
    chart = Chart(caption, x_title, ROW_PX * len(colours), x_ticks, _row_labels(colours, ROW_PX))
    for y, (system, colour) in zip(chart.y_ticks, colours.items(), strict=True):
        rows = _where(offsets, system=system)
        bins = Counter(OFFSET_BIN_MS * round(1000 * row["offset_s"] / OFFSET_BIN_MS) for row in rows)
        for late_ms, events in sorted(bins.items()):
            radius = FULL_SHARE_RADIUS_PX * math.sqrt(events / len(rows))
            title = f"{system}: {events} of {len(rows)} at {late_ms} ms"
            chart.dots.append(Dot(50 + percent_per_ms * late_ms, y, radius, colour, title))
    return chart


def _row_labels(names: Iterable[str], row_px: float) -> dict[float, list[str]]:
    return {row_px * (row + 0.5): _two_lines(name) for row, name in enumerate(names)}


def _two_lines(name: str) -> list[str]:
    lines = textwrap.wrap(name, LABEL_CHARACTERS)
    return lines if len(lines) <= 2 else [lines[0], f"{lines[1]}\N{HORIZONTAL ELLIPSIS}"]


def _where(table: Table, **cells: str) -> Table:
    return [row for row in table if cells.items() <= row.items()]


def _distinct(table: Table, column: str) -> list[str]:
    return list(dict.fromkeys(row[column] for row in table))
