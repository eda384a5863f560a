"""The plausibility paper's own set-up on Human3.6M's motion capture: in full, and shortened with its code's ways."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from benchmarks.registry import Folders, Rows, table
from benchmarks.search.departures import DEPARTURES, HIGHER_FOOT, on_the_higher_foot, replayed, short_search
from docs.generate import Row
from rallyflow.motion.cleaning import clean_motion
from rallyflow.motion.ground import find_ground
from rallyflow.motion.reading import read_motion
from rallyflow.physics.metrics import measure
from rallyflow.physics.presets import cleaning_for
from rallyflow.physics.reference import Reference
from rallyflow.physics.retarget import retarget
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.simulation import Simulation
from rallyflow.physics.trajectory_optimisation import optimise

PUBLISHED = PhysicsSettings(preset="paper", body="paper")
AUTHORS_MARGIN = PhysicsSettings(hull_margin_m=0.1)
"""The settings under which PSD has the margin around the feet that the authors' code has."""
RAISED_M = 0.005
"""Metres by which the start of a replay in open loop differs from that of its search."""
HEADER = ("mean CD, mm", "median", "PSD", "with the authors' margin", "falls")


def references(folders: Folders, pattern: str = "*") -> dict[str, Reference]:
    """By name, the references of the published set-up for the motion capture whose files' names match the pattern."""
    return {path.stem: _reference(path) for path in sorted(folders.data.glob(f"h36m/mocap/{pattern}.npy"))}


@table(cpu_minutes=25, only_when_named=True)
def departures(folders: Folders) -> Rows:
    """A short search of S9's ten actions, with each way of the authors' code put back alone, and then all of them."""
    yield "put back", *HEADER
    actions = list(references(folders, "S9_*").values())
    for title, names in {"nothing": [], **{name: [name] for name in DEPARTURES}, "all six": DEPARTURES}.items():
        started = list(map(on_the_higher_foot, actions)) if HIGHER_FOOT in names else actions
        with short_search(names):
            simulations = [optimise(reference, PUBLISHED) for reference in started]
        yield title, *_summary(started, simulations)
        if not names:
            replays = [replayed(*run, RAISED_M) for run in zip(actions, simulations, strict=True)]
            yield "scored on a replay that starts 5 mm higher", *_summary(actions, replays)


def _reference(path: Path) -> Reference:
    source = read_motion(path, fps=50)
    return retarget(clean_motion(source, cleaning_for(PUBLISHED)), find_ground(source), PUBLISHED)


def _summary(followed: Iterable[Reference], simulations: Sequence[Simulation]) -> Row:
    """The cells under `HEADER` for these references and their simulations."""
    scores = pd.DataFrame(
        measure(*run, PUBLISHED) | {"lenient": measure(*run, AUTHORS_MARGIN)["psd"]}
        for run in zip(followed, simulations, strict=True)
    )
    figures = scores.cd_mm.mean(), scores.cd_mm.median(), scores.psd.mean(), scores.lenient.mean()
    return *(f"{figure:.0f}" for figure in figures), f"{scores.fell.sum()} of {len(scores)}"
