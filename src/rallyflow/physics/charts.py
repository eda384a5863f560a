"""The data of a simulation's charts over time. The plots and the report both draw these, so their figures agree."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rallyflow.physics.metrics import MAX_COM_ERROR_M, com_error, first_failure, first_fall, stationary, unbalanced
from rallyflow.physics.reference import Reference
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.simulation import Simulation

BLUE = "#1f6fb4"
ORANGE = "#e08214"
RED = "#c0392b"
GREEN = "#3b8a4e"
GREY = "#666666"
STILL = "#eeeeee"
ASTRAY = "#f6dcd9"
SUPPORT_RANGE_MM = (-250, 150)
"""The balance chart's range in millimetres. A body in the air has no support, and is drawn at the bottom."""


class Series(NamedTuple):
    label: str
    colour: str
    values: np.ndarray


@dataclass(frozen=True)
class Chart:
    title: str
    """The chart's title, with its unit."""
    time: np.ndarray
    """(samples,) the samples' times in seconds, on the source's clock."""
    curves: list[Series]
    limits: tuple[float, float]
    shading: list[Series] = field(default_factory=list)
    """The chart's shaded bands, whose values say whether each sample is shaded."""
    levels: list[Series] = field(default_factory=list)
    """The chart's horizontal lines, each marked all across at its one value."""
    figure: str = ""
    """A sentence with the number that sums up the chart."""


def failures_of(reference: Reference, simulation: Simulation, settings: PhysicsSettings) -> dict[float, str]:
    """A sentence on the simulation's first failure, and one on any fall, each by its time in seconds."""
    failures = filter(None, (first_fall(simulation), first_failure(reference, simulation, settings)))
    times = ((float(reference.times[failure.frame]), failure) for failure in failures)
    return dict(sorted({time: f"At {time:.2f} s the {each.part} {each.reason}." for time, each in times}.items()))


def diagnosis_charts(reference: Reference, simulation: Simulation, settings: PhysicsSettings) -> list[Chart]:
    """The charts of the centre of mass's error, the balance, and the ground's upward force."""
    error = 1000 * com_error(reference, simulation)
    following = Chart(
        "Centre of mass from the reference's (mm)",
        reference.times,
        [Series("distance", BLUE, error)],
        (0, max(1000 * MAX_COM_ERROR_M, 1.05 * error.max())),
        levels=[Series(f"mean (CD): {error.mean():.0f} mm", GREY, error.mean())],
    )
    lost = unbalanced(reference, simulation, settings)
    balance = Chart(
        "Centre of gravity inside the support (mm)",
        reference.times,
        [Series("margin", BLUE, (1000 * simulation.support_m).clip(SUPPORT_RANGE_MM[0] + 5, SUPPORT_RANGE_MM[1]))],
        SUPPORT_RANGE_MM,
        [
            Series("nearly still", STILL, stationary(reference)),
            Series(f"unbalanced frames: {lost.sum()}", ASTRAY, lost),
        ],
        [Series("limit", GREY, np.array(-1000 * settings.hull_margin_m))],
    )
    feet, times = simulation.forces[..., 2].T, reference.times
    total = feet.sum(axis=0) + simulation.other_forces[:, 2]
    curves = [Series("total", GREY, total), Series("left", BLUE, feet[0]), Series("right", ORANGE, feet[1])]
    borne = Chart("Upward force on the simulated body (body weights)", times, curves, (0, 1.08 * max(total.max(), 1)))
    return [following, balance, borne]


def write_charts(reference: Reference, simulation: Simulation, settings: PhysicsSettings, path: Path) -> None:
    """Write a simulation's charts as a JavaScript file, from whose script element the report's plots.js reads them."""
    content = {
        "diagnosis": list(map(chart_as_json, diagnosis_charts(reference, simulation, settings))),
        "failures": list(failures_of(reference, simulation, settings)),
    }
    path.write_text(f"document.currentScript.data = {json.dumps(content, separators=(',', ':'))};\n", encoding="ascii")


def chart_as_json(chart: Chart, most: int | None = None) -> dict[str, Any]:
    """A chart as JSON data for plots.js, downsampled evenly to no more than `most` samples. NaN becomes null."""
    kept = np.linspace(0, len(chart.time) - 1, min(len(chart.time), most or len(chart.time))).round().astype(int)

    def listed(values: Any) -> Any:
        rounded = np.asarray(values, float).round(3)
        return np.where(np.isnan(rounded), np.array(None), rounded).tolist()

    series = {
        kind: [
            each._asdict() | {"values": listed(each.values[kept] if np.ndim(each.values) else each.values)}
            for each in getattr(chart, kind)
        ]
        for kind in ("curves", "shading", "levels")
    }
    return vars(chart) | series | {"time": listed(chart.time[[0, -1]]), "limits": listed(chart.limits)}
