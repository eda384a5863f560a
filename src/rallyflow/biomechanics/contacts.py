"""The points of a body that may touch the floor, and each one's contact confidence in each frame."""

from dataclasses import dataclass

import numpy as np

from rallyflow.biomechanics.posture import Posture
from rallyflow.biomechanics.smoothing import rate, resampled
from rallyflow.geometry.vectors import X_AXIS, Y_AXIS, Z_AXIS, length, smoothstep, unit
from rallyflow.motion.contacts import FLESH_M
from rallyflow.skeletons.joints import SIDES, part_of

TOES_SHARE = 0.055
"""The distance from the ball of the foot forward to where the toes bear weight, in leg lengths."""
HALF_WIDTHS_M = {"heel": 0.025, "ball": 0.045}
"""Half the width in metres of a sole's weight-bearing area, at the heel and at the ball of the foot."""
LIFTED_M = 0.06
"""The height in metres above the best-planted contact point at which a point of the body bears no weight."""
LIFTED_M_S = 1.5
"""The speed in m/s, above that of the best-planted contact point, at which a point of the body bears no weight."""
ALOFT_M = 0.2
"""The height in metres above the body's lowest point at which no point bears weight, even if it is the slowest."""
SHARPNESS = 2.3
"""The exponent by which a point's confidence of floor contact falls as it rises or moves faster."""
SETTLE_S = 0.023
"""Seconds from a foot's landing until it can bear the weight."""
GIRTH_M = 0.05
"""Metres added to the flesh under a joint when testing for floor contact, to allow for a hand or a large person."""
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
    """For each point of floor contact, its body segment, named by that segment's proximal joint."""
    points: np.ndarray
    """(frames, points, 3) the places on the floor under the contact points, in metres."""
    sureness: np.ndarray
    """(frames, points) each point's confidence of floor contact: 0 if it bears nothing, and 1 for a frame's best."""
    clearance: np.ndarray
    """(frames,) the height in metres of the body's lowest contact point above the floor."""

    def of_foot(self, side: str) -> np.ndarray:
        """(points,) whether each point of floor contact belongs to the foot of this side."""
        return np.array(self.segments) == f"{side}_ankle"


def find_contacts(posture: Posture) -> Contacts:
    """A body's points of floor contact, each with a confidence relative to the others: no smoothed foot is still."""
    paths = [(f"{side}_ankle", path) for side in SIDES for path in _sole(posture, side)]
    for joint, segment in OTHER_SUPPORTS.items():
        paths.append((segment, posture.points[joint] - (FLESH_M[part_of(joint)] + GIRTH_M) * Z_AXIS))
    points = np.stack([path for _, path in paths], axis=1)
    heights = np.maximum(points[..., 2] - posture.floor[:, None], 0)
    doubt = np.hypot(heights / LIFTED_M, length(rate(points, posture.fps) - posture.belt) / LIFTED_M_S)
    # Weight comes onto a foot only once it has settled, whichever of its points then bears it.
    earlier, segments = resampled(doubt, posture.time, posture.time - SETTLE_S), np.array([name for name, _ in paths])
    doubt = np.maximum(doubt, np.transpose([earlier[:, segments == name].min(axis=1) for name in segments]))
    doubt[heights - heights.min(axis=1, keepdims=True) > ALOFT_M] = np.inf
    sureness = (1 - smoothstep(doubt - doubt.min(axis=1, keepdims=True), 0, 1)) ** SHARPNESS
    points[..., 2] = posture.floor[:, None]
    return Contacts(tuple(segments.tolist()), points, sureness, heights.min(axis=1))


def _sole(posture: Posture, side: str) -> list[np.ndarray]:
    """The (frames, 3) paths in metres of a sole's five contact points: both edges of heel and ball, and the toes."""
    foot, ball = posture.orientations[f"{side}_ankle"], posture.points[f"{side}_ball"]
    left, toes_m = foot.apply(Y_AXIS), TOES_SHARE * posture.leg_m
    room = np.clip((ball[:, 2] - posture.floor)[:, None] / toes_m, 0, 1)
    drop = np.clip(-foot.apply(X_AXIS)[:, 2:], -1, room)
    toes = ball + toes_m * (np.sqrt(1 - drop**2) * unit(np.cross(left, Z_AXIS)) - drop * Z_AXIS)
    edges = [(part, sign * half_m) for part, half_m in HALF_WIDTHS_M.items() for sign in (1, -1)]
    return [*(posture.points[f"{side}_{part}"] + offset * left for part, offset in edges), toes]
