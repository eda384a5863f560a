"""Signs that something other than the floor bears the body: a seat, a handhold, or a rest for a foot."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rallyflow.geometry.vectors import length, unit
from rallyflow.motion.gaps import runs
from rallyflow.motion.inspection.findings import Finding, Grade, spoken
from rallyflow.motion.inspection.stance import FPS, REACH_M, SUPPORT_RADIUS_M, Stance
from rallyflow.skeletons.joints import both_sides

SEATED_M_S = 0.15
"""The speed in m/s under which a pelvis counts as resting on a seat."""
SEATED_THIGH = 0.7
"""The largest sine of a thigh's slope in a seated person. Even on a high stool it is within 45 degrees of level."""
SEAT_M = 0.2
"""The height in metres of the lowest seat that is not the floor."""
SEATED_S = 0.3
"""The least seconds at rest on a seat that count as sitting: as brief as in a fast sit-to-stand test."""
SEATED_BEHIND_M = 0.03
"""The metres by which a resting body's centre of mass must be behind its heels to need a seat, unlike a squat."""
GRIP_M_S = 0.25
"""The speed in m/s under which a wrist is still enough for its hand to be gripping something."""
GRIP_S = 0.4
"""The least seconds for which a gripping hand stays put: longer than a swinging arm stays in one place."""
GRIP_TRAVEL = 3.0
"""How many times further than a still, raised hand the hips must move, for that hand to be gripping something."""
HANGING_RATIO = 1.5
"""How many times faster than a raised hand the hips must move, for a body to count as hanging from it."""
PROP_M_S = 0.1
"""The speed in m/s under which a hand or a foot may be resting on something."""
ARM_OUT_M = 0.33
"""The horizontal distance in metres from the centre of mass beyond which a still hand may be leaning on something."""
PROP_SHARE = 0.6
"""The share of a finding's frames in which a hand or a raised foot must seem to support the body to explain it."""


def seats(stance: Stance) -> Iterator[Finding]:
    motion, hips = stance.motion, stance.columns("hip")
    thighs = unit(motion.middle("hip") - motion.middle("knee"))
    ahead = np.vecdot(motion.positions - stance.com[:, None], stance.forward[:, None])
    behind = np.where(stance.low, ahead, np.inf).min(axis=1) - SUPPORT_RADIUS_M
    rests = length(stance.velocities[:, hips].mean(axis=1)) < SEATED_M_S
    raised = stance.undersides[:, hips].min(axis=1) - stance.lowest > SEAT_M
    seated = rests & raised & (thighs[:, 2] < SEATED_THIGH) & (behind > SEATED_BEHIND_M)
    # At either end of the motion, part of the rest has been cut off.
    needed = [(run, SEATED_S / (2 if run.start == 0 or run.stop == len(motion) else 1)) for run in runs(seated)]
    if held := [run for run, seconds in needed if len(run) >= seconds * FPS]:
        yield Finding.during(motion, held[0], "furniture", Grade.OUTSIDE, "the person seems to sit on furniture")


def excused_by_grip(stance: Stance, finding: Finding) -> Finding:
    """A plausibility finding, regraded as out of scope if a hand then seemed to grip something that bore the body."""
    hips = stance.motion.middle("hip")
    times = stance.motion.start_s + np.arange(len(hips)) / FPS
    for column in stance.columns("wrist"):
        raised = stance.motion.positions[:, column, 2] > np.maximum(hips[:, 2], stance.lowest + 2 * REACH_M)
        for grip in runs((stance.unrest[:, column] < GRIP_M_S) & raised):
            hand, body = (length(np.ptp(path[grip], axis=0)) for path in (stance.motion.positions[:, column], hips))
            overlap_s = min(times[grip[-1]], finding.end_s) - max(times[grip[0]], finding.start_s)
            if overlap_s >= GRIP_S and body > max(REACH_M, GRIP_TRAVEL * hand):
                what = (
                    f"the {spoken(stance.motion.joints[column])} seems to hold on to something, such as a bar or a rail"
                )
                wrist = (stance.motion.joints[column],)
                return replace(finding, kind="furniture", grade=Grade.OUTSIDE, what=what, joints=wrist)
    if finding.end_s - finding.start_s >= GRIP_S and _hangs(
        stance, (times >= finding.start_s) & (times <= finding.end_s)
    ):
        what = "the body seems to hang by its hands"
        return replace(finding, kind="furniture", grade=Grade.OUTSIDE, what=what, joints=both_sides("wrist"))
    return finding


def _hangs(stance: Stance, frames: np.ndarray) -> bool:
    """Whether a body hangs by a hand in these frames: one is mostly above the neck, and much slower than the hips."""
    wrists, speeds = stance.columns("wrist"), length(stance.velocities[frames])
    overhead = stance.motion.positions[frames][:, wrists, 2] > stance.motion.joint("thorax")[frames, 2:]
    holds = HANGING_RATIO * speeds[:, wrists] < speeds[:, stance.columns("hip")]
    return bool((overhead & holds).any(axis=1).mean() > PROP_SHARE)


def prop(stance: Stance, frames: range, toward: np.ndarray) -> Finding | None:
    """The finding that a raised hand or foot rests on something and holds up a body falling `toward` (2,); or None."""
    for column in stance.columns("ankle", "wrist"):
        name = stance.motion.joints[column]
        ahead = (stance.motion.positions[frames, column, :2] - stance.com[frames, :2]) @ toward
        helps = np.abs(ahead) > ARM_OUT_M if name.endswith("wrist") else ahead > REACH_M
        if np.mean(helps & (stance.unrest[frames, column] < PROP_M_S) & ~stance.low[frames, column]) > PROP_SHARE:
            what = f"the {spoken(name)} seems to rest on something above the floor, such as furniture or a wall"
            return Finding.during(stance.motion, frames, "furniture", Grade.OUTSIDE, what, (name,))
    return None
