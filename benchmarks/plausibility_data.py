"""The real motions that verdicts are measured on, and which of their people were kept out of choosing the limits."""

import csv
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from rallyflow.errors import RallyflowWarning
from rallyflow.motion.motion import Motion
from rallyflow.motion.reading import read_motion

UPRIGHT = ("h36m", "tennis", "athletic", "forces")
HELD_OUT = (
    *("S11", "cmu_06", "cmu_13", "cmu_16", "mass_", "perfume", "sfu_", "rajagopal_walk", "subject01", "btk_"),
    *("jgacosta", "lvargas", "jsgiraldo", "jsguevara", "secheverri", "jpmoreno", "jpcardona"),
)
"""How the names of their motions begin."""
CLOCK_STARTS_S = {"forces/rajagopal_run_treadmill.trc": 0.23}
"""Of a file whose window is given on its own clock."""
WINDOW_FRAMES = 100
LIFTING_JOINTS = (
    *("pelvis", "right_hip", "right_knee", "right_ankle", "left_hip", "left_knee", "left_ankle", "thorax", "head"),
    *("left_shoulder", "left_elbow", "left_wrist", "right_shoulder", "right_elbow", "right_wrist"),
)
UNEVEN_SUBJECTS = ("01", "03")
"""CMU's subjects on a playground and on uneven ground."""
NUDGE_M = 1e-4
"""Far less than any capture resolves."""


def is_held_out(name: str) -> bool:
    return name.partition("/")[2].startswith(HELD_OUT)


def nudged(motion: Motion, seed: int) -> Motion:
    """The motion with a trace of noise, but for seed 0. `fast` draws nothing at random, so this shows its luck."""
    noise = np.random.default_rng(seed).normal(0, NUDGE_M, motion.positions.shape)
    return replace(motion, positions=motion.positions + noise) if seed else motion


def real_motions(data: Path) -> dict[str, Motion]:
    """By `folder/name`: the paper's 20 of Human3.6M, and the windows of `movements` that its SOURCES.tsv gives."""
    with warnings.catch_warnings(action="ignore", category=RallyflowWarning):
        h36m = {f"h36m/{path.stem}": read_motion(path, fps=50) for path in sorted(data.glob("h36m/mocap/*.npy"))}
        return h36m | dict(_movements(data / "movements"))


def lifting_windows(data: Path) -> dict[str, Motion]:
    """Every 4 s of the CMU and tennis motion in `lifting`, which has 25 fps and no toes."""
    windows = {}
    for source in ("cmu", "tennis"):
        for take, millimetres in np.load(data / "lifting" / f"{source}.npz").items():
            name = f"tennis/{take}"
            if source == "cmu":
                name = f"{'uneven' if take.startswith(UNEVEN_SUBJECTS) else 'athletic'}/cmu_{take}"
            for first in range(0, max(1, len(millimetres) - WINDOW_FRAMES + 1), WINDOW_FRAMES):
                positions = millimetres[first : first + WINDOW_FRAMES].astype(float) / 1000
                windows[f"{name} at {first // 25} s"] = Motion(LIFTING_JOINTS, positions, 25.0, first / 25)
    return windows


def _movements(folder: Path) -> Iterator[tuple[str, Motion]]:
    with (folder / "SOURCES.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    for row in rows:
        name = row["file"]
        if not (name.endswith(".mot") or name.startswith("formats")):
            start, end = (float(row[edge]) - CLOCK_STARTS_S.get(name, 0) for edge in ("start", "end"))
            units = 0.0254 if "inches" in row["description"] else None
            yield name.rpartition(".")[0], read_motion(folder / name, units=units, start=start, end=end)
