"""The points at which the floor may push on the subject, and how surely each touches it."""

from dataclasses import dataclass

import numpy as np

from rallyflow.biomechanics.posture import Posture
from rallyflow.biomechanics.smoothing import rate, resampled
from rallyflow.geometry.vectors import X_AXIS, Y_AXIS, Z_AXIS, length, smoothstep, unit
from rallyflow.motion.contacts import FLESH_M
from rallyflow.skeletons.joints import SIDES, part_of

TOES_SHARE = 0.055
"""How far ahead of the ball the toes bear weight, in lengths of the leg."""
HALF_WIDTHS_M = {"heel": 0.025, "ball": 0.045}
"""Metres from the middle of the sole to the furthest that it bears weight on either side, at the heel and the ball."""
LIFTED_M = 0.06
"""A contact point that is this many metres higher than the one that is most surely down bears nothing."""
LIFTED_M_S = 1.5
"""A contact point that is this many m/s faster over the floor than the one most surely down bears nothing."""
SHARPNESS = 2.3
"""The power by which a point's sureness falls off towards `LIFTED_M` and `LIFTED_M_S`."""
SETTLE_S = 0.023
"""Seconds from a foot's landing until it can bear the weight."""
GIRTH_M = 0.05
"""Metres that a hand, or the flesh of a large person, may reach further under its joint than `FLESH_M`."""
OTHER_SUPPORTS = {
    "head": "thorax",
    "thorax": "spine",
    **{f"{side}_shoulder": "spine" for side in SIDES},
    **{f"{side}_elbow": f"{side}_shoulder" for side in SIDES},
    **{f"{side}_wrist": f"{side}_elbow" for side in SIDES},
    **{f"{side}_hip": "pelvis" for side in SIDES},
    **{f"{side}_knee": f"{side}_hip" for side in SIDES},
}
"""The joints besides the feet that can rest on the floor, each with the segment that the floor then pushes on."""


@dataclass(frozen=True)
class Contacts:
    segments: tuple[str, ...]
    """For each contact point, the joint that its segment hangs from."""
    points: np.ndarray
    """(frames, points, 3) the places on the floor under the contact points, in metres."""
    sureness: np.ndarray
    """(frames, points) how surely each point is down: from 0 for one that bears nothing, to 1 for the surest."""
    clearance: np.ndarray
    """(frames,) metres from the floor up to the lowest point."""

    def of_foot(self, side: str) -> np.ndarray:
        """(points,) whether each contact point is on this foot."""
        return np.array(self.segments) == f"{side}_ankle"


def find_contacts(posture: Posture) -> Contacts:
    """The points at which the floor may push. They are compared with each other, as no smoothed foot is quite still."""
    paths = [(f"{side}_ankle", path) for side in SIDES for path in _sole(posture, side)]
    for joint, segment in OTHER_SUPPORTS.items():
        paths.append((segment, posture.points[joint] - (FLESH_M[part_of(joint)] + GIRTH_M) * Z_AXIS))
    points = np.stack([path for _, path in paths], axis=1)
    heights = np.maximum(points[..., 2] - posture.floor[:, None], 0)
    doubt = np.hypot(heights / LIFTED_M, length(rate(points, posture.fps) - posture.belt) / LIFTED_M_S)
    # Weight comes onto a foot only once it has settled, whichever of its points then bears it.
    earlier, segments = resampled(doubt, posture.time, posture.time - SETTLE_S), np.array([name for name, _ in paths])
    doubt = np.maximum(doubt, np.transpose([earlier[:, segments == name].min(axis=1) for name in segments]))
    sureness = (1 - smoothstep(doubt - doubt.min(axis=1, keepdims=True), 0, 1)) ** SHARPNESS
    points[..., 2] = posture.floor[:, None]
    return Contacts(tuple(segments.tolist()), points, sureness, heights.min(axis=1))


def _sole(posture: Posture, side: str) -> list[np.ndarray]:
    """The (frames, 3) paths of both edges of the heel and of the ball, and of the toes, which bend up on the floor."""
    foot, ball = posture.orientations[f"{side}_ankle"], posture.points[f"{side}_ball"]
    left, toes_m = foot.apply(Y_AXIS), TOES_SHARE * posture.leg_m
    room = np.clip((ball[:, 2] - posture.floor)[:, None] / toes_m, 0, 1)
    drop = np.clip(-foot.apply(X_AXIS)[:, 2:], -1, room)
    toes = ball + toes_m * (np.sqrt(1 - drop**2) * unit(np.cross(left, Z_AXIS)) - drop * Z_AXIS)
    edges = [(part, sign * half_m) for part, half_m in HALF_WIDTHS_M.items() for sign in (1, -1)]
    return [*(posture.points[f"{side}_{part}"] + offset * left for part, offset in edges), toes]
