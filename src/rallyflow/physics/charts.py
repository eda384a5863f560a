"""What is charted of a simulation over time. The plots and the report draw the same charts, so their figures agree."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.signal import butter, sosfiltfilt

from rallyflow.physics.forces import force_columns
from rallyflow.physics.metrics import MAX_COM_ERROR_M, com_error, first_failure, first_fall, stationary, unbalanced
from rallyflow.physics.reference import Reference
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.simulation import SAMPLE_HZ, Simulation

BLUE = "#1f6fb4"
ORANGE = "#e08214"
RED = "#c0392b"
GREEN = "#3b8a4e"
GREY = "#666666"
STILL = "#eeeeee"
ASTRAY = "#f6dcd9"
COLOURS = {"total": GREY, "left": BLUE, "right": ORANGE, "other": GREEN}
CUTOFF_HZ = 6
"""The low-pass filter of each load that is shown. Faster changes tell of the simulated sole, not of the subject."""
SUPPORT_RANGE_MM = (-250, 150)
"""The limits of the balance chart. A body in the air has no support, and is drawn at its foot."""
FORCES = {"fz": "Ground force, upward", "fx": "Ground force along X", "fy": "Ground force along Y"}
TORQUES = {
    "hip_y": ("Hip extension", 1),
    "knee_y": ("Knee extension", -1),
    "ankle_y": ("Ankle plantar flexion", 1),
    "spine_y": ("Waist extension", -1),
    "shoulder_y": ("Shoulder flexion", -1),
    "elbow_y": ("Elbow flexion", -1),
}
"""Each joint's title, and the sign that makes a torque about the segment's left the one that the title names."""


class Series(NamedTuple):
    label: str
    colour: str
    values: np.ndarray


@dataclass(frozen=True)
class Chart:
    title: str
    """With its unit."""
    time: np.ndarray
    """(samples,) seconds on the source's clock."""
    curves: list[Series]
    limits: tuple[float, float]
    shading: list[Series] = field(default_factory=list)
    """Their values say whether each sample is shaded."""
    levels: list[Series] = field(default_factory=list)
    """Their one value is marked all across."""
    figure: str = ""
    """A sentence with the number that the chart comes down to."""


def failures_of(reference: Reference, simulation: Simulation, settings: PhysicsSettings) -> dict[float, str]:
    """By its time in seconds, a sentence on the first failure and on any fall."""
    failures = filter(None, (first_fall(simulation), first_failure(reference, simulation, settings)))
    times = ((float(reference.times[failure.frame]), failure) for failure in failures)
    return dict(sorted({time: f"At {time:.2f} s the {each.part} {each.reason}." for time, each in times}.items()))


def diagnosis_charts(reference: Reference, simulation: Simulation, settings: PhysicsSettings) -> list[Chart]:
    """The centre of mass's error, the balance, and the ground's upward force."""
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
    return [following, balance, load_charts(reference, simulation)[0]]


def load_charts(reference: Reference, simulation: Simulation) -> list[Chart]:
    """Three forces and six torques, smoothed, and shaded where the body had left the motion."""
    columns = force_columns(reference, simulation)
    time, is_astray = columns["time"], columns["com_error_mm"] > 1000 * MAX_COM_ERROR_M
    shading = [Series("it had left the motion", ASTRAY, is_astray)] if is_astray.any() else []
    loads = {force: (f"{title} (body weights)", 1) for force, title in FORCES.items()}
    loads |= {f"{joint}_torque": (f"{title} (N m / kg)", sign) for joint, (title, sign) in TORQUES.items()}
    charts = []
    for suffix, (title, sign) in loads.items():
        parts = {part: columns.get(f"{part}_{suffix}") for part in COLOURS}
        parts["total"] = columns.get(suffix, parts["total"])  # The waist has no sides.
        curves = [
            Series(part, COLOURS[part], sign * low_pass(values))
            for part, values in parts.items()
            if values is not None and (values.any() or part != "other")
        ]
        least, most = min(0, *(each.values.min() for each in curves)), max(0.1, *(each.values.max() for each in curves))
        figure = _peak(time, curves[0].values, is_astray) if suffix == "fz" else ""
        charts.append(Chart(title, time, curves, (1.08 * least, 1.08 * most), shading, figure=figure))
    return charts


def low_pass(samples: np.ndarray) -> np.ndarray:
    """By a zero-lag Butterworth filter of fourth order, as in the comparison with force plates."""
    return sosfiltfilt(butter(2, CUTOFF_HZ, fs=SAMPLE_HZ, output="sos"), samples, padlen=0)


def _peak(time: np.ndarray, force: np.ndarray, is_astray: np.ndarray) -> str:
    if is_astray.all():
        return ""
    at = np.where(is_astray, -np.inf, force).argmax()
    return f"Peak: {force[at]:.1f} body weights at {time[at]:.2f} s, smoothed at {CUTOFF_HZ} Hz."


def write_charts(reference: Reference, simulation: Simulation, settings: PhysicsSettings, path: Path) -> None:
    """Write all charts as a script that hands them to its own element, for plots.js of the report."""
    content = {
        "diagnosis": list(map(_as_json, diagnosis_charts(reference, simulation, settings))),
        "loads": list(map(_as_json, load_charts(reference, simulation)[1:])),
        "cutoff": CUTOFF_HZ,
        "failures": list(failures_of(reference, simulation, settings)),
    }
    path.write_text(f"document.currentScript.data = {json.dumps(content, separators=(',', ':'))};\n", encoding="ascii")


def _as_json(chart: Chart) -> dict[str, Any]:
    def listed(values: Any) -> Any:
        return np.asarray(values, float).round(3).tolist()

    series = {
        kind: [each._asdict() | {"values": listed(each.values)} for each in getattr(chart, kind)]
        for kind in ("curves", "shading", "levels")
    }
    return vars(chart) | series | {"time": listed(chart.time[[0, -1]]), "limits": listed(chart.limits)}
