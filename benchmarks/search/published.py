"""The plausibility paper's own set-up on Human3.6M: in full, and shortened with the ways of its authors' code."""

import os
from collections.abc import Collection, Iterable, Sequence

import pandas as pd

from benchmarks.cells import share
from benchmarks.motions import H36M_FPS, h36m, h36m_single_views, h36m_views
from benchmarks.registry import Folders, Rows, table
from benchmarks.search.departures import DEPARTURES, HIGHER_FOOT, on_the_higher_foot, replayed, short_search
from docs.generate import Row
from rallyflow.comparison.in_memory import reference_of
from rallyflow.motion.calibrated import motion_from_views
from rallyflow.motion.motion import Motion
from rallyflow.physics.metrics import measure
from rallyflow.physics.reference import Reference
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.simulation import Simulation
from rallyflow.physics.simulator_choice import choose_simulator
from rallyflow.physics.trajectory_optimisation import optimise, optimise_together

PUBLISHED = PhysicsSettings(preset="paper", body="paper")
AUTHORS_MARGIN = PhysicsSettings(hull_margin_m=0.1)
"""The settings under which PSD has the margin around the feet that the authors' code has."""
RAISED_M = 0.005
"""Metres by which the start of a replay in open loop differs from that of its search."""
HEADER = ("mean CD, mm", "median", "PSD", "with the authors' margin", "falls")


@table(cpu_minutes=25, only_when_named=True)
def departures(folders: Folders) -> Rows:
    """A short search of S9's ten actions, with each way of the authors' code put back alone, and then all of them."""
    trials: dict[str, Collection[str]] = {"nothing": [], **{name: [name] for name in DEPARTURES}, "all six": DEPARTURES}
    yield "put back", *HEADER
    actions = [reference_of(each, PUBLISHED) for name, each in h36m(folders.data).items() if name.startswith("S9_")]
    for title, names in trials.items():
        started = list(map(on_the_higher_foot, actions)) if HIGHER_FOOT in names else actions
        with short_search(names):
            simulations = [optimise(reference, PUBLISHED) for reference in started]
        yield title, *_summary(_scores(started, simulations))
        if not names:
            replays = [replayed(*run, RAISED_M) for run in zip(actions, simulations, strict=True)]
            yield "scored on a replay that starts 5 mm higher", *_summary(_scores(actions, replays))


@table(cpu_minutes=2400, only_when_named=True)
def in_full(folders: Folders) -> Rows:
    """The paper's Tables 1 and 2 by its whole search, on a GPU if there is one. A stopped run resumes."""
    motions = {(method, name): each for name in h36m(folders.data) for method, each in _methods(folders, name).items()}
    settings = PUBLISHED.model_copy(update={"simulator": choose_simulator(PUBLISHED, "auto", len(motions))})
    references = [reference_of(motion, settings) for motion in motions.values()]
    checkpoints = [folders.work / "in_full" / " ".join(key) for key in motions]
    scores = _scores(references, optimise_together(references, settings, 0, os.cpu_count() or 1, checkpoints, "auto"))
    scores[["method", "action"]] = [(method, name.split("_")[1]) for method, name in motions]
    by_action = scores.pivot_table("lenient", "method", "action")
    yield "", *HEADER, *by_action.columns
    for method, rows in scores.groupby("method", sort=False):
        yield method, *_summary(rows), *(f"{psd:.0f}" for psd in by_action.loc[method])


def _methods(folders: Folders, sequence: str) -> dict[str, Motion]:
    """A Human3.6M sequence as motion capture, triangulated from its four cameras, and lifted from the first."""
    return {
        "motion capture": h36m(folders.data)[sequence],
        "triangulated": motion_from_views(*h36m_views(folders, sequence), fps=H36M_FPS),
        "lifted": motion_from_views(*next(h36m_single_views(folders, sequence)), fps=H36M_FPS),
    }


def _scores(references: Iterable[Reference], simulations: Sequence[Simulation]) -> pd.DataFrame:
    """Each simulation's metrics, and as `lenient` its PSD with the authors' margin."""
    return pd.DataFrame(
        measure(*run, PUBLISHED) | {"lenient": measure(*run, AUTHORS_MARGIN)["psd"]}
        for run in zip(references, simulations, strict=True)
    )


def _summary(scores: pd.DataFrame) -> Row:
    """The cells under `HEADER` for some simulations' scores."""
    figures = scores.cd_mm.mean(), scores.cd_mm.median(), scores.psd.mean(), scores.lenient.mean()
    return *(f"{figure:.0f}" for figure in figures), share(scores.fell)
