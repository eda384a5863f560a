"""Verdicts on real motion, on faults that are put into it, and on motion in a camera's frame."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cells import share
from benchmarks.motions import H36M_FPS, UPRIGHT, USUAL_JOINTS, Metrics, h36m_arrays, real_motions, scores_of
from benchmarks.registry import Folders, Rows, table
from rallyflow.files import read_json
from rallyflow.geometry.vectors import degrees_between
from rallyflow.motion.inspection.findings import Finding, Grade
from rallyflow.motion.motion import Motion
from rallyflow.motion.reading import read_motion
from rallyflow.physics.screening import decide
from rallyflow.physics.verdicts import IMPLAUSIBLE, OUTSIDE, PLAUSIBLE
from rallyflow.synthetic.faults import FAULTS, TARGET_FAULTS, corrupt, span_s

HELD_OUT = (
    *("S11", "cmu_06", "cmu_13", "cmu_16", "mass_", "perfume", "sfu_", "rajagopal_walk", "subject01", "btk_"),
    *("jgacosta", "lvargas", "jsgiraldo", "jsguevara", "secheverri", "jpmoreno", "jpcardona"),
)
"""The first letters of the names of the motions whose people had no part in choosing the checks' limits."""
WRONG_SPEEDS = ("speed up", "slow down")
TIME_TOLERANCE_S = 0.25
"""A reason has the right time if it begins within this many seconds of the span in which the fault acts."""
WINDOW_FRAMES = 100
"""The frames of a window of the lifter's training motion: 4 s."""
LIFTING_JOINTS = (
    *("pelvis", "right_hip", "right_knee", "right_ankle", "left_hip", "left_knee", "left_ankle", "thorax", "head"),
    *("left_shoulder", "left_elbow", "left_wrist", "right_shoulder", "right_elbow", "right_wrist"),
)
UNEVEN_SUBJECTS = ("01", "03")
"""CMU's subjects on a playground and on uneven ground."""


@table(cpu_minutes=4)
def verdicts(folders: Folders) -> Rows:
    """How often the verdict is right, on real motion and on faults."""
    upright, floor = real_motions(folders.data, *UPRIGHT).items(), real_motions(folders.data, "floor").items()
    level, uneven = (
        [(name, _checked(motion)["verdict"]) for name, motion in _windows(folders.data, is_uneven)]
        for is_uneven in (False, True)
    )
    outcomes = {
        "Real upright motion is `plausible`": [(name, _is_plausible(motion)) for name, motion in upright],
        "Motion on the floor is `plausible`": [(name, _is_plausible(motion)) for name, motion in floor],
        "Eight faults are `implausible`, with the right reason and time": [
            (name, _is_caught(_judged, motion, fault)) for fault in TARGET_FAULTS for name, motion in upright
        ],
        "By the checks alone: so is 2.5 or 0.4 times the speed": [
            (name, _is_caught(_checked, motion, fault)) for fault in WRONG_SPEEDS for name, motion in upright
        ],
        "Real windows with no toes are wrongly `implausible`": [(name, each == IMPLAUSIBLE) for name, each in level],
        "The same on uneven ground": [(name, each == IMPLAUSIBLE) for name, each in uneven],
        "Uneven ground is `outside the method`": [(name, each == OUTSIDE) for name, each in uneven],
    }
    yield "", "held out", "tuned on"
    for claim, by_motion in outcomes.items():
        groups = ([held for name, held in by_motion if _is_held_out(name) == kind] for kind in (True, False))
        yield claim, *(share(group) if group else "" for group in groups)


@table(cpu_minutes=2)
def cameras(folders: Folders) -> Rows:
    """Verdicts and the vertical's error, for Human3.6M in its cameras' frames."""
    rigs, rows = read_json(folders.data / "h36m/cameras.json"), []
    for name, joints in h36m_arrays(folders.data).items():
        for camera in rigs[person := name.partition("_")[0]].values():
            rotation = np.array(camera["R"])
            motion = read_motion((joints[:, USUAL_JOINTS] - np.ravel(camera["T"])) @ rotation.T, fps=H36M_FPS)
            error = degrees_between(motion.from_file[2], rotation[:, 2])
            rows.append((person, _is_plausible(motion), error, error < motion.tilt_doubt_deg))
    yield (
        "17 joints in a camera's frame",
        "`plausible`",
        "the vertical's median error, degrees",
        "within its stated doubt",
    )
    for person, some in pd.DataFrame(rows, columns=["person", "plausible", "error", "covered"]).groupby("person"):
        yield person, share(some.plausible), f"{some.error.median():.1f}", share(some.covered)


def _is_held_out(name: str) -> bool:
    return name.rpartition("/")[2].startswith(HELD_OUT)


def _checked(motion: Motion) -> Metrics:
    """A motion's metrics by the checks alone."""
    return scores_of(motion, preset="checks")


def _judged(motion: Motion) -> Metrics:
    """A motion's metrics. One that the checks find faulty or outside the method is so whatever the simulation does."""
    checked = _checked(motion)
    return checked if checked["verdict"] in (IMPLAUSIBLE, OUTSIDE) else scores_of(motion)


def _is_plausible(motion: Motion) -> bool:
    return _judged(motion)["verdict"] == PLAUSIBLE


def _is_caught(judge: Callable[[Motion], Metrics], motion: Motion, fault: str) -> bool:
    """Whether a motion with this fault is `implausible`, for a reason of the fault's kind and time."""
    stored, (start, end) = judge(corrupt(motion, fault))["findings"], span_s(motion, fault)
    verdict, reasons = decide(
        [Finding(f["kind"], Grade(f["grade"]), f["start_s"], f["end_s"], f["what"]) for f in stored]
    )
    times = (reason.start_s for reason in reasons if reason.kind in FAULTS[fault].kinds)
    return verdict == IMPLAUSIBLE and any(start - TIME_TOLERANCE_S <= at <= end + TIME_TOLERANCE_S for at in times)


def _windows(data: Path, is_uneven: bool) -> Iterator[tuple[str, Motion]]:
    """Every window of the lifter's CMU and tennis motion, which has no toes, on level or on uneven ground."""
    for source, prefix in {"cmu": "cmu_", "tennis": ""}.items():
        for take, millimetres in np.load(data / f"lifting/{source}.npz").items():
            if take.startswith(UNEVEN_SUBJECTS) == is_uneven:
                for first in range(0, max(1, len(millimetres) - WINDOW_FRAMES + 1), WINDOW_FRAMES):
                    positions = millimetres[first : first + WINDOW_FRAMES].astype(float) / 1000
                    yield prefix + take, Motion(LIFTING_JOINTS, positions, 25.0)
