"""The plot of the ground's force on the simulated body, and of the torques at its joints."""

from pathlib import Path

from matplotlib.figure import Figure

from rallyflow.physics.charts import CUTOFF_HZ, load_charts
from rallyflow.physics.diagnosis_plot import draw_chart
from rallyflow.physics.reference import Reference
from rallyflow.physics.simulation import Simulation


def draw_forces(reference: Reference, simulation: Simulation, path: Path) -> None:
    """Write a PNG of three forces and six torques over time, shaded where the body had left the motion."""
    figure = Figure(figsize=(12, 7))
    figure.subplots_adjust(left=0.05, right=0.99, bottom=0.07, top=0.85, wspace=0.18, hspace=0.28)
    panels = figure.subplots(3, 3, sharex=True)
    for panel, chart in zip(panels.flat, load_charts(reference, simulation), strict=True):
        draw_chart(panel, chart, "\n")
    for panel in panels[-1]:
        panel.set_xlabel("Time (s)")
    figure.legend(
        *panels[0, 0].get_legend_handles_labels(), loc="center", bbox_to_anchor=(0.5, 0.935), ncols=5, frameon=False
    )
    figure.suptitle(f"Loads on the simulated body, smoothed at {CUTOFF_HZ} Hz", fontsize=11)
    figure.savefig(path, format="png", dpi=90)
