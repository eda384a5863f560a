"""The accuracy of a motion's estimated forces and torques, and which of them must be left empty as unknown."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from rallyflow.biomechanics.loads import Loads
from rallyflow.biomechanics.posture import Columns, Posture
from rallyflow.geometry.vectors import length
from rallyflow.motion.gaps import runs
from rallyflow.motion.inspection.findings import Finding, Grade
from rallyflow.motion.motion import Capture
from rallyflow.skeletons.joints import SIDES

TRUST = {
    Capture.MARKERS: "The motion is from markers. In walking, a foot's estimated force is good to about 0.07 body "
    "weights upward and 0.02 fore and aft, and a leg's torque to 0.15 N m/kg. In a run or a jump, allow "
    "three times that.",
    Capture.SEVERAL_CAMERAS: "The motion is from several cameras. In walking, a foot's estimated force is good to "
    "about 0.1 body weights, and a leg's torque to 0.3 N m/kg. No smaller difference between the sides is a finding.",
    Capture.ONE_CAMERA: "The motion is from one camera, which does not see depth. At best, a foot's force is good to "
    "0.15 body weights and a leg's torque to 0.3 N m/kg. No difference between the sides is a finding.",
    Capture.UNKNOWN: "The file does not say how it was captured. In walking, a leg's estimated torque is good to about "
    "0.15 N m/kg if that was by markers, and 0.3 if by cameras. In a run or a jump, allow three times that.",
}
"""By capture method, a sentence for users on the accuracy of estimated forces and torques, from the benchmarks."""
MEASURED = "Where a foot is on a plate, its force is measured, and each centimetre in a joint's place is 0.1 N m/kg."
ESTIMATED = "Without plates the free moment cannot be told, and is kept near zero."
EMPTY_HANDS = "A racket, or anything else that is held, counts as weightless."

SUSTAINED_S = 0.5
"""Seconds over which the residual force of inverse dynamics is averaged, so that noise cancels."""
NOISE_SHARE = 0.5
"""The share of its standard deviation that is taken off the mean residual force as noise, such as a sprint's."""
MAX_RESIDUAL = 0.35
"""The largest sustained residual force, in body weights. With more, something besides the floor bears the body."""
MAX_IMBALANCE_M = 0.15
"""The largest sustained distance in metres of the centre of mass from where the floor contacts could balance it."""
MAX_DEPARTURE_M = 0.06
"""The distance in metres from its smoothed path at which a joint counts as mistracked, so its limb has no torques."""
MARGIN_S = 0.1
"""Seconds before and after a mistracked frame for which a limb's torques are also left empty."""
ARM, LEG = ("shoulder", "elbow"), ("hip", "knee", "ankle", "ball")
GROUND_COLUMNS = (
    *("total_f", "other_f"),
    *(f"{side}_{start}" for side in SIDES for start in ("f", "cop_", *LEG)),
)
"""The name prefixes of the columns of forces.csv that depend on the ground reaction force."""


@dataclass(frozen=True)
class Untold:
    """A group of forces or torques that cannot be estimated in some frames and are left empty, with the reason."""

    columns: tuple[str, ...]
    """The name prefixes of the columns of forces.csv that are left empty for one reason."""
    frames: np.ndarray
    """(frames,) whether a group of forces or torques is left empty in each frame."""
    what: str
    why: str

    def sentence(self, time: np.ndarray, most: int = 3) -> str:
        spans = [f"from {time[frames[0]]:.2f} to {time[frames[-1]]:.2f} s" for frames in runs(self.frames)]
        when = ", ".join(spans[:most]) + (f" and {len(spans) - most} more times" if len(spans) > most else "")
        return f"{self.what} are left empty{'' if self.frames.all() else f' {when}'}: {self.why}."


def trust_in(loads: Loads) -> list[str]:
    """Sentences for the user on the accuracy of a motion's ground forces and joint torques."""
    return [TRUST[loads.posture.source.capture], MEASURED if loads.is_measured.any() else ESTIMATED, EMPTY_HANDS]


def find_untold(loads: Loads, findings: Iterable[Finding]) -> list[Untold]:
    """The groups of a motion's forces and torques that cannot be estimated, given its inspection's `findings`."""
    untold = [*_unborne(loads, findings), *_unfollowed(loads.posture)]
    return [each for each in untold if each.frames.any()]


def without_untold(columns: Columns, untold: Iterable[Untold]) -> Columns:
    """The columns of forces.csv, with NaN in the frames where a force or torque cannot be estimated."""
    for each in untold:
        columns = {
            name: np.where(each.frames & name.startswith(each.columns), np.nan, values)
            for name, values in columns.items()
        }
    return columns


def _unborne(loads: Loads, findings: Iterable[Finding]) -> Iterator[Untold]:
    """The estimated ground forces and leg torques to leave empty, where the floor alone cannot explain the motion."""
    posture, what = loads.posture, "The ground's forces and the legs' torques"
    is_estimated = (~loads.is_measured & (loads.feet[..., 2] > 0)).any(axis=1) | ~loads.is_measured.any(axis=1)
    outside = np.zeros(len(is_estimated), bool)
    for finding in (finding for finding in findings if finding.grade is Grade.OUTSIDE and finding.kind == "furniture"):
        outside = (posture.time >= finding.start_s) & (posture.time <= finding.end_s)
        yield Untold(GROUND_COLUMNS, outside & is_estimated, what, finding.what)
    width = max(round(SUSTAINED_S * posture.fps), 1)
    mean, square = (uniform_filter1d(loads.residual() ** power, width, axis=0) for power in (1, 2))
    residual = np.maximum(np.abs(mean) - NOISE_SHARE * np.sqrt(np.abs(square - mean**2)), 0)
    lacks = (length(residual[:, :3]) > MAX_RESIDUAL) | (length(residual[:, 3:5]) > MAX_IMBALANCE_M)
    why = "a level floor cannot carry this motion, so something else bears the body or the poses are wrong"
    yield Untold(GROUND_COLUMNS, maximum_filter1d(lacks, width // 2 + 1) & is_estimated & ~outside, what, why)


def _unfollowed(posture: Posture) -> Iterator[Untold]:
    """The joint torques to leave empty, in limbs that moved faster than the capture could track."""
    limbs = {"arm": (ARM, ("elbow", "wrist")), "leg": (LEG, ("knee", "ankle"))}
    if posture.source.capture is Capture.ONE_CAMERA:
        columns = tuple(f"{side}_{joint}" for side in SIDES for joint in ARM)
        why = "one camera does not follow an arm's depth and speed"
        yield Untold(columns, np.ones(len(posture.source), bool), "The arms' torques", why)
        del limbs["arm"]
    for side in SIDES:
        for limb, (joints, parts) in limbs.items():
            names = [f"{side}_{part}" for part in parts]
            departure = np.max([length(posture.source.joint(name) - posture.points[name]) for name in names], axis=0)
            frames = maximum_filter1d(departure > MAX_DEPARTURE_M, 2 * round(MARGIN_S * posture.fps) + 1)
            why = f"it leaps by up to {100 * departure.max():.0f} cm from a smooth path, so the capture lost it"
            yield Untold(tuple(f"{side}_{joint}" for joint in joints), frames, f"The {side} {limb}'s torques", why)
