"""The figures that compare systems, as images that the page embeds."""

import base64
import io
import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#7b3294")
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "rallyflow",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
MAX_CAMERAS = 8
"""Beyond this many, a row per camera crowds the figure; the tables still hold them all."""


def system_colours(systems: Sequence[str]) -> dict[str, str]:
    return {system: COLOURS[index % len(COLOURS)] for index, system in enumerate(systems)}


def comparison_figures(scores: pd.DataFrame, sweep: pd.DataFrame, offsets: pd.DataFrame) -> Iterator[tuple[str, str]]:
    """(caption, image) pairs, each system in its colour."""
    colours = system_colours(list(scores["system"].unique()))
    cameras = scores.loc[scores["group_by"] == "camera", "group"].nunique()
    pooled = scores[scores["group_by"].isin(["all", "camera"] if 1 < cameras <= MAX_CAMERAS else ["all"])]
    height = max(1.3, 0.6 + pooled["group"].nunique() * (0.22 + 0.07 * len(colours)))
    for caption, plot, table, inches in (
        ("F1, with 95% intervals", _plot_f1, pooled, height),
        ("F1 as the tolerance widens", _plot_sweep, sweep, 2.4),
        ("timing error of those found", _plot_offsets, offsets, 2.4),
    ):
        for label in ("bounce", "hit"):
            yield f"{label.capitalize()}s: {caption}", _image(plot, table[table["label"] == label], colours, inches)


def _image(
    plot: Callable[[Axes, pd.DataFrame, dict[str, str]], None],
    table: pd.DataFrame,
    colours: dict[str, str],
    height: float,
) -> str:
    svg = io.BytesIO()
    with rc_context(STYLE):
        figure = Figure(figsize=(4.6, height), layout="constrained")
        plot(figure.subplots(), table, colours)
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"


def _plot_f1(axes: Axes, scores: pd.DataFrame, colours: dict[str, str]) -> None:
    groups = list(scores["group"].unique())
    for index, (system, colour) in enumerate(colours.items()):
        rows = scores[scores["system"] == system]
        y = np.array([groups.index(group) for group in rows["group"]]) + 0.7 * ((index + 0.5) / len(colours) - 0.5)
        axes.hlines(y, rows["f1_low"], rows["f1_high"], color=colour)
        axes.plot(rows["f1"], y, "o", color=colour, markersize=4, clip_on=False)
    axes.set_yticks(range(len(groups)), [textwrap.fill(group, 20, max_lines=2) for group in groups])
    axes.set(xlim=(0, 1), ylim=(len(groups) - 0.5, -0.5), xlabel="F1")
    axes.grid(axis="x", alpha=0.3)


def _plot_sweep(axes: Axes, sweep: pd.DataFrame, colours: dict[str, str]) -> None:
    for system, colour in colours.items():
        rows = sweep[sweep["system"] == system]
        axes.plot(rows["tolerance_s"], rows["f1"], color=colour, clip_on=False)
    axes.set(xlim=(0, None), ylim=(0, 1), xlabel="tolerance (s)", ylabel="F1")
    axes.grid(alpha=0.3)


def _plot_offsets(axes: Axes, offsets: pd.DataFrame, colours: dict[str, str]) -> None:
    for index, (system, colour) in enumerate(colours.items()):
        late = offsets.loc[offsets["system"] == system, "offset_s"].astype(float).round(2)
        shares = late.value_counts(normalize=True)
        axes.scatter(1000 * shares.index, np.full(len(shares), index), 300 * shares, color=colour, alpha=0.7, lw=0)
    reach = 1100 * max(offsets["offset_s"].abs().tolist(), default=0) + 20
    axes.axvline(0, color="black", linewidth=0.5)
    axes.set_yticks(range(len(colours)), [textwrap.shorten(system, 24, placeholder="…") for system in colours])
    axes.set(xlim=(-reach, reach), ylim=(len(colours) - 0.5, -0.5), xlabel="ms late (area: share of events)")
