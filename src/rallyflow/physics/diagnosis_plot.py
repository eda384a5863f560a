"""The plot of how a simulation went: its error, its balance and the ground's forces over time."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rallyflow.physics.metrics import MAX_COM_ERROR_M, com_error, first_failure, first_fall, stationary, unbalanced
from rallyflow.physics.reference import Reference
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.simulation import Simulation
from rallyflow.skeletons.joints import SIDES

BLUE = "#1f6fb4"
ORANGE = "#e08214"
RED = "#c0392b"
GREEN = "#3b8a4e"
GREY = "#888888"
SUPPORT_RANGE_MM = (-250, 150)
"""Of the balance panel. A body in the air has no support, and is drawn at its foot."""
MAX_BODY_WEIGHTS = 3
"""The top of the force panel, so that one impact does not flatten the rest."""


def draw_diagnosis(reference: Reference, simulation: Simulation, settings: PhysicsSettings, path: Path) -> None:
    """Write the three panels as a PNG, with the first failure and any fall marked."""
    figure = Figure(figsize=(9, 6), layout="constrained")
    error, balance, forces = panels = figure.subplots(3, sharex=True)
    times = reference.times
    _draw_error(error, times, reference, simulation)
    _draw_balance(balance, times, reference, simulation, settings)
    _draw_forces(forces, times, simulation)
    failures = dict.fromkeys(filter(None, (first_failure(reference, simulation, settings), first_fall(simulation))))
    for panel in panels:
        for failure in failures:
            panel.axvline(times[failure.frame], color=RED, linestyle="--")
        panel.spines[["top", "right"]].set_visible(False)
        panel.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    story = [f"At {times[failure.frame]:.2f} s the {failure.part} {failure.reason}." for failure in failures]
    figure.suptitle("\n".join(story) or "The body followed the motion to its end.", fontsize=11)
    forces.set(xlabel="Time (s)", xlim=(times[0], times[-1]))
    figure.savefig(path, format="png", dpi=100)


def _draw_error(panel: Axes, times: np.ndarray, reference: Reference, simulation: Simulation) -> None:
    error = 1000 * com_error(reference, simulation)
    panel.plot(times, error, color=BLUE, label="distance")
    panel.axhline(error.mean(), color=GREY, linestyle=":", label=f"mean (CD): {error.mean():.0f} mm")
    panel.set(
        ylabel="Centre of mass from\nthe reference's (mm)", ylim=(0, max(1000 * MAX_COM_ERROR_M, 1.05 * error.max()))
    )


def _draw_balance(
    panel: Axes, times: np.ndarray, reference: Reference, simulation: Simulation, settings: PhysicsSettings
) -> None:
    support = np.maximum(1000 * simulation.support_m, SUPPORT_RANGE_MM[0] + 5)
    lost = unbalanced(reference, simulation, settings)
    panel.fill_between(times, *SUPPORT_RANGE_MM, where=stationary(reference), color="#eeeeee", label="nearly still")
    panel.axhline(-1000 * settings.hull_margin_m, color=GREY, linewidth=1)
    panel.plot(times, support, color=BLUE, label="margin")
    panel.plot(times[lost], support[lost], ".", color=RED, label=f"unbalanced: {lost.sum()} frames")
    panel.set(ylabel="Centre of gravity inside\nthe support (mm)", ylim=SUPPORT_RANGE_MM)


def _draw_forces(panel: Axes, times: np.ndarray, simulation: Simulation) -> None:
    upward = simulation.forces[..., 2]
    for side, force, colour in zip(SIDES, upward.T, (BLUE, ORANGE), strict=True):
        panel.plot(times, force, color=colour, label=f"{side} foot")
    if simulation.other_forces.any():
        panel.plot(times, simulation.other_forces[:, 2], color=GREEN, label="other parts")
    sideways = np.linalg.norm(simulation.forces[..., :2].sum(axis=1), axis=1)
    panel.plot(times, sideways, color=GREY, linewidth=1, label="friction, both feet")
    panel.set(ylabel="Ground force\n(body weights)", ylim=(0, np.clip(1.05 * upward.max(), 1.2, MAX_BODY_WEIGHTS)))
