"""How a motion is simulated for a table of methods: on the standard body, in windows of one length.

A motion's own CD grows with its length and its body's size, and depends on its toes. The protocol's CD does not.
"""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from rallyflow.motion.cleaning import clean_motion, resample
from rallyflow.motion.ground import find_ground
from rallyflow.motion.inspection.checks import inspect_motion
from rallyflow.motion.motion import Motion
from rallyflow.motion.settings import FPS, CleaningSettings
from rallyflow.motion.standard import ANKLES, standard_body
from rallyflow.physics.metrics import loaded_foot_speed, measure
from rallyflow.physics.retarget import retarget
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.trajectory_optimisation import optimise
from rallyflow.physics.vigour import vigour
from rallyflow.progress import progress, unwatched

WINDOW_FRAMES = 50
"""The frames in each window that is simulated for a table of methods: 2 s, enough for a leaning body to fall."""
SPARE_FRAMES = 5
"""The most frames of a motion that may go unscored, rather than be given one more window."""
SIMULATED = ("cd_mm", "psd_pct", "footskate_pct", "penetration_mm")
"""The names of the scores of a window's simulation that go into the table of methods."""


def protocol_scores(
    source: Motion, settings: PhysicsSettings, seed: int = 0, threads: int = 1, checkpoints: Path | None = None
) -> dict[str, float]:
    """A motion's scores for the table of methods: the means over its windows, each simulated alone under `fast`."""
    settings = PhysicsSettings(iterations=settings.iterations, population=settings.population)
    windows, scores = windows_of(source), []
    for window in progress(windows, "Simulating", len(windows), unit="window"):
        with unwatched():
            scores.append(_score(window, settings, seed, threads, checkpoints))
    return {key: float(np.mean([each[key] for each in scores])) for key in scores[0]}


def windows_of(source: Motion) -> list[Motion]:
    """The fewest windows that cover a motion at 25 fps, evenly overlapping. A shorter motion is its own window."""
    motion = resample(source)
    count = max(1, math.ceil((len(motion) - SPARE_FRAMES) / WINDOW_FRAMES))
    firsts = np.linspace(0, max(0, len(motion) - WINDOW_FRAMES), count).round().astype(int)
    return [replace(motion, positions=motion.positions[first : first + WINDOW_FRAMES]) for first in firsts]


def _score(
    window: Motion, settings: PhysicsSettings, seed: int, threads: int, checkpoints: Path | None
) -> dict[str, float]:
    """The scores of one window on the standard body. Any toe joints are not simulated, but count in the sliding."""
    body = standard_body(window)
    ground = find_ground(body)
    reference, with_toes = (
        retarget(clean_motion(each, CleaningSettings()), ground, settings)
        for each in (body, standard_body(window, with_toes=True))
    )
    simulation = optimise(reference, settings, seed, threads, checkpoints)
    scores, inspection = measure(reference, simulation, settings), inspect_motion(body, ground)
    return {key: scores[key] for key in SIMULATED} | {
        "slide_mm_s": 1000 * loaded_foot_speed(with_toes, simulation).mean(),
        f"{ANKLES}slide_mm_s": scores["slide_mm_s"],
        "skate_pct": inspection.skate_pct,
        "balanced_pct": inspection.balanced_pct,
        "vigour": vigour(reference.com).mean(),
        "window_s": len(window) / FPS,
    }
