"""Draw forces.png: a motion's ground reaction forces and joint torques over time."""

import textwrap
from pathlib import Path

from matplotlib.figure import Figure

from rallyflow.biomechanics.analysis import Analysis
from rallyflow.biomechanics.charts import load_charts
from rallyflow.physics.charts import GREEN
from rallyflow.physics.diagnosis_plot import draw_chart

LINE_CHARACTERS = 175
"""The most characters in one line of the notes under the plots."""


def draw_loads(analysis: Analysis, contact_s: float | None, path: Path) -> None:
    """Write a PNG of ground forces and joint torques over time, with any ball contact and notes on their accuracy."""
    notes = textwrap.wrap(" ".join(analysis.about["trust"] + analysis.about["left_empty"]), LINE_CHARACTERS)
    height = 7.2 + 0.16 * len(notes)
    figure = Figure(figsize=(12, height))
    figure.subplots_adjust(left=0.05, right=0.99, bottom=1 - 6.5 / height, top=1 - 1 / height, wspace=0.18, hspace=0.3)
    panels = figure.subplots(3, 3, sharex=True)
    for panel, chart in zip(panels.flat, load_charts(analysis), strict=True):
        draw_chart(panel, chart, "\n")
        if contact_s is not None:
            panel.axvline(contact_s, color=GREEN, linestyle="--", label="contact")
    for panel in panels[-1]:
        panel.set_xlabel("Time (s)")
    keys = {label: key for panel in panels.flat for key, label in zip(*panel.get_legend_handles_labels(), strict=True)}
    keys.pop("trunk")
    figure.legend(
        handles=list(keys.values()), loc="center", bbox_to_anchor=(0.5, 1 - 0.45 / height), ncols=8, frameon=False
    )
    source = "force plates and the motion" if analysis.about["plates"] else "the motion"
    figure.suptitle(f"The subject's loads, from {source}, smoothed at {analysis.about['cutoff_hz']:g} Hz", fontsize=11)
    figure.text(0.02, 0.1 / height, "\n".join(notes), fontsize=9)
    figure.savefig(path, format="png", dpi=90)
