"""The plot of how a simulation went: its error, its balance and the ground's force over time."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rallyflow.physics.charts import RED, Chart, diagnosis_charts, failures_of
from rallyflow.physics.reference import Reference
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.simulation import Simulation


def draw_diagnosis(reference: Reference, simulation: Simulation, settings: PhysicsSettings, path: Path) -> None:
    """Write a simulation's three charts as a PNG, with the first failure and any fall marked."""
    figure = Figure(figsize=(9, 6.5), layout="constrained")
    panels, failures = figure.subplots(3, sharex=True), failures_of(reference, simulation, settings)
    for panel, chart in zip(panels, diagnosis_charts(reference, simulation, settings), strict=True):
        draw_chart(panel, chart, ". ")
        for time in failures:
            panel.axvline(time, color=RED, linestyle="--")
        panel.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    figure.suptitle("\n".join(failures.values()) or "The body followed the motion to its end.", fontsize=11)
    panels[-1].set_xlabel("Time (s)")
    figure.savefig(path, format="png", dpi=100)


def draw_chart(panel: Axes, chart: Chart, separator: str) -> None:
    """Draw one chart into a Matplotlib panel. `separator` stands between the chart's title and its figure."""
    for label, colour, is_shaded in chart.shading:
        panel.fill_between(chart.time, *chart.limits, where=is_shaded.tolist(), color=colour, label=label)
    for label, colour, values in chart.curves:
        panel.plot(chart.time, values, color=colour, label=label)
    for label, colour, value in chart.levels:
        panel.axhline(float(value), color=colour, linestyle=":", label=label)
    panel.set(xlim=chart.time[[0, -1]], ylim=chart.limits)
    panel.set_title(separator.join(filter(None, (chart.title, chart.figure))), fontsize=10, loc="left")
    panel.spines[["top", "right"]].set_visible(False)
