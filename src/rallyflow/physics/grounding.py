"""A first guess at the servos' targets: the reference, with its feet put on the floor or clear of it.

Even in good motion capture a planted foot is a centimetre or two off the floor, and a swinging one brushes it. The
search would spend most of its budget on that. Only motor targets are changed here, never what they are scored against.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d
from scipy.spatial.transform import Rotation

from rallyflow.geometry.vectors import length, smoothstep
from rallyflow.physics.body import FORWARD, UP, Body
from rallyflow.physics.limbs import limb_orientations, pitch
from rallyflow.skeletons.joints import SIDES

MAX_SHIFT_M = 0.04
"""The most metres by which the servos' targets lower a foot or the pelvis. A foot is lifted by up to twice this."""
CLEARANCE_M = 0.05
"""The height in metres at which a swinging foot is aimed. At 3.5 cm a jogger sometimes trips."""
FOOT_SMOOTHING_FRAMES = 0.8
"""Standard deviation in frames of the Gaussian filter over a foot's correction, so that the servos can follow it."""
PELVIS_HOLD_FRAMES = 5
"""The width in frames of the maximum filter over the pelvis's drop, which keeps smoothing from undoing the drop."""
PELVIS_SMOOTHING_FRAMES = 2
"""Standard deviation in frames of the Gaussian filter over the pelvis's drop. The trunk follows slower than a foot."""
MAX_EXTENSION = 0.998
"""The share of its length to which a leg is stretched before the pelvis is lowered to meet the foot."""
MAX_TOE_BEND = np.radians(70)
"""The most that toes bend upwards, in radians."""
TOES_LEVEL_M = (0.05, 0.12)
"""Two heights of the ball of the foot in metres: toes lie level under the first, and are straight from the second."""


class _Leg(NamedTuple):
    """A leg's bones and its wanted reach, as (frames, 3) vectors in metres."""

    thigh: np.ndarray
    shin: np.ndarray
    reach: np.ndarray
    """The vector from the hip to where the ankle is to be."""

    def shortfall(self) -> np.ndarray:
        """(frames, 1) metres by which the leg is too short to reach its ankle's place."""
        longest = MAX_EXTENSION * (length(self.thigh, keepdims=True) + length(self.shin, keepdims=True))
        return length(self.reach, keepdims=True) - longest


def ground_feet(
    body: Body, root: np.ndarray, orientations: dict[str, Rotation], swing: np.ndarray
) -> tuple[np.ndarray, dict[str, Rotation], np.ndarray]:
    """Put planted feet on the floor, and lift swinging ones clear of it. `swing` is `Ground.swing`.

    This gives the root's path, the segments' orientations by joint, and the toes' angles in radians.
    """
    grounded = dict(orientations)
    legs = {}
    toes = np.empty((len(root), len(SIDES)))
    for index, side in enumerate(SIDES):
        thigh, shin, ankle = _bones_and_ankle(body, root, orientations, side)
        heel, toe = body.offset(f"{side}_heel"), body.forefoot(side)
        grounded[f"{side}_ankle"], lift = _place_foot(
            ankle, orientations[f"{side}_ankle"], heel, toe, swing[:, [index]]
        )
        legs[side] = _Leg(thigh, shin, thigh + shin + lift * UP)
        toes[:, index] = _toe_angle(ankle + lift * UP, grounded[f"{side}_ankle"], toe)

    shortfall = np.clip(np.maximum(legs["left"].shortfall(), legs["right"].shortfall()), 0, MAX_SHIFT_M)
    drop = _smooth(maximum_filter1d(shortfall, PELVIS_HOLD_FRAMES, axis=0), PELVIS_SMOOTHING_FRAMES) * UP
    for side, leg in legs.items():
        grounded[f"{side}_hip"], grounded[f"{side}_knee"] = limb_orientations(
            orientations[f"{side}_hip"], leg.thigh, leg.shin, is_leg=True, reach=leg.reach + drop
        )
    return root - drop, grounded, toes[:, : len(body.toes)]


def sole_height(body: Body, root: np.ndarray, orientations: dict[str, Rotation], side: str) -> np.ndarray:
    """(frames,) metres from the floor up to the lower of a foot's heel and ball."""
    *_, ankle = _bones_and_ankle(body, root, orientations, side)
    ends = (body.offset(f"{side}_heel"), body.forefoot(side))
    return np.minimum(*(ankle + orientations[f"{side}_ankle"].apply(end) for end in ends))[:, 2]


def _bones_and_ankle(
    body: Body, root: np.ndarray, orientations: dict[str, Rotation], side: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(frames, 3) metres: the thigh and the shin as vectors, and where the ankle is."""
    thigh = orientations[f"{side}_hip"].apply(body.offset(f"{side}_knee"))
    shin = orientations[f"{side}_knee"].apply(body.offset(f"{side}_ankle"))
    return thigh, shin, root + orientations["pelvis"].apply(body.offset(f"{side}_hip")) + thigh + shin


def _toe_angle(ankle: np.ndarray, foot: Rotation, ball: np.ndarray) -> np.ndarray:
    """(frames,) the toes' angle in radians, negative upwards: they stay flat on the floor while the heel rises."""
    slopes = np.arctan2(-foot.apply(FORWARD)[:, 2], foot.apply(UP)[:, 2])
    # A foot that is turned further than its toes can bend lies on its instep.
    bends = np.clip(slopes, 0, MAX_TOE_BEND) * (1 - smoothstep(slopes, 1.5 * MAX_TOE_BEND, 2 * MAX_TOE_BEND))
    return -bends * (1 - smoothstep((ankle + foot.apply(ball))[:, 2], *TOES_LEVEL_M))


def _place_foot(
    ankle: np.ndarray, foot: Rotation, heel: np.ndarray, toe: np.ndarray, swinging: np.ndarray
) -> tuple[Rotation, np.ndarray]:
    """The foot's orientation, and (frames, 1) metres to raise its ankle, that put it on the floor or clear of it."""
    sole = np.stack([ankle + foot.apply(heel), ankle + foot.apply(toe)])
    heel_height, toe_height = sole[..., 2:]

    # Tip a foot that would stub its front up, at most until it is level, before lifting the leg.
    lever = np.maximum(length(foot.apply(toe)[:, :2], keepdims=True), toe[0] / 2)
    slope = np.arcsin(np.clip((heel_height - toe_height) / (toe[0] - heel[0]), 0, 1))
    tip_up = np.clip((swinging * CLEARANCE_M - toe_height) / lever, 0, slope)
    foot = foot * pitch(-_smooth(tip_up, FOOT_SMOOTHING_FRAMES))

    height = ankle[:, 2:] + np.minimum(foot.apply(heel), foot.apply(toe))[:, 2:]
    to_floor = -height * (1 - smoothstep(height, MAX_SHIFT_M * 0.6, MAX_SHIFT_M * 1.5))
    to_clearance = np.maximum(CLEARANCE_M - height, 0)
    lift = np.clip((1 - swinging) * to_floor + swinging * to_clearance, -MAX_SHIFT_M, 2 * MAX_SHIFT_M)
    return foot, _smooth(lift, FOOT_SMOOTHING_FRAMES)


def _smooth(values: np.ndarray, frames: float) -> np.ndarray:
    return gaussian_filter1d(values, frames, axis=0, mode="nearest")
