"""The plot of the ground's force on the simulated body, and of the torques at its joints."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.ndimage import gaussian_filter1d

from rallyflow.physics.diagnosis_plot import BLUE, GREEN, GREY, ORANGE
from rallyflow.physics.forces import force_columns
from rallyflow.physics.metrics import MAX_COM_ERROR_M
from rallyflow.physics.reference import Reference
from rallyflow.physics.simulation import SAMPLE_HZ, Simulation

CUTOFF_HZ = 6
"""Faster changes say more about the simulated sole than about the subject."""
ASTRAY = "#f6dcd9"
COLOURS = {"total": GREY, "left": BLUE, "right": ORANGE, "other": GREEN}
FORCES = {"fz": "Ground force, upward", "fx": "Ground force along X", "fy": "Ground force along Y"}
TORQUES = {
    "hip_y": ("Hip extension", 1),
    "knee_y": ("Knee extension", -1),
    "ankle_y": ("Ankle plantar flexion", 1),
    "spine_y": ("Waist extension", -1),
    "shoulder_y": ("Shoulder flexion", -1),
    "elbow_y": ("Elbow flexion", -1),
}
"""Each one's title, and the sign that makes a torque about the segment's left the one that the title names."""


def draw_forces(reference: Reference, simulation: Simulation, path: Path) -> None:
    """Write a PNG of three forces and six torques over time, shaded where the body had left the motion."""
    columns = force_columns(reference, simulation)
    time, astray = columns["time"], columns["com_error_mm"] > 1000 * MAX_COM_ERROR_M
    # A Gaussian of this width halves the power at the cutoff.
    sigma = np.sqrt(np.log(2)) / (2 * np.pi * CUTOFF_HZ) * SAMPLE_HZ
    curves = {force: (f"{title} (body weights)", 1) for force, title in FORCES.items()}
    curves |= {f"{joint}_torque": (f"{title} (N m / kg)", sign) for joint, (title, sign) in TORQUES.items()}
    figure = Figure(figsize=(12, 7))
    figure.subplots_adjust(left=0.05, right=0.99, bottom=0.07, top=0.87, wspace=0.18, hspace=0.28)
    panels = figure.subplots(3, 3, sharex=True)
    for panel, (suffix, (title, sign)) in zip(panels.flat, curves.items(), strict=True):
        for part, colour in COLOURS.items():
            values = columns.get(suffix if part == "total" and suffix in columns else f"{part}_{suffix}")
            if values is not None and values.any():
                panel.plot(time, sign * gaussian_filter1d(values, sigma, mode="nearest"), color=colour, label=part)
        panel.fill_between(time, 0, 1, where=astray, color=ASTRAY, transform=panel.get_xaxis_transform())
        panel.set_title(title, fontsize=10)
        panel.spines[["top", "right"]].set_visible(False)
    for panel in panels[-1]:
        panel.set(xlabel="Time (s)", xlim=(time[0], time[-1]))
    figure.legend(
        *panels[0, 0].get_legend_handles_labels(), loc="center", bbox_to_anchor=(0.5, 0.93), ncols=4, frameon=False
    )
    shading = " Shaded: it had left the motion, and these are not the subject's." if astray.any() else ""
    figure.suptitle(f"Loads on the simulated body, smoothed at {CUTOFF_HZ} Hz.{shading}", fontsize=11)
    figure.savefig(path, format="png", dpi=90)
