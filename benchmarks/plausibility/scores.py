"""CD and PSD on the plausibility paper's 20 sequences: of faults, of the paper's body, and of estimated poses."""

from collections.abc import Iterator

import pandas as pd

from benchmarks.cells import share
from benchmarks.motions import H36M_FPS, Metrics, h36m, h36m_single_views, h36m_views, scores_of
from benchmarks.registry import Folders, Rows, table
from rallyflow.motion.accuracy import corrected_errors, pose_errors
from rallyflow.motion.calibrated import motion_from_views
from rallyflow.motion.cleaning import clean_motion
from rallyflow.motion.contacts import foot_skate_pct, penetration_mm
from rallyflow.motion.ground import find_ground
from rallyflow.motion.motion import Motion
from rallyflow.motion.settings import CleaningSettings
from rallyflow.physics.metrics import measure
from rallyflow.physics.retarget import retarget
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.trajectory_optimisation import optimise
from rallyflow.synthetic.faults import corrupt

CD_RATIO = 1.5
"""A fault is told from its source by a CD this many times as large."""
PSD_DROP = 10
"""A fault is also told from its source by a PSD this many frames lower."""
METRICS = {
    "mpjpe_mm": ("MPJPE", ".1f"),
    "mpjpe_g_mm": ("MPJPE-G", ".1f"),
    "mpjpe_2d_px": ("MPJPE-2D", ".1f"),
    "footskate_pct": ("foot skate %", ".1f"),
    "penetration_mm": ("penetration mm", ".2f"),
    "cd_mm": ("CD mm", ".1f"),
    "psd": ("PSD", ".1f"),
}
"""The heading and the format of each of the metrics in the paper's Table 1."""
PUBLISHED = {
    "motion capture": ("GT 3D", (None, None, None, 0.0, 1.08, 33.7, 63.1)),
    "triangulated": ("Baseline", (55.6, 57.2, 12.0, 2.6, 0.26, 27.3, 70.6)),
    "lifted": ("PoseFormer", (42.5, 299.4, 10.6, 4.4, 0.30, 36.2, 64.8)),
    "corrected": ("NeuralPhysCap", (81.6, 439.6, 36.3, 29.7, 2.62, 29.6, 62.3)),
}
"""For each of our methods, the paper's method of the same kind, and its row of Table 1."""


@table(cpu_minutes=3)
def faults(folders: Folders) -> Rows:
    """CD and PSD of motion capture, with the paper's body, and with four gross faults."""
    motions = list(h36m(folders.data).values())
    sources = pd.DataFrame(map(scores_of, motions))
    yield "", "median CD, mm", "largest", "median PSD", "falls", "told from its source"
    yield "motion capture", *_summary(sources), ""
    yield "with `body: paper`", *_summary(pd.DataFrame(scores_of(motion, body="paper") for motion in motions)), ""
    for fault in ("lean", "glide", "float", "sway"):
        faulty = pd.DataFrame((scores_of(corrupt(each, fault)) for each in motions[::2]), index=sources.index[::2])
        is_told = (faulty.cd_mm > CD_RATIO * sources.cd_mm[::2]) | (faulty.psd <= sources.psd[::2] - PSD_DROP)
        yield fault, *_summary(faulty), share(is_told)


@table(cpu_minutes=3)
def paper(folders: Folders) -> Rows:
    """The paper's Table 1, with our methods beside theirs."""
    rows = (row for turn, name in enumerate(h36m(folders.data)) for row in _score_methods(folders, name, turn))
    means = pd.DataFrame(rows).groupby("method")[list(METRICS)].mean()
    headings, formats = zip(*METRICS.values(), strict=True)
    yield "method", *headings
    for method, (theirs, published) in PUBLISHED.items():
        for name, values in ((f"**{method}, ours**", means.loc[method]), (f"{theirs}, paper", published)):
            yield name, *("" if pd.isna(v) else format(v, spec) for v, spec in zip(values, formats, strict=True))


def _summary(scores: pd.DataFrame) -> tuple[str, ...]:
    return f"{scores.cd_mm.median():.1f}", f"{scores.cd_mm.max():.0f}", f"{scores.psd.median():.0f}", share(scores.fell)


def _score_methods(folders: Folders, sequence: str, turn: int) -> Iterator[Metrics]:
    """The scores of each of our methods on one sequence.

    `lifted` is from each camera alone, and `corrected` is the simulation that followed it. The CD and PSD of that need
    a simulation of the simulation, which is made for one camera a sequence, each in its turn.
    """
    truth = h36m(folders.data)[sequence]
    clean_truth = clean_motion(truth, CleaningSettings())
    yield {"method": "motion capture"} | _simulate(truth, clean_truth)[0]
    views, cameras = h36m_views(folders, sequence)
    motion = motion_from_views(views, cameras, fps=H36M_FPS)
    yield {"method": "triangulated"} | _simulate(motion, clean_truth)[0] | pose_errors(motion, truth, cameras)
    for index, files in enumerate(h36m_single_views(folders, sequence)):
        scores, simulated = _simulate(motion := motion_from_views(*files, fps=H36M_FPS), clean_truth)
        yield {"method": "lifted"} | scores | pose_errors(motion, truth, cameras)
        scores = _simulate(simulated, clean_truth)[0] if index == turn % 4 else {}
        scores |= {"footskate_pct": foot_skate_pct(simulated, clean_truth), "penetration_mm": penetration_mm(simulated)}
        errors = corrected_errors(simulated, motion, truth, cameras)
        yield {"method": "corrected"} | scores | {key.removeprefix("corrected_"): errors[key] for key in errors}


def _simulate(motion: Motion, clean_truth: Motion) -> tuple[Metrics, Motion]:
    """A motion's scores, and what the simulated body did."""
    settings = PhysicsSettings()
    reference = retarget(clean_motion(motion, CleaningSettings()), find_ground(motion), settings)
    simulation = optimise(reference, settings)
    return measure(reference, simulation, settings, clean_truth), simulation.motion
