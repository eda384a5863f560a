"""The charts of a motion's ground forces, joint torques and angles, which forces.png and the report both draw.

Every curve is a column of forces.csv or angles.csv as it stands there, and its title says which way is positive.
"""

import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from rallyflow.biomechanics.analysis import Analysis
from rallyflow.biomechanics.gait import CYCLE_PCT, Steps
from rallyflow.physics.charts import BLUE, GREEN, GREY, ORANGE, STILL, Chart, Series, chart_as_json

COLOURS = {"total": GREY, "left": BLUE, "right": ORANGE, "other": GREEN}
PALE = {"left": "#9cc3e4", "right": "#f3c690"}
"""By side, the colour of an estimated force or torque that is charted beside the one from force plates."""
ON_PLATE = "#edf6ee"
LOADS = {
    "fz": "Ground force, upward (body weights)",
    "fx": "Ground force along X (body weights)",
    "fy": "Ground force along Y (body weights)",
    "hip_y_torque": "Hip torque, + extends (N m / kg)",
    "knee_y_torque": "Knee torque, + flexes (N m / kg)",
    "ankle_y_torque": "Ankle torque, + plantar flexes (N m / kg)",
    "spine_y_torque": "Waist torque, + flexes (N m / kg)",
    "shoulder_y_torque": "Shoulder torque, + extends (N m / kg)",
    "elbow_y_torque": "Elbow torque, + extends (N m / kg)",
}
"""The title of each chart of ground force or joint torque, by the suffix of its columns in forces.csv."""
ANGLES = {
    name: f"{name.replace('_', ' ').capitalize()} (degrees)"
    for name in (
        *("hip_flexion", "knee_flexion", "ankle_dorsiflexion"),
        *("trunk_rotation", "shoulder_elevation", "elbow_flexion"),
    )
}
OVER_CYCLE = dict(list(ANGLES.items())[:3] + list(LOADS.items())[3:6]) | {"fz": LOADS["fz"]}
MAX_SAMPLES = 2000
"""The most samples of a chart's curve in the report, whose charts are no wider than that in pixels."""


def load_charts(analysis: Analysis) -> list[Chart]:
    """The charts of the ground reaction force along three axes, and of six joints' torques, over time."""
    time, charts = analysis.forces["time"], []
    is_measured = analysis.forces["left_measured"] + analysis.forces["right_measured"] > 0
    for ending, title in LOADS.items():
        curves = _curves(analysis.forces, ending)
        figure = _peak(time, curves[0].values) if ending == "fz" else ""
        shading = []
        if analysis.estimate and not ending.startswith(("spine", "shoulder", "elbow")):
            shading = [Series("on a plate", ON_PLATE, is_measured)]
            estimates = ((side, analysis.estimate[f"{side}_{ending}"]) for side in PALE)
            curves = [*(Series(f"{side}, estimate", PALE[side], each) for side, each in estimates), *curves]
        charts.append(_chart(title, time, curves, figure, shading))
    return charts


def angle_charts(analysis: Analysis) -> list[Chart]:
    time = analysis.angles["time"]
    return [_chart(title, time, _curves(analysis.angles, ending)) for ending, title in ANGLES.items()]


def cycle_charts(analysis: Analysis) -> list[Chart]:
    """The charts of each leg's mean angles, torques and force over the gait cycle; none without a whole cycle."""
    columns, charts = analysis.forces | analysis.angles, []
    sides = {side: steps for side, steps in analysis.gait.items() if steps.cycles}
    for ending, title in OVER_CYCLE.items() if sides else ():
        curves = [
            Series(side, COLOURS[side], steps.over_cycle(columns["time"], columns[f"{side}_{ending}"]).mean(axis=0))
            for side, steps in sides.items()
        ]
        charts.append(_chart(title, CYCLE_PCT, curves))
    return charts


def write_charts(analysis: Analysis, contact_s: float | None, path: Path) -> None:
    """Write a motion's charts of forces, torques and angles as a JavaScript data file, for the report's loads.js."""
    kinds = {"loads": load_charts, "angles": angle_charts, "cycles": cycle_charts}
    content = {
        kind: [chart_as_json(chart, MAX_SAMPLES) for chart in charts(analysis)] for kind, charts in kinds.items()
    }
    gait = [
        _gait_sentence(side, steps) for side, steps in analysis.gait.items() if steps.strikes.size + steps.toe_offs.size
    ]
    script = json.dumps(content | analysis.about | {"gait": gait, "contact": contact_s}, separators=(",", ":"))
    path.write_text(f"document.currentScript.data = {script};\n", encoding="ascii")


def _curves(columns: dict[str, np.ndarray], ending: str) -> list[Series]:
    """A chart's curves, from the columns with this suffix: each side's and any total, or else the trunk's."""
    parts = {part: columns.get(f"{part}_{ending}") for part in COLOURS}
    curves = [Series(part, COLOURS[part], values) for part, values in parts.items() if values is not None]
    curves = [each for each in curves if each.label != "other" or np.nan_to_num(each.values).round(3).any()]
    return curves or [Series("trunk", GREY, columns[ending])]


def _chart(
    title: str, time: np.ndarray, curves: list[Series], figure: str = "", shading: Iterable[Series] = ()
) -> Chart:
    values = np.array([each.values for each in curves])
    is_empty = np.isnan(values).any(axis=0)
    shading = [*shading, *([Series("cannot be told", STILL, is_empty)] if is_empty.any() else [])]
    limits = (1.08 * np.nanmin(values, initial=0), 1.08 * np.nanmax(values, initial=0.1))
    return Chart(title, time, curves, limits, shading, figure=figure)


def _peak(time: np.ndarray, force: np.ndarray) -> str:
    if np.isnan(force).all():
        return ""
    return f"Peak: {np.nanmax(force):.1f} body weights at {time[np.nanargmax(force)]:.2f} s."


def _gait_sentence(side: str, steps: Steps, most: int = 8) -> str:
    def listed(times: np.ndarray) -> str:
        return ", ".join(f"{time:.2f}" for time in times[:most]) + " s" + (" and later" if len(times) > most else "")

    events = {"heel strikes": steps.strikes, "toe-offs": steps.toe_offs}
    sentence = f"{side.title()}: " + "; ".join(
        f"{name} at {listed(times)}" for name, times in events.items() if times.size
    )
    if count := len(steps.cycles):
        cycles, stride_s = "cycle" if count == 1 else "cycles", np.mean(np.diff(steps.cycles))
        sentence += f". {count} whole {cycles} of {stride_s:.2f} s, {steps.stance_pct:.0f}% in stance"
    return f"{sentence}."
